"""Liu, Qiu and Huang (2016): the single-task baseline, and Model I, one LSTM for all tasks."""

import numpy as np
from mindspore import Tensor

from trainers.nets.layers import Embedding, Heads, PerTask
from trainers.nets.operations import matmul
from trainers.nets.options import PeepholeOptions, Sizes
from trainers.nets.peephole import PeepholeWeights, SteppedNetwork, advance, tanh
from trainers.nets.scan import Tensors, scan
from trainers.nets.steps import pool, side_by_side


def plain_step(drives: Tensors, state: Tensors, weights: Tensors) -> Tensors:
    h, c = state
    return advance(drives, tanh(drives[3] + matmul(h, weights[3])), h, c, weights)


class SingleLSTM(SteppedNetwork):
    embeddings_joined = 1

    def __init__(self, options: PeepholeOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.pooling = options.pooling
        self.embedding = Embedding(sizes.inputs, options, rng)
        self.lstm = PeepholeWeights(self.embeddings_joined * options.embedding_size, options.hidden_size, rng)
        self.heads = Heads(options.hidden_size, sizes.classes, options.dropout, rng)

    def embed(self, ids: np.ndarray, task: int) -> Tensor:
        return self.embedding(ids)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        drives, weights = self.lstm.drives(self.embed(ids, task)), self.lstm.recurrent(len(ids))
        states = scan(plain_step, drives, weights, len(ids), self.training)
        return self.heads(pool(states, lengths, self.pooling), task)


class UniformLayer(SingleLSTM):
    """The LSTM reads each word's shared vector joined to the task's own."""

    embeddings_joined = 2

    def __init__(self, options: PeepholeOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__(options, sizes, rng)
        self.own_embeddings = PerTask([Embedding(sizes.inputs, options, rng) for _ in sizes.classes])

    def embed(self, ids: np.ndarray, task: int) -> Tensor:
        return side_by_side([self.own_embeddings[task](ids), self.embedding(ids)])
