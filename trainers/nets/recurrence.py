"""`state = drive + state @ weight`, repeated over a text, as one fast layer.

With one short name in a step, MindSpore spends longer recording each small product for the backward pass
than on the products themselves. A linear recurrence has a simple gradient, so it is written out.
"""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor

from trainers.nets.operations import matmul


def state_before_last(drives: Tensor, weight: Tensor, lengths: np.ndarray) -> Tensor:
    """From drives [T * B, H] and a zero state, each text's state before its last step, [B, H]."""
    return _LinearRecurrence.apply(drives, weight, lengths)


class _LinearRecurrence(ms._Function):
    @staticmethod
    def forward(context: Any, drives: Tensor, weight: Tensor, lengths: np.ndarray) -> Tensor:
        by_step = drives.asnumpy().reshape(-1, len(lengths), drives.shape[1])
        states = np.zeros_like(by_step)  # before each step
        states[1:2] = by_step[:1]
        for t in range(2, lengths.max()):
            states[t] = by_step[t - 1] + matmul(Tensor.from_numpy(states[t - 1]), weight).asnumpy()
        context.kept = states, weight.asnumpy(), lengths
        return Tensor.from_numpy(states[lengths - 1, np.arange(len(lengths))])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        states, weight, lengths = context.kept
        by_state = np.zeros((len(states) + 1, *states.shape[1:]), np.float32)
        by_state[lengths - 1, np.arange(len(lengths))] = gradient.asnumpy()
        for t in range(len(states) - 1, 0, -1):
            by_state[t] += by_state[t + 1] @ weight.T
        by_drive = by_state[1:].reshape(-1, len(weight))  # step t's drive goes into state t + 1
        by_weight = states.reshape(-1, len(weight)).T @ by_drive
        return Tensor.from_numpy(by_drive), Tensor.from_numpy(by_weight), None
