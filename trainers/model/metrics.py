"""Scores of a classifier's answers."""

from typing import Any

import numpy as np
from pydantic import Field

from trainers.model.abstaining import Cut, precision_curve
from trainers.settings import Record

Z_95 = 1.959964


class ClassScores(Record):
    label: str
    precision: float
    recall: float
    f1: float
    examples: int


class Scores(Record):
    examples: int
    accuracy: float
    interval: tuple[float, float]  # Wilson, 95%
    macro_f1: float
    calibration_error: float
    classes: list[ClassScores]
    confusion: list[tuple[int, int, int]]  # actual class, predicted class, count; empty cells left out
    precision_curve: list[Cut] = Field([])
    micro_f1: float | None = None  # only with several labels a row, which have no confusion matrix

    def confusion_matrix(self) -> np.ndarray:
        matrix = np.zeros((len(self.classes), len(self.classes)), int)
        for actual, predicted, count in self.confusion:
            matrix[actual, predicted] = count
        return matrix

    def summary(self) -> dict[str, Any]:
        return self.model_dump(exclude={"confusion", "precision_curve"}, exclude_none=True)


def score(predicted: np.ndarray, confidence: np.ndarray, actual: np.ndarray, labels: list[str]) -> Scores:
    classes = len(labels)
    matrix = np.bincount(actual.astype(int) * classes + predicted, minlength=classes**2).reshape(
        classes, classes
    )
    scores = _scores(predicted == actual, confidence, matrix.diagonal(), matrix.sum(1), matrix.sum(0), labels)
    cells = [(row, column, int(matrix[row, column])) for row, column in np.argwhere(matrix).tolist()]
    return scores.but(confusion=cells)


def score_several(
    predicted: np.ndarray, confidence: np.ndarray, actual: np.ndarray, labels: list[str]
) -> Scores:
    """Of masks [rows, classes]. A row counts as right if all its labels are."""
    hits, examples, guesses = (predicted & actual).sum(0), actual.sum(0), predicted.sum(0)
    scores = _scores((predicted == actual).all(1), confidence, hits, examples, guesses, labels)
    return scores.but(micro_f1=float(2 * hits.sum() / max(examples.sum() + guesses.sum(), 1)))


def _scores(
    right: np.ndarray,
    confidence: np.ndarray,
    hits: np.ndarray,
    examples: np.ndarray,
    guesses: np.ndarray,
    labels: list[str],
) -> Scores:
    """The first two go by row, and the others by class."""
    f1, present = 2 * hits / np.maximum(examples + guesses, 1), examples + guesses > 0
    precision, recall = hits / np.maximum(guesses, 1), hits / np.maximum(examples, 1)
    return Scores(
        examples=len(right),
        accuracy=right.mean(),
        interval=wilson_interval(right.mean(), len(right)),
        macro_f1=f1[present].sum() / max(present.sum(), 1),
        calibration_error=calibration_error(confidence, right),
        classes=[
            ClassScores(
                label=label, precision=precision[n], recall=recall[n], f1=f1[n], examples=int(examples[n])
            )
            for n, label in enumerate(labels)
        ],
        confusion=[],
        precision_curve=precision_curve(confidence, right),
    )


def wilson_interval(share: float, examples: int) -> tuple[float, float]:
    pull = Z_95**2 / examples
    centre = (share + pull / 2) / (1 + pull)
    margin = Z_95 * (share * (1 - share) / examples + pull / (4 * examples)) ** 0.5 / (1 + pull)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten equal bins of confidence."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
