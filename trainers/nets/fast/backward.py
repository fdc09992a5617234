"""Layers whose backward pass is written out in NumPy, on MindSpore's private `_Function`."""

from collections.abc import Callable
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor

# From the gradient of the result to those of the leading arguments. `by_x` is the gradient for `x`.
Backward = Callable[[np.ndarray], list[np.ndarray]]

try:
    _is_recording = ms.graph.api._pynative_executor.requires_grad
except AttributeError:  # private too, but it only saves time and memory

    def _is_recording() -> bool:
        return True


def with_backward(forward: Callable[..., tuple[Tensor, Backward]]) -> Callable[..., Tensor]:
    """`forward` returns its result and its backward pass. Callers get the result, and can differentiate."""

    def layer(*arguments: Any) -> Tensor:
        # `_Function` loses 60 bytes at each call, which a server would feel.
        return _WrittenOut.apply(forward, *arguments) if _is_recording() else forward(*arguments)[0]

    return layer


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
