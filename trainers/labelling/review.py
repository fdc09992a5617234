"""How good the model is so far, and which labels look wrong. No text is judged by a head that saw it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trainers.labelling.head import fit_head
from trainers.model.metrics import Z_95, wilson_interval

FEWEST_DRAWN = 10  # rows, for an estimate
_FOLDS = 4
_WORTH_DOUBLING = 0.03  # of accuracy
_SURE, _UNLIKELY = 0.6, 0.15  # of another class, and of the given one


@dataclass(frozen=True)
class Labelled:
    """Texts in the order in which they were labelled."""

    keys: np.ndarray
    vectors: np.ndarray
    labels: list[list[int]]
    held_out: np.ndarray  # bool: a fair sample of the table
    names: np.ndarray  # the vector of each class's name

    def probabilities(self, trained_on: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(trained_on)
        head = fit_head(self.vectors[rows], [self.labels[row] for row in rows], self.names)
        return head.probabilities(vectors)

    def unseen_probabilities(self, judged: np.ndarray, trained_on: np.ndarray) -> np.ndarray:
        """For each of the `judged` rows, from a head on all `trained_on` rows but those of its fold."""
        folds = np.where(judged, np.cumsum(judged) % _FOLDS, -1)
        found = np.zeros((len(folds), len(self.names)), np.float32)
        for fold in np.unique(folds[judged]):
            found[folds == fold] = self.probabilities(
                trained_on & (folds != fold), self.vectors[folds == fold]
            )
        return found[judged]

    def right(self, judged: np.ndarray, trained_on: np.ndarray) -> np.ndarray:
        guesses = self.unseen_probabilities(judged, trained_on).argmax(1)
        return np.array(
            [guess in self.labels[row] for guess, row in zip(guesses, np.flatnonzero(judged), strict=True)]
        )


@dataclass(frozen=True)
class Estimate:
    rows: int  # that were drawn at random
    accuracy: float
    interval: tuple[float, float]  # Wilson, 95%
    gain: float  # on those rows, from the later half of the labels
    changed: float  # the share of the table's guesses that the later half changed
    pays: Literal["yes", "no", "unclear"]


def estimate(labelled: Labelled, sample: np.ndarray) -> Estimate | None:
    """`sample` holds vectors of the table's texts."""
    drawn, count = labelled.held_out, len(labelled.keys)
    if drawn.sum() < FEWEST_DRAWN:
        return None
    everything, earlier = np.ones(count, bool), np.arange(count) < count / 2
    right = labelled.right(drawn, everything)
    gains = right.astype(int) - labelled.right(drawn, earlier)
    now, before = (labelled.probabilities(rows, sample).argmax(1) for rows in (everything, earlier))
    changed = float(np.mean(now != before))
    # One more row each way keeps a few rows that all agree from passing for certainty.
    margin = Z_95 * np.append(gains, [1, -1]).std() / np.sqrt(len(gains))
    pays: Literal["yes", "no", "unclear"] = "unclear"
    if min(gains.mean() + margin, changed) < _WORTH_DOUBLING:  # a guess that stays cannot have improved
        pays = "no"
    elif gains.mean() > max(margin / 2, _WORTH_DOUBLING):
        pays = "yes"
    accuracy = float(right.mean())
    return Estimate(
        len(right), accuracy, wilson_interval(accuracy, len(right)), float(gains.mean()), changed, pays
    )


def doubtful_labels(labelled: Labelled) -> dict[int, np.ndarray]:
    """The unseen probabilities of each text that reads like another class, by key, surest first."""
    everything = np.ones(len(labelled.keys), bool)
    found = labelled.unseen_probabilities(everything, everything)
    own = np.array([found[row, labels].sum() for row, labels in enumerate(labelled.labels)])
    rows = np.flatnonzero((found.max(1) >= _SURE) & (own < _UNLIKELY))
    return {int(labelled.keys[row]): found[row] for row in rows[np.argsort(own[rows] - found[rows].max(1))]}
