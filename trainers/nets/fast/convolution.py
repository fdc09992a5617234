"""A convolution over words followed by the maximum over time.

MindSpore's `Conv1d` is about 65 times slower on a CPU than gathering the windows and multiplying.
"""

import numpy as np
from mindspore import Tensor, ops
from scipy.sparse import csc_array

from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import end_to_end, highest, matmul, matmul_transposed, relu, take, zeros
from trainers.nets.fast.steps import side_by_side


def max_convolution(rows: Tensor, weight: Tensor, lengths: np.ndarray, training: bool) -> Tensor:
    """Word vectors [T * B, D] and filters [F, width * D] to each filter's best window, [B, F]."""
    if isinstance(lengths, Symbol):
        width, shifted = weight.shape[1] // rows.width, [rows * rows.within(lengths.column())]
        for _ in range(width - 1):
            longer = shifted[-1].apply("Concat", rows.apply("Slice", start=0, stop=1) * 0, axis=0)
            shifted.append(longer.apply("Slice", start=1, stop=None))
        scores = matmul(side_by_side(shifted), weight.asnumpy().T)
        return (scores + scores.ruled_out(relu(lengths.column() - width) + 1)).apply("ReduceMax", axis=0)
    if training:
        return _winning_windows(rows, weight, lengths)
    return ops.transpose(highest(convolution(rows, weight, lengths)[0], 2), (1, 0))


def convolution(rows: Tensor, weight: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor, np.ndarray]:
    """Every filter on every window, [F, B, T]; the rows and a row of zeros; those [B, T, width] in a window.

    Windows past a text's end repeat its last one. A text shorter than the filter is filled with zeros.
    """
    (zero_row, size), batch, lengths = rows.shape, len(lengths), lengths[:, None, None]
    width = weight.shape[1] // size
    starts = np.arange(max(zero_row // batch - width + 1, 1))[:, None]
    steps = np.minimum(starts, np.maximum(lengths - width, 0)) + np.arange(width)
    taps = np.where(steps < lengths, steps * batch + np.arange(batch)[:, None, None], zero_row)
    rows = end_to_end([rows, zeros(1, size)])
    scores = matmul_transposed(weight, take(rows, taps).reshape(-1, width * size))
    return scores.reshape(weight.shape[0], batch, -1), rows, taps


@with_backward
def _winning_windows(rows: Tensor, weight: Tensor, lengths: np.ndarray) -> tuple[Tensor, Backward]:
    """Only the window that wins the maximum gets a gradient, so the backward pass is sparse."""
    scores, rows, taps = convolution(rows, weight, lengths)
    winners = scores.asnumpy().argmax(2)  # [F, B]

    def backward(by_best: np.ndarray) -> list[np.ndarray]:
        read = taps[np.arange(len(taps)), winners]
        filters, batch, width = read.shape
        # One column for each tap of each filter, with an entry for the row that it read in each text.
        values = np.repeat(by_best.T, width, 0).ravel()
        starts = np.arange(0, values.size + 1, batch, dtype=np.int32)
        uses = csc_array((values, read.transpose(0, 2, 1).ravel(), starts), (rows.shape[0], filters * width))
        by_rows = uses @ weight.asnumpy().reshape(filters * width, -1)
        return [by_rows[:-1], (uses.T @ rows.asnumpy()).reshape(filters, -1)]

    best = np.take_along_axis(scores.asnumpy(), winners[..., None], 2)[..., 0]
    return Tensor.from_numpy(best.T.copy()), backward
