"""Model II: two tasks, an LSTM each, and gates between the two.

For LSTMs m and i: candidate(m) = tanh(W(m) x + Σ g(i→m) ⊙ U(i→m) h(i)), g(i→m) = σ(Wg(m) x + Ug(i) h(i)).
"""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.fast.operations import matmul, sigmoid, tanh
from trainers.nets.fast.scan import Cell, scan
from trainers.nets.fast.steps import pool
from trainers.nets.layers import Heads, parameter, uniform
from trainers.nets.options import CoupledOptions, Sizes
from trainers.nets.peephole.cell import GatedLSTM, PeepholeNetwork, advance


def coupled_step(m: Cell, n: Cell) -> tuple[Tensor, ...]:
    return advance(m, candidate(m, n)) + advance(n, candidate(n, m))


def candidate(cell: Cell, partner: Cell) -> Tensor:
    own = sigmoid(cell.Wx_g + matmul(cell.h, cell.U_g)) * matmul(cell.h, cell.U_c)
    borrowed = sigmoid(cell.Wx_g + matmul(partner.h, partner.U_g)) * matmul(partner.h, cell.U_partner)
    return tanh(cell.Wx_c + own + borrowed)


class CoupledLSTM(GatedLSTM):
    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__(inputs, hidden, rng)
        self.from_partner = parameter(uniform(rng, hidden, hidden, hidden))  # U(n→m)


class CoupledLayers(PeepholeNetwork):
    def __init__(self, options: CoupledOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__(options, sizes, rng)
        self.lstms = nn.CellList(
            [CoupledLSTM(options.embedding_size, options.hidden_size, rng) for _ in "mn"]
        )
        self.heads = Heads(options.hidden_size, sizes.classes, options.dropout, rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        words = self.embedding(ids)  # [T * B, D]
        cells = [lstm.reading(words) | {"U_partner": lstm.from_partner} for lstm in self.lstms]
        states = scan(coupled_step, cells, lengths, self.training, keep=task)
        return self.heads(pool(states, lengths, self.pooling), task)
