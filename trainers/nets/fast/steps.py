"""Moving about in a flat, time-major batch that is padded on the right.

Masks, transposes and joins on the last axis are slow in MindSpore on a CPU, and gathering rows is fast.
So each of these works out row numbers and gathers. Ids, lengths and row numbers stay in NumPy, where a
small integer operation costs a microsecond, not a hundred.
"""

from itertools import accumulate, pairwise, starmap

import numpy as np
from mindspore import Tensor

from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import end_to_end, highest, matmul, take


def at(rows: Tensor, steps: np.ndarray, lengths: np.ndarray) -> Tensor:
    """The given steps [..., B] of each text."""
    return take(rows, steps * len(lengths) + np.arange(len(lengths)))


def last_ids(ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    if isinstance(ids, Symbol):
        return pool(ids.T, lengths, "final")
    return ids[np.arange(len(ids)), lengths - 1]


def backwards(rows: Tensor, lengths: np.ndarray) -> Tensor:
    """Each text from its last word to its first, with the padding still at the end."""
    if isinstance(rows, Symbol):
        return rows.apply("ReverseSequence", lengths)
    return at(rows, np.maximum(lengths - 1 - _step_numbers(rows, lengths), 0), lengths)


def side_by_side(parts: list[Tensor]) -> Tensor:
    """K parts [N, H] joined into [N, K * H]."""
    if isinstance(parts[0], Symbol):
        return parts[0].apply("Concat", *parts[1:], axis=-1, width=sum(part.width for part in parts))
    count = parts[0].shape[0]
    return take(end_to_end(parts), np.arange(len(parts) * count).reshape(-1, count).T).reshape(count, -1)


def pool(rows: Tensor, lengths: np.ndarray, how: str) -> Tensor:
    """[T * B, H] to [B, H], over each text's real steps only."""
    if isinstance(lengths, Symbol):
        counts = lengths.column()
        if how == "max":
            return (rows + rows.ruled_out(counts)).apply("ReduceMax", axis=0)
        if how == "mean":
            return (rows * rows.within(counts)).apply("ReduceSum", axis=0) / counts
        return (backwards(rows, lengths) if how == "final" else rows).apply("First")
    if how in ("first", "final"):
        return at(rows, lengths - 1 if how == "final" else 0 * lengths, lengths)
    batch, steps = len(lengths), _step_numbers(rows, lengths)
    if how == "max":
        # Padding repeats the last real step, which cannot change the maximum.
        real = at(rows, np.minimum(steps, lengths - 1), lengths)
        return highest(real.reshape(-1, batch, rows.shape[1]), 0)
    shares = np.zeros((batch, len(steps), batch), np.float32)  # of each row in each text's mean
    shares[np.arange(batch), :, np.arange(batch)] = ((steps < lengths) / lengths).T
    return matmul(Tensor.from_numpy(shares.reshape(batch, -1)), rows)


def chunks_of(steps: int, longest: int) -> list[slice]:
    """`steps` cut into lengths that are powers of two: MindSpore keeps memory for each shape that it sees."""
    whole, rest = divmod(steps, longest)
    sizes = [longest] * whole + [1 << bit for bit in range(8, -1, -1) if rest >> bit & 1]
    return list(starmap(slice, pairwise(accumulate(sizes, initial=0))))


def _step_numbers(rows: Tensor, lengths: np.ndarray) -> np.ndarray:
    """0 to T - 1, as a column."""
    return np.arange(rows.shape[0] // len(lengths))[:, None]
