"""An LSTM on the fused CPU kernel.

`nn.LSTM` falls back to a Python loop, 100 times slower, when it is given lengths. Padding on the right
cannot affect earlier steps, so this runs over it and leaves pooling to ignore it.
"""

from functools import cache

import numpy as np
from mindspore import Tensor, ops

from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import matmul, zeros
from trainers.nets.fast.steps import chunks_of


def lstm(rows: Tensor, weight: Tensor, bias: Tensor, lengths: np.ndarray, training: bool) -> Tensor:
    """One direction, [T * B, inputs] to [T * B, H]."""
    if isinstance(rows, Symbol):
        hidden = bias.shape[0] // 4
        start = matmul(rows.apply("Slice", start=0, stop=1), np.zeros((rows.width, hidden)))
        return rows.apply(
            "LSTM", start, _joined(weight, bias), width=hidden, inputs=rows.width, hidden=hidden
        )
    return _in_chunks(rows, weight, bias, len(lengths), training)


def _joined(weight: Tensor, bias: Tensor) -> np.ndarray:
    return np.concatenate([weight.asnumpy(), bias.asnumpy()]).reshape(-1, 1, 1)


@cache
def _kernel(inputs: int, hidden: int, training: bool) -> ops.LSTM:
    """For reading it stores no gates, and takes a third less time."""
    kernel = ops.LSTM(inputs, hidden, 1, True, False, 0.0)
    return kernel if training else kernel.add_prim_attr("is_training", False)


@cache
def _gradient_kernel(inputs: int, hidden: int) -> ops.Primitive:
    """A private one. Left to itself, MindSpore would build it anew at each step, and keep some of each."""
    from mindspore.ops.operations._grad_ops import LSTMGrad

    return LSTMGrad(inputs, hidden, 1, True, False, 0.0)


@with_backward
def _in_chunks(
    rows: Tensor, weight: Tensor, bias: Tensor, batch: int, training: bool
) -> tuple[Tensor, Backward]:
    """The kernel keeps its workspace for every length that it has seen; in chunks it sees a few."""
    inputs, hidden, weights = rows.shape[1], bias.shape[0] // 4, Tensor.from_numpy(_joined(weight, bias))
    sequence, outputs, kept = rows.asnumpy().reshape(-1, batch, inputs), [], []
    h = c = zeros(1, batch, hidden)
    for steps in chunks_of(len(sequence), min(256, max(16, 2048 >> (batch - 1).bit_length()))):
        arguments = Tensor.from_numpy(sequence[steps]), h, c, weights
        output, h, c, workspace, _ = _kernel(inputs, hidden, training)(*arguments)
        outputs.append(output.asnumpy())
        kept.append((steps, (*arguments, output, h, c), workspace))

    def backward(by_outputs: np.ndarray) -> list[np.ndarray]:
        by_outputs = by_outputs.reshape(-1, batch, hidden)
        by_rows, by_weights = np.empty_like(sequence), np.zeros(weights.shape[0], np.float32)
        by_h = by_c = zeros(1, batch, hidden)
        while kept:
            steps, forward, workspace = kept.pop()
            by_chunk, by_h, by_c, by_its_weights = _gradient_kernel(inputs, hidden)(
                *forward, Tensor.from_numpy(by_outputs[steps]), by_h, by_c, workspace
            )
            by_rows[steps] = by_chunk.asnumpy()
            by_weights += by_its_weights.asnumpy().ravel()
        return [by_rows.reshape(-1, inputs), *np.split(by_weights, [-4 * hidden])]

    return Tensor.from_numpy(np.concatenate(outputs).reshape(-1, hidden)), backward
