"""The surname tutorial's network: an Elman (1990) recurrence with no activation, over one-hot letters.

h(t) = W x(t) + U h(t - 1) + b. A second such layer reads the last letter and the state before it.
"""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.fast.operations import bias_add, matmul, take
from trainers.nets.fast.recurrence import state_before_last
from trainers.nets.fast.steps import last_ids
from trainers.nets.layers import PerTask, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.options import ElmanOptions, Sizes


class JoinedLinear(nn.Cell):
    """W x + U h + b, for a one-hot letter x and a state h."""

    def __init__(self, letters: int, hidden: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.letter_weight = parameter(uniform(rng, letters + hidden, letters, outputs))
        self.state_weight = parameter(uniform(rng, letters + hidden, hidden, outputs))
        self.bias = parameter(uniform(rng, letters + hidden, outputs), "bias")

    def from_letters(self, letters: np.ndarray) -> Tensor:
        return bias_add(take(self.letter_weight, letters), self.bias)

    def construct(self, letters: np.ndarray, state: Tensor) -> Tensor:
        return self.from_letters(letters) + matmul(state, self.state_weight)


class Elman(Network):
    def __init__(self, options: ElmanOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        hidden = options.hidden_size
        self.to_state = JoinedLinear(sizes.inputs, hidden, hidden, rng)
        self.to_output = PerTask([JoinedLinear(sizes.inputs, hidden, count, rng) for count in sizes.classes])

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        state = state_before_last(self.to_state.from_letters(ids.T), self.to_state.state_weight, lengths)
        return self.to_output[task](last_ids(ids, lengths), state)
