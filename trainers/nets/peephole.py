"""The LSTM with peepholes of Liu, Qiu and Huang (2016).

Whatever does not depend on the previous step, such as `W x`, is computed for all steps beforehand.
"""

import numpy as np
from mindspore import Tensor, nn, ops

from trainers.nets.layers import Linear, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.operations import batch_matmul, matmul
from trainers.nets.scan import Tensors

sigmoid, tanh = ops.Sigmoid(), ops.Tanh()


class SteppedNetwork(Network):
    batch_tokens = 65_536  # a step costs nearly the same for few texts as for many


class PeepholeWeights(nn.Cell):
    """One cell's weights, in the order input gate, forget gate, output gate, candidate."""

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.from_input = nn.CellList([Linear(inputs, hidden, rng, bias) for bias in (0.0, 1.0, 0.0, 0.0)])
        self.from_state = parameter(uniform(rng, hidden, 4, hidden, hidden))
        self.peepholes = parameter(np.zeros((3, 1, hidden)))

    def drives(self, rows: Tensor) -> Tensors:
        """`W x + b` for the three gates and the candidate, each [T * B, H]."""
        return tuple(layer(rows) for layer in self.from_input)

    def recurrent(self, batch: int) -> Tensors:
        """The four `U` [H, H], then the three peepholes, tiled to [B, H] as broadcasting is slow."""
        tiled = batch_matmul(Tensor.from_numpy(np.ones((3, batch, 1), np.float32)), self.peepholes)
        return (*ops.unstack(self.from_state), *ops.unstack(tiled))


def advance(drives: Tensors, candidate: Tensor, h: Tensor, c: Tensor, weights: Tensors) -> Tensors:
    """The next output and memory. The variants differ only in `candidate`."""
    input_gate = sigmoid(drives[0] + matmul(h, weights[0]) + weights[4] * c)
    forget_gate = sigmoid(drives[1] + matmul(h, weights[1]) + weights[5] * c)
    c = forget_gate * c + input_gate * candidate
    output_gate = sigmoid(drives[2] + matmul(h, weights[2]) + weights[6] * c)
    return output_gate * tanh(c), c
