"""Scores of a classifier's answers."""

from typing import Any

import numpy as np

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

    def confusion_matrix(self) -> np.ndarray:
        matrix = np.zeros((len(self.classes), len(self.classes)), int)
        for actual, predicted, count in self.confusion:
            matrix[actual, predicted] = count
        return matrix

    def summary(self) -> dict[str, Any]:
        return self.model_dump(exclude={"confusion"})


def score(predicted: np.ndarray, confidence: np.ndarray, actual: np.ndarray, labels: list[str]) -> Scores:
    classes = len(labels)
    matrix = np.bincount(actual.astype(int) * classes + predicted, minlength=classes**2).reshape(
        classes, classes
    )
    right, examples, guesses = matrix.diagonal(), matrix.sum(1), matrix.sum(0)
    f1 = 2 * right / np.maximum(examples + guesses, 1)
    precision, recall = right / np.maximum(guesses, 1), right / np.maximum(examples, 1)
    return Scores(
        examples=len(actual),
        accuracy=right.sum() / len(actual),
        interval=wilson_interval(right.sum() / len(actual), len(actual)),
        macro_f1=f1[examples + guesses > 0].mean(),
        calibration_error=calibration_error(confidence, predicted == actual),
        classes=[
            ClassScores(
                label=label, precision=precision[n], recall=recall[n], f1=f1[n], examples=int(examples[n])
            )
            for n, label in enumerate(labels)
        ],
        confusion=[(row, column, int(matrix[row, column])) for row, column in np.argwhere(matrix).tolist()],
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
