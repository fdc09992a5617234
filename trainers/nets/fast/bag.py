"""The weighted sum of a table's rows."""

import numpy as np
from mindspore import Tensor, ops
from scipy.sparse import csc_array

from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import batch_matmul, end_to_end, take


def weighted_sum(table: Tensor, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> Tensor:
    """[B, C], from bags as `Bags.padded` folds them into lines. In a graph, a bag is one line."""
    if isinstance(weights, Symbol):
        return (take(table, ids) * weights.apply("Unsqueeze")).apply("ReduceSum", axis=1)
    return _sum_of_lines(table, ids, weights, starts)


@with_backward
def _sum_of_lines(
    table: Tensor, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> tuple[Tensor, Backward]:
    """A few lines at a time, so that the gathered rows stay in the processor's cache."""
    (lines, width), (rows, outputs), batch = ids.shape, table.shape, len(starts) - 1
    step = max(1, (1 << 20) // (width * outputs))
    sums = [
        batch_matmul(
            Tensor.from_numpy(np.ascontiguousarray(weights[line : line + step, None])),
            take(table, ids[line : line + step]).reshape(-1, width, outputs),
        )
        for line in range(0, lines, step)
    ]

    def backward(by_sums: np.ndarray) -> list[np.ndarray]:  # MindSpore scatters rows back eight times slower
        return [csc_array((weights.ravel(), ids.ravel(), starts * width), (rows, batch)) @ by_sums]

    owners = Tensor.from_numpy(np.repeat(np.arange(batch, dtype=np.int32), np.diff(starts)))
    return ops.unsorted_segment_sum(end_to_end(sums).reshape(lines, outputs), owners, batch), backward
