"""What a model answered on its held-out examples: for listing its mistakes, and for comparing two models."""

import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.special import bdtr

from trainers.data.dataset import Examples
from trainers.errors import UserError
from trainers.model.card import TaskCard
from trainers.model.folder import fetch_arrays, store_arrays
from trainers.model.target import are_right


@dataclass(frozen=True)
class HeldOutAnswers:
    keys: np.ndarray  # a checksum of each text: a model folder holds none of its data
    actual: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray

    @classmethod
    def of(cls, predicted: np.ndarray, confidence: np.ndarray, examples: Examples) -> "HeldOutAnswers":
        kind = bool if predicted.ndim == 2 else np.int16
        labels = examples.labels.astype(kind), predicted.astype(kind)
        return cls(keys_of(examples.texts), *labels, confidence.astype(np.float32))

    @classmethod
    def load(cls, folder: Path, task: TaskCard) -> "HeldOutAnswers":
        if task.answers_file is None:
            raise UserError("This run has not finished, so it has no test answers yet.")
        return cls(**fetch_arrays(folder, task.answers_file))

    def store(self, folder: Path) -> str:
        return store_arrays(folder, "answers", asdict(self))

    def cell(self, actual: int, predicted: int, examples: Examples) -> list[tuple[str, float]]:
        """The texts in one cell of the confusion matrix, with the model's confidence, highest first."""
        texts = dict(zip(keys_of(examples.texts).tolist(), examples.texts, strict=True))
        rows = np.flatnonzero((self.actual == actual) & (self.predicted == predicted))
        rows = rows[np.argsort(-self.confidence[rows], kind="stable")]
        return [
            (texts[key], share)
            for key, share in zip(self.keys[rows].tolist(), self.confidence[rows].tolist(), strict=True)
        ]


def keys_of(texts: list[str]) -> np.ndarray:
    encoded = [text.encode(errors="replace") for text in texts]
    return np.array([zlib.crc32(text) << 32 | zlib.adler32(text) for text in encoded], np.uint64)


@dataclass(frozen=True)
class Difference:
    examples: int
    only_first: int  # examples that the first model alone got right
    only_second: int
    p_value: float


def compare(first: HeldOutAnswers, second: HeldOutAnswers) -> Difference | None:
    """McNemar's exact test, or None if the two were not scored on the same examples."""
    (a, order_a), (b, order_b) = (
        (side, np.lexsort((*np.atleast_2d(side.actual.T), side.keys))) for side in (first, second)
    )
    if not (
        np.array_equal(a.keys[order_a], b.keys[order_b])
        and np.array_equal(a.actual[order_a], b.actual[order_b])
    ):
        return None
    right_a, right_b = are_right(a.predicted, a.actual)[order_a], are_right(b.predicted, b.actual)[order_b]
    only_a, only_b = int((right_a & ~right_b).sum()), int((right_b & ~right_a).sum())
    return Difference(
        len(right_a), only_a, only_b, min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))
    )
