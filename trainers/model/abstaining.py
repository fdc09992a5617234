"""When not to answer: below a confidence that promises a precision, and on texts unlike the training rows."""

import numpy as np
from scipy.special import betaincinv

from trainers.settings import Record

_RISK = 0.01  # that a cut's true precision is lower than it promises
_MOST_CUTS = 100


class Cut(Record):
    """Answering only at this confidence or above."""

    confidence: float
    share: float  # of the held-out rows that were answered
    precision: float  # the share of those that were right; in a promise, its lower bound


def precision_curve(confidence: np.ndarray, right: np.ndarray) -> list[Cut]:
    """From answering every row to answering only the surest."""
    return [
        Cut(confidence=lowest, share=answered / len(right), precision=hits / answered)
        for lowest, answered, hits in _steps(confidence, right)
    ]


def promises(confidence: np.ndarray, right: np.ndarray) -> list[Cut]:
    """Each promises more than the last, by the lower bound of Clopper and Pearson (1934)."""
    cuts: list[Cut] = []
    for lowest, answered, hits in _steps(confidence, right):
        bound = float(betaincinv(hits, answered - hits + 1, _RISK)) if hits else 0.0
        if not cuts or bound > cuts[-1].precision:
            cuts.append(Cut(confidence=lowest, share=answered / len(right), precision=bound))
    return cuts


def rows_needed(precision: float) -> int:
    """The fewest held-out answers that can promise it, if they are all right."""
    return int(np.ceil(np.log(_RISK) / np.log(precision)))


def _steps(confidence: np.ndarray, right: np.ndarray) -> list[tuple[float, int, int]]:
    """Cuts at even shares of the rows: the confidence, the rows that reach it, and how many are right."""
    order = np.argsort(-confidence, kind="stable")
    ranked, hits = confidence[order], np.cumsum(right[order])
    wanted = np.ceil(np.linspace(0, len(order), _MOST_CUTS + 1)[1:]).astype(int)
    counts = np.unique(np.searchsorted(-ranked, -ranked[wanted - 1], "right"))  # ties go together
    return [(float(ranked[count - 1]), int(count), int(hits[count - 1])) for count in counts[::-1]]


class Familiarity(Record):
    """A text is unfamiliar where the weighted sum of its members' familiarities is under the floor."""

    weights: dict[str, float]
    floor: float
    up_to: float = 1.0  # a confidence; a surer answer is not marked

    def is_unfamiliar(self, members: dict[str, np.ndarray]) -> np.ndarray:
        return _weighted_sum(members, self.weights) < self.floor


def fit_familiarity(members: dict[str, np.ndarray], share: float, up_to: float = 1.0) -> Familiarity | None:
    """From held-out rows, so that at most `share` of texts like them are marked. None if they are too few."""
    weights = {name: 1 / float(values.std()) for name, values in members.items() if values.std() > 1e-6}
    if not weights:
        return None
    sums = np.sort(_weighted_sum(members, weights))
    rank = int(share * (len(sums) + 1))
    return Familiarity(weights=weights, floor=float(sums[rank - 1]), up_to=up_to) if rank else None


def _weighted_sum(members: dict[str, np.ndarray], weights: dict[str, float]) -> np.ndarray:
    return np.sum([weight * members[name] for name, weight in weights.items()], axis=0)
