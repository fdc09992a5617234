"""Which candidates a blend should hold, going by their answers on held-out rows."""

from dataclasses import dataclass

import numpy as np

from trainers.model.blend import fit_blend
from trainers.model.target import Target

WORTHWHILE = 0.002  # share by which a candidate must lower the blend's log loss


@dataclass(frozen=True)
class Candidate:
    name: str
    logits: np.ndarray  # on the held-out rows of every fold so far
    is_slow: bool  # so it must clearly beat luck to be worth its time
    screened: bool = False  # the first fold's rows decided that it should go on to the others
    familiarity: np.ndarray | None = None  # of the same rows


@dataclass(frozen=True)
class HeldOutRows:
    labels: np.ndarray
    lengths: np.ndarray
    folds: np.ndarray
    offsets: np.ndarray  # for each class
    target: Target
    with_prior: bool = False

    def blended(self, candidates: list[Candidate], fit_on: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Logits for `rows`, blended with weights from the rows `fit_on`."""
        logits = {candidate.name: candidate.logits[fit_on] for candidate in candidates}
        lengths, labels = self.lengths[fit_on], self.labels[fit_on]
        blend = fit_blend(logits, lengths, labels, self.offsets, self.target, with_prior=self.with_prior)
        return blend.logits({c.name: c.logits[rows] for c in candidates}, self.lengths[rows])

    def helps(self, candidate: Candidate, others: list[Candidate], rows: np.ndarray) -> bool:
        if not others:
            return True
        before, after = (
            self.target.log_loss(self.blended(blend, rows, rows), self.labels[rows])
            for blend in (others, [*others, candidate])
        )
        # One more weight lowers the summed log loss by about a half through luck alone.
        luck = 2 / len(rows) if candidate.is_slow else 0
        return after < before * (1 - WORTHWHILE) - luck

    def without_superseded(self, kept: list[Candidate], rows: np.ndarray) -> list[Candidate]:
        """A candidate that helped when it came may add nothing to those that came after it."""
        for candidate in kept[:-1]:
            others = [other for other in kept if other is not candidate]
            if not self.helps(candidate, others, rows):
                kept = others
        return kept

    def cross_validated(self, tried: list[Candidate], final: Target) -> np.ndarray:
        """Each fold's logits for `final`, from a blend and a decision fitted on the other folds alone."""
        logits = []
        for fold in np.unique(self.folds):
            others, kept = np.flatnonzero(self.folds != fold), list[Candidate]()
            for candidate in tried:
                if not (candidate.screened and fold == 0) and self.helps(candidate, kept, others):
                    kept.append(candidate)
            kept = self.without_superseded(kept, others)
            blended = self.blended(kept, others, np.arange(len(self.folds)))
            target = self.target.fitted(blended[others], self.labels[others])
            logits.append(final.as_decided_by(target, blended[self.folds == fold]))
        return np.concatenate(logits)
