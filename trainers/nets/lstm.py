"""LSTM layers on the fused CPU kernel."""

from functools import cache
from typing import Any, NamedTuple

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops
from mindspore.ops.operations._grad_ops import LSTMGrad

from trainers.nets.layers import parameter, uniform
from trainers.nets.steps import backwards, chunk_sizes, side_by_side, zeros


class LSTM(nn.Cell):
    """One direction, [T * B, inputs] to [T * B, H]. Gates are in the order input, forget, cell, output.

    `nn.LSTM` falls back to a Python loop, 100 times slower, when it is given lengths. Padding on the
    right cannot affect earlier steps, so this runs over it and leaves pooling to ignore it.
    """

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator, memory_span: int = 0) -> None:
        super().__init__()
        self.hidden = hidden
        # The input weights [4H, inputs] then the recurrent ones [4H, H], flat as the kernel takes them.
        self.weight = parameter(uniform(rng, hidden, 4 * hidden * (inputs + hidden)))
        bias = np.repeat([[0.0], [1.0], [0.0], [0.0]], hidden, 1)  # start by remembering
        if memory_span:  # chrono initialization (Tallec and Ollivier 2018)
            bias[1] = np.log(rng.uniform(1, memory_span, (hidden,)))
            bias[0] = -bias[1]
        self.bias = parameter(bias.ravel())

    def construct(self, rows: Tensor, batch: int) -> Tensor:
        if self.training:
            return _ThroughTime.apply(rows, self.weight, self.bias, batch)
        return _outputs(_run(rows, self.weight, self.bias, batch, training=False))


class Bidirectional(nn.Cell):
    """Two LSTMs. Each one's outputs come in the order in which it read the text."""

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator, memory_span: int = 0) -> None:
        super().__init__()
        self.rightward = LSTM(inputs, hidden, rng, memory_span)
        self.leftward = LSTM(inputs, hidden, rng, memory_span)

    def construct(self, rows: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        batch = len(lengths)
        return self.rightward(rows, batch), self.leftward(backwards(rows, lengths), batch)

    def aligned(self, rows: Tensor, lengths: np.ndarray) -> Tensor:
        """Both directions' outputs at each word, [T * B, 2H]."""
        rightward, leftward = self.construct(rows, lengths)
        return side_by_side([rightward, backwards(leftward, lengths)])


class _Chunk(NamedTuple):
    """The kernel's arguments and results for some steps."""

    rows: Tensor  # [steps, B, inputs]
    state: Tensor  # [1, B, H]
    memory: Tensor
    weights: Tensor
    outputs: Tensor  # [steps, B, H]
    last_state: Tensor
    last_memory: Tensor
    workspace: Tensor


@cache
def _kernels(inputs: int, hidden: int) -> tuple[ops.LSTM, ops.LSTM, LSTMGrad]:
    """For reading, for training and for gradients. The first stores no gates, and takes a third less time."""
    shape = inputs, hidden, 1, True, False, 0.0
    return ops.LSTM(*shape).add_prim_attr("is_training", False), ops.LSTM(*shape), LSTMGrad(*shape)


def _run(rows: Tensor, weight: Tensor, bias: Tensor, batch: int, training: bool) -> list[_Chunk]:
    """The kernel keeps its workspace for every length that it has seen; in chunks it sees a few."""
    by_step, hidden = rows.asnumpy().reshape(-1, batch, rows.shape[1]), bias.shape[0] // 4
    kernel = _kernels(rows.shape[1], hidden)[training]
    weights = Tensor.from_numpy(np.concatenate([weight.asnumpy(), bias.asnumpy()]).reshape(-1, 1, 1))
    state = memory = zeros(1, batch, hidden)
    chunks, start = [], 0
    for steps in chunk_sizes(len(by_step), min(256, max(16, 2048 >> (batch - 1).bit_length()))):
        arguments = Tensor.from_numpy(by_step[start : start + steps]), state, memory, weights
        chunks.append(chunk := _Chunk(*arguments, *kernel(*arguments)[:4]))
        state, memory, start = chunk.last_state, chunk.last_memory, start + steps
    return chunks


def _outputs(chunks: list[_Chunk]) -> Tensor:
    joined = np.concatenate([chunk.outputs.asnumpy() for chunk in chunks])
    return Tensor.from_numpy(joined.reshape(-1, joined.shape[2]))


class _ThroughTime(ms._Function):
    """Calls the gradient kernel itself: MindSpore would build it anew each time, and keep some of each."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor, batch: int) -> Tensor:
        context.chunks = _run(rows, weight, bias, batch, training=True)
        return _outputs(context.chunks)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple:
        chunks = context.chunks
        (_, batch, inputs), hidden = chunks[0].rows.shape, gradient.shape[1]
        by_outputs = gradient.asnumpy().reshape(-1, batch, hidden)
        by_rows = np.empty((len(by_outputs), batch, inputs), np.float32)
        by_weights = np.zeros(chunks[0].weights.shape[0], np.float32)
        by_state = by_memory = zeros(1, batch, hidden)
        end = len(by_outputs)
        while chunks:
            chunk = chunks.pop()
            steps, end = slice(end - chunk.rows.shape[0], end), end - chunk.rows.shape[0]
            by_chunk, by_state, by_memory, by_its_weights = _kernels(inputs, hidden)[2](
                *chunk[:7], Tensor.from_numpy(by_outputs[steps]), by_state, by_memory, chunk.workspace
            )
            by_rows[steps] = by_chunk.asnumpy()
            by_weights += by_its_weights.asnumpy().ravel()
        parts = by_rows.reshape(-1, inputs), by_weights[: -4 * hidden], by_weights[-4 * hidden :]
        return (*map(Tensor.from_numpy, parts), None)
