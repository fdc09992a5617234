"""Single operations.

MindSpore's direct route to a CPU kernel never frees an argument that is not a tensor, such as an axis or a
flag: 0.7 KB each, and 11 KB for a prediction. The general route, `Primitive.__call__`, reaches the same
kernels and frees them. A class's name tells MindSpore which kernel is meant.
"""

from collections.abc import Callable

import numpy as np
from mindspore import Tensor, ops
from mindspore.ops import Primitive
from scipy.sparse import csc_array

from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol


class MatMul(ops.MatMul):
    def __call__(self, left: Tensor, right: Tensor) -> Tensor:
        return Primitive.__call__(self, left, right, self.transpose_a, self.transpose_b)


class BatchMatMul(ops.BatchMatMul):
    __call__ = MatMul.__call__


class Concat(ops.Concat):
    def __call__(self, parts: list[Tensor]) -> Tensor:
        return Primitive.__call__(self, parts, self.axis)


class ArgMaxWithValue(ops.ArgMaxWithValue):
    def __call__(self, values: Tensor) -> tuple[Tensor, Tensor]:
        return Primitive.__call__(self, values, self.axis, self.keep_dims)


class Gather(ops.Gather):
    def __call__(self, rows: Tensor, numbers: Tensor) -> Tensor:
        return Primitive.__call__(self, rows, numbers, 0, self.batch_dims)


class Mul(ops.Mul):
    __call__ = Primitive.__call__  # for a few rows, this route also takes half the time


class Add(ops.Add):
    __call__ = Primitive.__call__


class Softmax(ops.Softmax):
    def __call__(self, scores: Tensor) -> Tensor:
        return Primitive.__call__(self, scores, (-1,))


class LayerNorm(ops.LayerNorm):
    def __call__(self, rows: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> Tensor:
        return Primitive.__call__(self, rows, weight, bias, 1, 1, epsilon)[0]


def _operation(meaning: str, kernel: Primitive) -> Callable[..., Tensor]:
    def run(rows: Tensor, *others: Tensor) -> Tensor:
        return rows.apply(meaning, *others) if isinstance(rows, Symbol) else kernel(rows, *others)

    return run


matmul = _operation("MatMul", MatMul())
bias_add = _operation("Add", ops.BiasAdd())  # eight times faster than adding with broadcasting
add, multiply = _operation("Add", Add()), _operation("Mul", Mul())
relu = _operation("Relu", ops.ReLU())
sigmoid = _operation("Sigmoid", ops.Sigmoid())
tanh = _operation("Tanh", ops.Tanh())
# The rest are parts for fast layers, and have no meaning on symbols.
matmul_transposed = MatMul(transpose_b=True)
batch_matmul, batch_matmul_transposed = BatchMatMul(), BatchMatMul(transpose_b=True)
softmax, normalize = Softmax(), LayerNorm()
_concatenate, _gather = Concat(), Gather()
_maxima = [ArgMaxWithValue(axis) for axis in range(3)]


def zeros(*shape: int) -> Tensor:
    return Tensor.from_numpy(np.zeros(shape, np.float32))


def end_to_end(parts: list[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else _concatenate(parts)


def highest(values: Tensor, axis: int) -> Tensor:
    return _maxima[axis](values)[1]  # the places come first


def take(rows: Tensor, numbers: np.ndarray) -> Tensor:
    """The rows of a matrix with these numbers, in one flat list."""
    if isinstance(numbers, Symbol):
        return numbers.graph.apply("Gather", rows, numbers)
    return _take(rows, numbers.astype(np.int32, order="C").ravel())


@with_backward
def _take(rows: Tensor, numbers: np.ndarray) -> tuple[Tensor, Backward]:
    """For its own backward pass, MindSpore builds and keeps a new kernel for each list of row numbers."""
    shape = rows.shape[0], len(numbers)

    def backward(by_taken: np.ndarray) -> list[np.ndarray]:
        entries = np.ones(len(numbers), np.float32), numbers, np.arange(len(numbers) + 1, dtype=np.int32)
        return [csc_array(entries, shape) @ by_taken]

    return _gather(rows, Tensor.from_numpy(numbers)), backward
