"""Layers whose backward pass is written out in NumPy. The one user of MindSpore's private `_Function`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor

# From the gradient of the result to those of the leading arguments. `by_x` is the gradient for `x`.
Backward = Callable[[np.ndarray], list[np.ndarray]]


def with_backward(forward: Callable[..., tuple[Tensor, Backward]]) -> Callable[..., Tensor]:
    """`forward` returns its result and its backward pass. Callers get the result, and can differentiate."""
    return partial(_WrittenOut.apply, forward)


class _WrittenOut(ms._Function):
    @staticmethod
    def forward(context: Any, forward: Callable, *arguments: Any) -> Tensor:
        result, backward = forward(*arguments)
        context.kept = backward, len(arguments)
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple:
        backward, arguments = context.kept
        gradients = backward(gradient.asnumpy())
        return None, *map(Tensor.from_numpy, gradients), *[None] * (arguments - len(gradients))
