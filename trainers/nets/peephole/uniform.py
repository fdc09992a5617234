"""The single-task baseline, and Model I, one LSTM for all tasks."""

import numpy as np
from mindspore import Tensor

from trainers.nets.fast.operations import matmul, tanh
from trainers.nets.fast.scan import Cell, scan
from trainers.nets.fast.steps import pool, side_by_side
from trainers.nets.layers import Embedding, Heads, PerTask
from trainers.nets.options import PeepholeOptions, Sizes
from trainers.nets.peephole.cell import PeepholeLSTM, PeepholeNetwork, advance


def plain_step(cell: Cell) -> tuple[Tensor, ...]:
    return advance(cell, tanh(cell.Wx_c + matmul(cell.h, cell.U_c)))


class SingleLSTM(PeepholeNetwork):
    embeddings_joined = 1

    def __init__(self, options: PeepholeOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__(options, sizes, rng)
        self.lstm = PeepholeLSTM(self.embeddings_joined * options.embedding_size, options.hidden_size, rng)
        self.heads = Heads(options.hidden_size, sizes.classes, options.dropout, rng)

    def embed(self, ids: np.ndarray, task: int) -> Tensor:
        return self.embedding(ids)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        states = scan(plain_step, [self.lstm.reading(self.embed(ids, task))], lengths, self.training)
        return self.heads(pool(states, lengths, self.pooling), task)


class UniformLayer(SingleLSTM):
    """The LSTM reads each word's shared vector joined to the task's own."""

    embeddings_joined = 2

    def __init__(self, options: PeepholeOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__(options, sizes, rng)
        self.own_embeddings = PerTask([Embedding(sizes.inputs, options, rng) for _ in sizes.classes])

    def embed(self, ids: np.ndarray, task: int) -> Tensor:
        return side_by_side([self.own_embeddings[task](ids), self.embedding(ids)])
