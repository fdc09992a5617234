"""A linear model on a bag of n-grams, as in NB-SVM (Wang and Manning 2012)."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops
from scipy.sparse import csc_array

from trainers.nets.layers import PerTask, bias_add, parameter, two_sided
from trainers.nets.network import Network
from trainers.nets.operations import batch_matmul, take
from trainers.nets.options import NgramOptions, Sizes
from trainers.nets.steps import end_to_end


class LinearNgrams(Network):
    """A bag has no order or length. It takes ids and weights as `Bags.padded` folds them."""

    batch_tokens = 1 << 18

    def __init__(self, options: NgramOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.bags = PerTask([Bag(sizes.inputs, 1 if count == 2 else count, rng) for count in sizes.classes])

    def construct(self, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray, task: int) -> Tensor:
        return two_sided(self.bags[task](ids, weights, starts))


class Bag(nn.Cell):
    """The weighted sum of a table's rows, plus a bias."""

    def __init__(self, rows: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.table = parameter(rng.uniform(0, 0, (rows, outputs)))
        # One class against the rest, most answers are no. A softmax is not affected by the shift.
        self.bias = parameter(np.full(outputs, -1.0 if outputs > 1 else 0.0))

    def construct(self, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> Tensor:
        total = _SparseSum.apply if self.training else weighted_sum
        return bias_add(total(self.table, ids, weights, starts), self.bias)


def weighted_sum(table: Tensor, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> Tensor:
    """[B, C], a few lines at a time, so that the gathered rows stay in the processor's cache."""
    (lines, width), outputs, batch = ids.shape, table.shape[1], len(starts) - 1
    step = max(1, (1 << 20) // (width * outputs))
    sums = [
        batch_matmul(
            Tensor.from_numpy(np.ascontiguousarray(weights[line : line + step, None])),
            take(table, ids[line : line + step]).reshape(-1, width, outputs),
        )
        for line in range(0, lines, step)
    ]
    owners = Tensor.from_numpy(np.repeat(np.arange(batch, dtype=np.int32), np.diff(starts)))
    return ops.unsorted_segment_sum(end_to_end(sums).reshape(lines, outputs), owners, batch)


class _SparseSum(ms._Function):
    """`weighted_sum` with a sparse backward pass: MindSpore scatters rows back eight times slower."""

    @staticmethod
    def forward(
        context: Any, table: Tensor, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray
    ) -> Tensor:
        entries = weights.ravel(), ids.ravel(), starts * ids.shape[1]
        context.uses = csc_array(entries, (table.shape[0], len(starts) - 1))
        return weighted_sum(table, ids, weights, starts)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return Tensor.from_numpy(context.uses @ gradient.asnumpy()), None, None, None
