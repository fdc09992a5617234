"""`state = drive + state @ weight`, repeated over a text.

With one short name in a step, MindSpore spends longer recording each small product for the backward pass
than on the products themselves. A linear recurrence has a simple gradient, so it is written out.
"""

import numpy as np
from mindspore import Tensor

from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import matmul
from trainers.nets.fast.steps import pool


def state_before_last(drives: Tensor, weight: Tensor, lengths: np.ndarray) -> Tensor:
    """From drives [T * B, H] and a zero state, each text's state before its last step, [B, H]."""
    if isinstance(drives, Symbol):

        def step(drive: Symbol, state: Symbol, previous: Symbol) -> list[Symbol]:
            return [drive + matmul(state, weight), state]

        return pool(drives.graph.loop(step, [drives], states=2, kept=1), lengths, "final")
    return _recurrence(drives, weight, lengths)


@with_backward
def _recurrence(drives: Tensor, weight: Tensor, lengths: np.ndarray) -> tuple[Tensor, Backward]:
    hidden, last = weight.shape[0], (lengths - 1, np.arange(len(lengths)))
    sequence = drives.asnumpy().reshape(-1, len(lengths), hidden)
    states = np.zeros_like(sequence)  # before each step
    states[1:2] = sequence[:1]
    for t in range(2, lengths.max()):
        states[t] = sequence[t - 1] + matmul(Tensor.from_numpy(states[t - 1]), weight).asnumpy()

    def backward(by_last: np.ndarray) -> list[np.ndarray]:
        by_state, back = np.zeros((len(states) + 1, *states.shape[1:]), np.float32), weight.asnumpy().T
        by_state[last] = by_last
        for t in range(len(states) - 1, 0, -1):
            by_state[t] += by_state[t + 1] @ back
        by_drives = by_state[1:].reshape(-1, hidden)  # step t's drive goes into state t + 1
        return [by_drives, states.reshape(-1, hidden).T @ by_drives]

    return Tensor.from_numpy(states[last]), backward
