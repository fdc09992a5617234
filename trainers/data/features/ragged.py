"""Rows of unequal length, stored end to end. Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

from itertools import pairwise

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`start, start + 1, ...` for each start and length, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def pieces(offsets: np.ndarray, size: int) -> list[slice]:
    """Consecutive slices of rows that hold about `size` values each, to bound working memory."""
    cuts = np.unique(np.searchsorted(offsets, np.arange(size, offsets[-1], size)))
    edges = [0, *cuts[cuts < len(offsets) - 1].tolist(), len(offsets) - 1]
    return [slice(start, stop) for start, stop in pairwise(edges)]
