"""Encoded texts, and their grouping into padded batches of similar length."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Encoded:
    ids: np.ndarray  # every text end to end
    offsets: np.ndarray  # [texts + 1]
    weights: np.ndarray | None = None  # one for each id, where the ids are a bag and not a sequence

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def cropped_lengths(self, crop: int) -> np.ndarray:
        return np.minimum(self.lengths, crop) if crop else self.lengths

    def padded(self, rows: np.ndarray, crop: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Ids [rows, width] padded on the right with 0, and their lengths [rows] or weights [rows, width].

        A text longer than `crop` keeps its opening quarter and its ending, where verdicts stand.
        """
        full = self.lengths[rows]
        lengths = np.minimum(full, crop) if crop else full
        longest = max(int(lengths.max()), 1)
        width = _round_up(longest, 1 if len(rows) == 1 else 4)
        columns = np.arange(width)
        real = columns < lengths[:, None]
        positions = self.offsets[rows][:, None] + columns
        if crop:
            positions[:, crop // 4 :] += (full - lengths)[:, None]
        positions = positions[real]
        ids = np.zeros(real.shape, np.int32)
        ids[real] = self.ids[positions]
        if self.weights is None:
            return ids, np.maximum(lengths, 1).astype(np.int32)  # an empty text reads one padding id
        weights = np.zeros(real.shape, np.float32)
        weights[real] = self.weights[positions]
        return ids, weights


def _round_up(length: int, smallest_step: int) -> int:
    """To one of eight widths in each doubling: MindSpore keeps memory for every shape that it sees."""
    step = max(smallest_step, 1 << length.bit_length() >> 4)
    return -(-length // step) * step


def length_buckets(
    lengths: np.ndarray, max_rows: int, max_tokens: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Every row once, in batches of similar length, longest first.

    A batch of long texts is halved until it fits `max_tokens`, so batch sizes stay few. With `rng`,
    lengths are jittered first, which gives each row new neighbours in each epoch.
    """
    keys = lengths * rng.uniform(0.93, 1.07, len(lengths)) if rng else lengths
    order = np.argsort(-keys, kind="stable")
    batches, start = [], 0
    while start < len(order):
        size = max_rows
        while size > 1 and max_tokens and size * lengths[order[start]] > max_tokens:
            size //= 2
        batches.append(order[start : start + size])
        start += size
    return batches


def balanced_draws(labels: np.ndarray, batches: int, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Batches in which each row is found by drawing a class, then one of its examples."""
    chances = 1 / np.bincount(labels)[labels]
    return list(rng.choice(len(labels), (batches, size), p=chances / chances.sum()))
