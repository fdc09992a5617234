"""The LSTM with peepholes of Liu, Qiu and Huang (2016), and the step loop that its variants need.

Whatever does not depend on the previous step, such as `W x`, is computed for all steps beforehand.
"""

from collections.abc import Callable
from functools import cache

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops

from trainers.nets.layers import Linear, matmul, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.steps import end_to_end, in_chunks, zeros

Tensors = tuple[Tensor, ...]
Step = Callable[
    [Tensors, Tensors, Tensors], Tensors
]  # (this step's inputs, state, weights) to the next state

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
        return tuple(ops.unstack(self.from_state)) + tuple(
            ops.unstack(ops.tile(self.peepholes, (1, batch, 1)))
        )


def advance(drives: Tensors, candidate: Tensor, h: Tensor, c: Tensor, weights: Tensors) -> Tensors:
    """The next output and memory. The variants differ only in `candidate`."""
    input_gate = sigmoid(drives[0] + matmul(h, weights[0]) + weights[4] * c)
    forget_gate = sigmoid(drives[1] + matmul(h, weights[1]) + weights[5] * c)
    c = forget_gate * c + input_gate * candidate
    output_gate = sigmoid(drives[2] + matmul(h, weights[2]) + weights[6] * c)
    return output_gate * tanh(c), c


def scan(
    step: Step, inputs: Tensors, weights: Tensors, batch: int, training: bool, cells: int = 1
) -> list[Tensor]:
    """Run `step` over inputs [T * B, H] from a zero state (h, c for each cell). Returns each cell's h."""
    state = (zeros(batch, inputs[0].shape[1]),) * (2 * cells)
    # Compiled steps run 2.5 times faster, but each shape takes seconds to compile. That pays for full
    # batches in training and in bulk reading, and never for an answer that someone is waiting for.
    full = batch >= 64 and batch & (batch - 1) == 0
    run = _compiled(step) if full and (training or inputs[0].shape[0] > 16_384) else _unrolled(step)
    outputs = []
    for chunk in zip(*[in_chunks(rows, batch, 8) for rows in inputs], strict=True):
        result = run(len(chunk), len(state), *chunk, *state, *weights)
        outputs.append(result[:cells])
        state = result[cells:]
    return [end_to_end(list(parts)) for parts in zip(*outputs, strict=True)]


@cache
def _unrolled(step: Step) -> Callable[..., Tensors]:
    def run(inputs: int, states: int, *tensors: Tensor) -> Tensors:
        state, weights = tensors[inputs : inputs + states], tensors[inputs + states :]
        by_step = [ops.split(rows, state[0].shape[0]) for rows in tensors[:inputs]]
        history = []
        for t in range(len(by_step[0])):
            state = step([steps[t] for steps in by_step], state, weights)  # type: ignore[arg-type]
            history.append(state)
        return tuple([ops.cat([past[h] for past in history]) for h in range(0, states, 2)]) + state

    return run


@cache
def _compiled(step: Step) -> Callable[..., Tensors]:
    return ms.jit(_unrolled(step))
