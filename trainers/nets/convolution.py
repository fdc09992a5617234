"""A convolution over words followed by the maximum over time, as one fast layer.

MindSpore's `Conv1d` is about 65 times slower on a CPU than gathering the windows and multiplying.
"""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops
from scipy.sparse import csc_array

from trainers.nets.layers import bias_add, parameter, uniform
from trainers.nets.operations import highest, matmul_transposed, take
from trainers.nets.steps import end_to_end, zeros


class MaxConvolution(nn.Cell):
    """Word vectors [T * B, D] to each filter's best window, [B, filters]."""

    def __init__(self, inputs: int, width: int, filters: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.width = width
        self.weight = parameter(uniform(rng, width * inputs, filters, width * inputs))
        self.bias = parameter(uniform(rng, width * inputs, filters))

    def construct(self, rows: Tensor, lengths: np.ndarray) -> Tensor:
        rows, taps = self.windows(rows, lengths)
        if self.training:
            best = _WinningWindows.apply(rows, self.weight, taps)
        else:
            best = ops.transpose(highest(window_scores(rows, self.weight, taps), 2), (1, 0))
        return bias_add(best, self.bias)  # the bias is the same for every window, so it can wait

    def activations(self, rows: Tensor, lengths: np.ndarray) -> np.ndarray:
        """What the maximum is taken over, with the bias and ReLU applied, [filters, B, T]. For looking at."""
        rows, taps = self.windows(rows, lengths)
        return np.maximum(
            window_scores(rows, self.weight, taps).asnumpy() + self.bias.asnumpy()[:, None, None], 0
        )

    def windows(self, rows: Tensor, lengths: np.ndarray) -> tuple[Tensor, np.ndarray]:
        """The rows with a row of zeros after them, and the rows [B, T, width] that each window reads.

        Windows past a text's end repeat its last one. A text shorter than the filter is filled with zeros.
        """
        batch, zero_row, lengths = len(lengths), rows.shape[0], lengths[:, None, None]
        starts = np.arange(max(zero_row // batch - self.width + 1, 1))[:, None]
        steps = np.minimum(starts, np.maximum(lengths - self.width, 0)) + np.arange(self.width)
        taps = np.where(steps < lengths, steps * batch + np.arange(batch)[:, None, None], zero_row)
        return end_to_end([rows, zeros(1, rows.shape[1])]), taps


def window_scores(rows: Tensor, weight: Tensor, taps: np.ndarray) -> Tensor:
    """Every filter on every window, [filters, B, T]."""
    windows = take(rows, taps).reshape(-1, weight.shape[1])
    return matmul_transposed(weight, windows).reshape(weight.shape[0], taps.shape[0], -1)


class _WinningWindows(ms._Function):
    """Only the window that wins the maximum gets a gradient, so the backward pass is sparse."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, taps: np.ndarray) -> Tensor:
        scores = window_scores(rows, weight, taps).asnumpy()
        winners = scores.argmax(2)  # [filters, B]
        texts = np.arange(taps.shape[0])
        context.kept = rows.asnumpy(), weight.asnumpy(), taps[texts, winners]
        return Tensor.from_numpy(np.take_along_axis(scores, winners[..., None], 2)[..., 0].T.copy())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        rows, weight, read = context.kept  # read: [filters, B, width]
        filters, batch, width = read.shape
        # One column for each tap of each filter, with an entry for the row that it read in each text.
        values = np.repeat(gradient.asnumpy().T, width, 0).ravel()
        starts = np.arange(0, values.size + 1, batch, dtype=np.int32)
        uses = csc_array((values, read.transpose(0, 2, 1).ravel(), starts), (len(rows), filters * width))
        by_rows = uses @ weight.reshape(filters * width, -1)
        by_weight = (uses.T @ rows).reshape(filters, -1)
        return Tensor.from_numpy(by_rows), Tensor.from_numpy(by_weight), None
