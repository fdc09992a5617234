"""The parts of a transformer that treat each row alone.

Their backward passes are written out: MindSpore's own take as long as the matrix products between them.
"""

import numpy as np
from mindspore import Tensor

from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import add, bias_add, matmul, multiply, normalize, sigmoid

_LINEAR, _CUBIC = Tensor(np.float32(1.5957691)), Tensor(np.float32(0.0713548))  # √(8 / π), and 0.044715 of it


def linear(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if isinstance(rows, Symbol):
        return matmul(rows, weight) + bias
    return _biased(matmul(rows, weight), bias)


@with_backward
def _biased(rows: Tensor, bias: Tensor) -> tuple[Tensor, Backward]:
    return bias_add(rows, bias), lambda by_result: [by_result, by_result.sum(0)]


def gelu(rows: Tensor) -> Tensor:
    """The usual approximation, within 0.0005. MindSpore's own kernel takes 15 times as long."""
    return rows * _gate(rows) if isinstance(rows, Symbol) else _gelu(rows)


def _gate(rows: Tensor) -> Tensor:
    """σ(linear x + cubic x³)"""
    return sigmoid(multiply(rows, add(multiply(multiply(rows, rows), _CUBIC), _LINEAR)))


@with_backward
def _gelu(rows: Tensor) -> tuple[Tensor, Backward]:
    gate = _gate(rows)
    result = multiply(rows, gate)
    kept = result.asnumpy()  # not the tensor, which would then hold itself

    def backward(by_result: np.ndarray) -> list[np.ndarray]:
        slope = gate + Tensor.from_numpy(kept) * (1 - gate) * (rows * rows * (_CUBIC * 3) + _LINEAR)
        return [by_result * slope.asnumpy()]

    return result, backward


def layer_norm(rows: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> Tensor:
    if isinstance(rows, Symbol):
        return rows.apply("LayerNormalization", weight, bias, epsilon=epsilon)
    return _layer_norm(rows, weight, bias, epsilon)


@with_backward
def _layer_norm(rows: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> tuple[Tensor, Backward]:
    def backward(by_result: np.ndarray) -> list[np.ndarray]:
        size, standard = rows.shape[1], rows.asnumpy() - rows.asnumpy().mean(1, keepdims=True)
        scale = (np.einsum("nd,nd->n", standard, standard)[:, None] / size + epsilon) ** -0.5
        standard *= scale
        by_rows = by_result * weight.asnumpy()
        along = np.einsum("nd,nd->n", by_rows, standard)[:, None] / size
        by_rows -= by_rows.mean(1, keepdims=True) + standard * along
        return [by_rows * scale, np.einsum("nd,nd->d", by_result, standard), by_result.sum(0)]

    return normalize(rows, weight, bias, epsilon), backward
