"""Moving about in a flat, time-major batch that is padded on the right.

Masks, transposes and joins on the last axis are slow in MindSpore on a CPU, and gathering rows is fast.
So each of these works out row numbers and gathers. Ids, lengths and row numbers stay in NumPy, where a
small integer operation costs a microsecond, not a hundred.
"""

import numpy as np
from mindspore import Tensor

from trainers.nets.operations import concatenate, highest, matmul, take


def zeros(*shape: int) -> Tensor:
    return Tensor.from_numpy(np.zeros(shape, np.float32))


def end_to_end(parts: list[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else concatenate(parts)


def step_numbers(rows: Tensor, lengths: np.ndarray) -> np.ndarray:
    """0 to T - 1, as a column."""
    return np.arange(rows.shape[0] // len(lengths))[:, None]


def at(rows: Tensor, steps: np.ndarray, lengths: np.ndarray) -> Tensor:
    """The given steps [..., B] of each text."""
    return take(rows, steps * len(lengths) + np.arange(len(lengths)))


def backwards(rows: Tensor, lengths: np.ndarray) -> Tensor:
    """Each text from its last word to its first, with the padding still at the end."""
    return at(rows, np.maximum(lengths - 1 - step_numbers(rows, lengths), 0), lengths)


def side_by_side(parts: list[Tensor]) -> Tensor:
    """K parts [N, H] joined into [N, K * H]."""
    count = parts[0].shape[0]
    return take(end_to_end(parts), np.arange(len(parts) * count).reshape(-1, count).T).reshape(count, -1)


def pool(rows: Tensor, lengths: np.ndarray, how: str) -> Tensor:
    """[T * B, H] to [B, H], over each text's real steps only."""
    if how in ("first", "final"):
        return at(rows, lengths - 1 if how == "final" else 0 * lengths, lengths)
    batch, steps = len(lengths), step_numbers(rows, lengths)
    if how == "max":
        # Padding repeats the last real step, which cannot change the maximum.
        real = at(rows, np.minimum(steps, lengths - 1), lengths)
        return highest(real.reshape(-1, batch, rows.shape[1]), 0)
    shares = np.zeros((batch, len(steps), batch), np.float32)  # of each row in each text's mean
    shares[np.arange(batch), :, np.arange(batch)] = ((steps < lengths) / lengths).T
    return matmul(Tensor.from_numpy(shares.reshape(batch, -1)), rows)


def chunk_sizes(steps: int, longest: int) -> list[int]:
    """`steps` as a sum of powers of two: MindSpore keeps memory for each shape that it sees."""
    whole, rest = divmod(steps, longest)
    return [longest] * whole + [1 << bit for bit in range(8, -1, -1) if rest >> bit & 1]
