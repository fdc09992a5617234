"""The surname tutorial's network: an Elman (1990) recurrence with no activation, over one-hot letters."""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.layers import PerTask, bias_add, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.operations import matmul, take
from trainers.nets.options import ElmanOptions, Sizes
from trainers.nets.recurrence import state_before_last
from trainers.nets.steps import pool


class JoinedLinear(nn.Cell):
    """A linear layer on a one-hot letter joined to the state. A one-hot product is a row lookup."""

    def __init__(self, letters: int, hidden: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.letter_weight = parameter(uniform(rng, letters + hidden, letters, outputs))
        self.state_weight = parameter(uniform(rng, letters + hidden, hidden, outputs))
        self.bias = parameter(uniform(rng, letters + hidden, outputs))

    def from_letters(self, letters: np.ndarray) -> Tensor:
        return bias_add(take(self.letter_weight, letters), self.bias)


class Elman(Network):
    def __init__(self, options: ElmanOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        hidden = options.hidden_size
        self.to_state = JoinedLinear(sizes.inputs, hidden, hidden, rng)
        self.to_output = PerTask([JoinedLinear(sizes.inputs, hidden, count, rng) for count in sizes.classes])

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        state = state_before_last(self.to_state.from_letters(ids.T), self.to_state.state_weight, lengths)
        output = self.to_output[task]
        return pool(output.from_letters(ids.T), lengths, "final") + matmul(state, output.state_weight)
