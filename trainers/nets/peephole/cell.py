"""The LSTM with peepholes. The models differ only in its candidate."""

import numpy as np
from mindspore import Tensor, nn, ops

from trainers.nets.fast.operations import matmul, sigmoid, tanh
from trainers.nets.fast.scan import Cell
from trainers.nets.layers import Embedding, Linear, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.options import PeepholeOptions, Sizes


def advance(cell: Cell, candidate: Tensor) -> tuple[Tensor, Tensor]:
    """The next output and memory."""
    i = sigmoid(cell.Wx_i + matmul(cell.h, cell.U_i) + cell.V_i * cell.c)
    f = sigmoid(cell.Wx_f + matmul(cell.h, cell.U_f) + cell.V_f * cell.c)
    c = f * cell.c + i * candidate
    o = sigmoid(cell.Wx_o + matmul(cell.h, cell.U_o) + cell.V_o * c)
    return o * tanh(c), c


class PeepholeLSTM(nn.Cell):
    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.from_input = nn.CellList([Linear(inputs, hidden, rng, bias) for bias in (0.0, 1.0, 0.0, 0.0)])
        self.from_state = parameter(uniform(rng, hidden, 4, hidden, hidden))
        self.peepholes = parameter(np.zeros((3, 1, hidden)))

    def reading(self, words: Tensor) -> dict[str, Tensor]:
        """The fields of its `Cell`, for `scan`."""
        drives = {f"Wx_{gate}": layer(words) for gate, layer in zip("ifoc", self.from_input, strict=True)}
        weights = *ops.unstack(self.from_state), *ops.unstack(self.peepholes)
        return drives | dict(zip(("U_i", "U_f", "U_o", "U_c", "V_i", "V_f", "V_o"), weights, strict=True))


class GatedLSTM(PeepholeLSTM):
    """With a gate on what the candidate reads: g = σ(Wg x + Ug h)."""

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__(inputs, hidden, rng)
        self.gate_from_input = Linear(inputs, hidden, rng)
        self.gate_from_state = parameter(uniform(rng, hidden, hidden, hidden))

    def reading(self, words: Tensor) -> dict[str, Tensor]:
        return super().reading(words) | {"Wx_g": self.gate_from_input(words), "U_g": self.gate_from_state}


class PeepholeNetwork(Network):
    batch_tokens = 65_536  # a step costs nearly the same for few texts as for many

    def __init__(self, options: PeepholeOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.pooling = options.pooling
        self.embedding = Embedding(sizes.inputs, options, rng)
