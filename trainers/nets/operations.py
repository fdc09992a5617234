"""Operations that MindSpore would otherwise leak memory on.

Its direct route to a CPU kernel never frees an argument that is not a tensor, such as an axis or a flag:
0.7 KB each, and 11 KB for a prediction. The general route, `Primitive.__call__`, reaches the same kernels
and frees them. A class's name tells MindSpore which kernel is meant.
"""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops
from mindspore.ops import Primitive
from scipy.sparse import csc_array


class MatMul(ops.MatMul):
    def __call__(self, left: Tensor, right: Tensor) -> Tensor:
        return Primitive.__call__(self, left, right, self.transpose_a, self.transpose_b)


class BatchMatMul(ops.BatchMatMul):
    def __call__(self, left: Tensor, right: Tensor) -> Tensor:
        return Primitive.__call__(self, left, right, self.transpose_a, self.transpose_b)


class Concat(ops.Concat):
    def __call__(self, parts: list[Tensor]) -> Tensor:
        return Primitive.__call__(self, parts, self.axis)


class ArgMaxWithValue(ops.ArgMaxWithValue):
    def __call__(self, values: Tensor) -> tuple[Tensor, Tensor]:
        return Primitive.__call__(self, values, self.axis, self.keep_dims)


matmul, matmul_transposed = MatMul(), MatMul(transpose_b=True)
batch_matmul, batch_matmul_transposed = BatchMatMul(), BatchMatMul(transpose_b=True)
concatenate = Concat()
_gather = ops.Gather()
_maxima = [ArgMaxWithValue(axis) for axis in range(3)]


def highest(values: Tensor, axis: int) -> Tensor:
    return _maxima[axis](values)[1]  # the places come first


def take(rows: Tensor, numbers: np.ndarray) -> Tensor:
    """The rows of a matrix with these numbers, in one flat list."""
    return _Take.apply(rows, numbers.astype(np.int32, order="C").ravel())


class _Take(ms._Function):
    """For its own backward pass, MindSpore builds and keeps a new kernel for each list of row numbers."""

    @staticmethod
    def forward(context: Any, rows: Tensor, numbers: np.ndarray) -> Tensor:
        context.kept = rows.shape[0], numbers
        return _gather(rows, Tensor.from_numpy(numbers), 0)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        rows, numbers = context.kept
        entries = np.ones(len(numbers), np.float32), numbers, np.arange(len(numbers) + 1, dtype=np.int32)
        return Tensor.from_numpy(csc_array(entries, (rows, len(numbers))) @ gradient.asnumpy()), None
