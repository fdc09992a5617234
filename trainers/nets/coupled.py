"""Liu, Qiu and Huang (2016), Model II: two tasks, an LSTM each, and gates between the two.

For LSTMs m and i: candidate(m) = tanh(W(m) x + Σ g(i→m) ⊙ U(i→m) h(i)), g(i→m) = σ(Wg(m) x + Ug(i) h(i)).
"""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.layers import Embedding, Heads, Linear, parameter, uniform
from trainers.nets.operations import matmul
from trainers.nets.options import CoupledOptions, Sizes
from trainers.nets.peephole import PeepholeWeights, SteppedNetwork, advance, sigmoid, tanh
from trainers.nets.scan import Tensors, scan
from trainers.nets.steps import pool


class CoupledWeights(PeepholeWeights):
    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__(inputs, hidden, rng)
        self.gate_from_input = Linear(inputs, hidden, rng)  # Wg(m)
        self.gate_from_state = parameter(uniform(rng, hidden, hidden, hidden))  # Ug(m)
        self.from_partner = parameter(uniform(rng, hidden, hidden, hidden))  # U(n→m)

    def drives(self, rows: Tensor) -> Tensors:
        return (*super().drives(rows), self.gate_from_input(rows))

    def recurrent(self, batch: int) -> Tensors:
        return (*super().recurrent(batch), self.gate_from_state, self.from_partner)


def coupled_step(drives: Tensors, state: Tensors, weights: Tensors) -> Tensors:
    h, c = state[0::2], state[1::2]
    both_drives, both_weights = (drives[:5], drives[5:]), (weights[:9], weights[9:])
    gate_from = [matmul(h[i], both_weights[i][7]) for i in range(2)]
    following: Tensors = ()
    for m in range(2):
        x, u, n = both_drives[m], both_weights[m], 1 - m
        own = sigmoid(x[4] + gate_from[m]) * matmul(h[m], u[3])
        borrowed = sigmoid(x[4] + gate_from[n]) * matmul(h[n], u[8])
        following += advance(x, tanh(x[3] + own + borrowed), h[m], c[m], u)
    return following


class CoupledLayers(SteppedNetwork):
    def __init__(self, options: CoupledOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.pooling = options.pooling
        self.embedding = Embedding(sizes.inputs, options, rng)
        self.lstms = nn.CellList(
            [CoupledWeights(options.embedding_size, options.hidden_size, rng) for _ in "mn"]
        )
        self.heads = Heads(options.hidden_size, sizes.classes, options.dropout, rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        batch, words = len(ids), self.embedding(ids)
        drives = self.lstms[0].drives(words) + self.lstms[1].drives(words)
        weights = self.lstms[0].recurrent(batch) + self.lstms[1].recurrent(batch)
        states = scan(coupled_step, drives, weights, batch, self.training, cells=2, keep=task)
        return self.heads(pool(states, lengths, self.pooling), task)
