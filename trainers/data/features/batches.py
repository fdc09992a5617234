"""Encoded texts, and their grouping into padded batches of similar length."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainers.data.features.ragged import offsets_of, runs

BAG_WIDTH = 32
UNKNOWN = 1  # the id of a word that a vocabulary lacks; 0 is padding


@dataclass(frozen=True)
class Encoded:
    ids: np.ndarray  # every text end to end
    offsets: np.ndarray  # [texts + 1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __add__(self, other: "Encoded") -> "Encoded":
        lengths = np.concatenate([self.lengths, other.lengths])
        return Encoded(np.concatenate([self.ids, other.ids]), offsets_of(lengths))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def shuffled(
        self, max_rows: int, max_tokens: int, crop: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """The rows of each of an epoch's batches."""
        return length_buckets(
            np.minimum(self.lengths, crop) if crop else self.lengths, max_rows, max_tokens, rng
        )

    def hide(self, inputs: tuple[np.ndarray, ...], hidden: np.ndarray, rate: float) -> None:
        """Word dropout on a padded batch."""
        inputs[0][hidden] = UNKNOWN

    def rectangle(self, values: np.ndarray) -> np.ndarray:
        """One value for each id, as a row for each text that is padded with 0."""
        rows = np.zeros((len(self), max(self.lengths.max(), 1)), values.dtype)
        rows[np.arange(rows.shape[1]) < self.lengths[:, None]] = values
        return rows

    def padded(self, rows: np.ndarray, crop: int = 0) -> tuple[np.ndarray, ...]:
        """Ids [rows, width] padded on the right with 0, and their lengths [rows].

        A text longer than `crop` keeps its opening quarter and its ending, where verdicts stand.
        """
        full = self.lengths[rows]
        lengths = np.minimum(full, crop) if crop else full
        columns = np.arange(_round_up(max(int(lengths.max()), 1), 1 if len(rows) == 1 else 4))
        real = columns < lengths[:, None]
        positions = self.offsets[rows][:, None] + columns
        if crop:
            positions[:, crop // 4 :] += (full - lengths)[:, None]
        ids = np.zeros(real.shape, np.int32)
        ids[real] = self.ids[positions[real]]
        return ids, np.maximum(lengths, 1).astype(np.int32)  # an empty text reads one padding id


@dataclass(frozen=True)
class Bags(Encoded):
    """Texts as sets of weighted ids."""

    weights: np.ndarray  # one for each id
    distinct: np.ndarray | None = None  # n-grams in each text, with those that have no id

    def shuffled(
        self, max_rows: int, max_tokens: int, crop: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """Bags need no padding, and converge best on truly random batches."""
        return np.array_split(rng.permutation(len(self)), -(-len(self) // max_rows))

    def hide(self, inputs: tuple[np.ndarray, ...], hidden: np.ndarray, rate: float) -> None:
        inputs[1][:] *= ~hidden / np.float32(1 - rate)

    def padded(self, rows: np.ndarray, crop: int = 0) -> tuple[np.ndarray, ...]:
        """Ids and weights folded into short lines [lines, BAG_WIDTH], and each text's first line [rows + 1].

        Order does not matter in a bag, so a long text takes more lines and does not widen the others.
        """
        lengths = self.lengths[rows]
        starts = offsets_of(-(-lengths // BAG_WIDTH))
        starts[-1] = _round_up(max(int(starts[-1]), 1), 1)
        source, target = runs(self.offsets[rows], lengths), runs(starts[:-1] * BAG_WIDTH, lengths)
        ids, weights = (np.zeros((starts[-1], BAG_WIDTH), kind) for kind in (np.int32, np.float32))
        ids.ravel()[target], weights.ravel()[target] = self.ids[source], self.weights[source]
        return ids, weights, starts.astype(np.int32)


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
