"""A linear model on a bag of n-grams, as in NB-SVM (Wang and Manning 2012)."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops
from scipy.sparse import csc_array

from trainers.nets.layers import PerTask, bias_add, parameter, two_sided
from trainers.nets.network import Network
from trainers.nets.options import NgramOptions, Sizes
from trainers.nets.steps import end_to_end, take


class LinearNgrams(Network):
    """A bag has no order or length: in place of lengths it takes each n-gram's weight, [B, N]."""

    batch_tokens = 1 << 18

    def __init__(self, options: NgramOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.bags = PerTask([Bag(sizes.inputs, 1 if count == 2 else count) for count in sizes.classes])

    def construct(self, ids: np.ndarray, weights: np.ndarray, task: int) -> Tensor:
        return two_sided(self.bags[task](ids, weights))


class Bag(nn.Cell):
    """The weighted sum of a table's rows, plus a bias."""

    def __init__(self, rows: int, outputs: int) -> None:
        super().__init__()
        self.table = parameter(np.zeros((rows, outputs), np.float32))
        # One class against the rest, most answers are no. A softmax is not affected by the shift.
        self.bias = parameter(np.full(outputs, -1.0 if outputs > 1 else 0.0))

    def construct(self, ids: np.ndarray, weights: np.ndarray) -> Tensor:
        total = _SparseSum.apply if self.training else weighted_sum
        return bias_add(total(self.table, ids, weights), self.bias)


def weighted_sum(table: Tensor, ids: np.ndarray, weights: np.ndarray) -> Tensor:
    """[B, C], a few texts at a time, so that the gathered rows stay in the processor's cache."""
    (batch, width), outputs = ids.shape, table.shape[1]
    texts = max(1, (1 << 20) // (width * outputs))
    sums = [
        ops.bmm(
            Tensor.from_numpy(np.ascontiguousarray(weights[start : start + texts, None])),
            take(table, ids[start : start + texts]).reshape(-1, width, outputs),
        )
        for start in range(0, batch, texts)
    ]
    return end_to_end(sums).reshape(batch, outputs)


class _SparseSum(ms._Function):
    """`weighted_sum` with a sparse backward pass: MindSpore scatters rows back eight times slower."""

    @staticmethod
    def forward(context: Any, table: Tensor, ids: np.ndarray, weights: np.ndarray) -> Tensor:
        batch, width = ids.shape
        starts = np.arange(0, batch * width + 1, width, dtype=np.int32)
        context.uses = csc_array((weights.ravel(), ids.ravel(), starts), (table.shape[0], batch))
        return weighted_sum(table, ids, weights)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return Tensor.from_numpy(context.uses @ gradient.asnumpy()), None, None
