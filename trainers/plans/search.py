"""Choosing a model for a table: try candidates in turn, keep those that help, and score the blend honestly.

A large table has one validation split. A small one is cross-validated, so that every row is judged once.
"""

import time
from dataclasses import replace
from math import inf

import numpy as np

from trainers.data.cache import Arrays
from trainers.data.dataset import NO_EXAMPLES, Examples, assign_folds
from trainers.errors import UserError
from trainers.model.card import ScoredOn, Trial
from trainers.model.held_out import HeldOutAnswers
from trainers.plans.budget import SMALL_TABLE, fit_to, is_cross_validated, reading_seconds, workload_of
from trainers.plans.selection import Candidate, HeldOutRows
from trainers.training.drafts import Draft, Trained
from trainers.training.options import Member
from trainers.training.session import Session

FEWEST_FOR_NETWORKS = 600  # rows; with fewer, a network that seems to help is being lucky
FOLDS = 5
NO_TIME = "it would not fit in the time"
NOTHING_TO_GAIN = 0.997  # accuracy
FAIR_SHARE = 0.28  # of the budget, for a candidate that has others waiting behind it
CLOSING_SHARE = 0.12  # of the budget, kept for scoring and saving


class NotTried(Exception):
    """The message says why a candidate is passed over."""


class Search:
    def __init__(self, session: Session, budget: float, folds: bool = True) -> None:
        self.session, self.budget = session, budget
        (self.task,) = session.dataset.tasks
        task = self.task
        self.cross_validated = folds and is_cross_validated(task)
        self.pool = task.everything() if self.cross_validated else task.train + task.validation
        self.splits = [task]
        if folds and len(self.pool) < SMALL_TABLE:
            fold_of = assign_folds(self.pool, FOLDS, session.configuration.seed)
            self.splits = [task.holding_out(self.pool, fold_of == fold) for fold in range(fold_of.max() + 1)]
        if not self.splits or not len(self.splits[0].validation):
            raise UserError("No class has two different texts, so nothing can be held out to judge a model.")
        self.held_out = sum((split.validation for split in self.splits), NO_EXAMPLES)
        self.scored_on: ScoredOn = "validation" if len(self.splits) == 1 else "cross-validation"
        self.workload = workload_of(session.preparer.texts(self.splits[0].train).tokens, len(task.labels))
        self.rows = np.arange(len(self.held_out))
        self.judges = HeldOutRows(
            self.held_out.labels,
            session.preparer.texts(self.held_out).tokens.lengths,
            np.repeat(np.arange(len(self.splits)), [len(split.validation) for split in self.splits]),
            session.offsets(0),
            session.target,
            session.configuration.calibrates_prior,
        )
        self.tried: list[Candidate] = []  # on every fold
        self.kept: list[Candidate] = []
        self.sized: dict[str, Member] = {}
        self.folds: dict[
            str, list[Trained]
        ] = {}  # of each candidate: the first, or all if a later one needs them
        self.networks_pay = self._can_read_all = True
        self.planned = reading_seconds(self.workload)  # by estimate, so that choices do not hang on the clock
        self.started = session.started
        self.trials: list[Trial] = []

    def run(self, members: dict[str, Member]) -> Draft:
        target, classes = self.session.target, len(self.task.labels)
        counts = target.counts(self.pool.labels, classes)
        commonest = np.where(np.arange(classes) == counts.argmax(), 1.0, -1.0)
        self._record(
            "Always the commonest class",
            self._right(np.tile(commonest, (len(self.rows), 1))),
            outcome="baseline",
        )
        for name, member in members.items():
            try:
                if self.kept and self._is_solved(member):
                    raise NotTried("nothing left to gain")
                is_last = name == list(members)[-1]
                self._try(name, *self._size(name, member, is_last), members)
            except NotTried as reason:
                self._record(name, None, outcome=f"not tried: {reason}")
        self._drop_superseded()
        return self._finish()

    def _is_solved(self, member: Member) -> bool:
        return self._right(self._blended()).mean() >= NOTHING_TO_GAIN

    def _size(self, name: str, member: Member, is_last: bool) -> tuple[Member, float]:
        """`member` cut down to the time that is left, and the seconds that one fit of it should take."""
        if not member.network.is_linear and self.kept and len(self.pool) < FEWEST_FOR_NETWORKS:
            raise NotTried("too few rows for a network")
        if not member.network.is_linear and not self.networks_pay:
            raise NotTried("the last network did not pay")
        fits, left = self._fits(member), self._planned_left
        fair_share = left if is_last else self.budget * FAIR_SHARE
        sized, seconds = fit_to(member, self.workload, left / fits, fair_share / fits, needed=not self.kept)
        if sized is None:
            raise NotTried(NO_TIME)
        return sized, seconds

    def _try(self, name: str, member: Member, seconds: float, members: dict[str, Member]) -> None:
        """Train a candidate, and keep it if it helps."""
        # The clock has the last word: on a busy machine the estimates are too hopeful.
        share = self._seconds_left(name) / self._fits(member) if self.kept else inf
        if seconds / 2 > share:
            raise NotTried(NO_TIME)
        if len(self.splits) > 1:  # a fold that picked the best epoch could no longer judge it
            member = member.trained_with(keep="last", patience=0)
        first = self._train(name, member, 0, None if self.kept else [], share)
        self.sized[name], self.folds[name] = member, [first]
        self.planned += seconds
        is_slow = not member.network.is_linear
        # What starts from a fitted member has its time set aside, and one small fold is a poor judge of it.
        screened = is_slow and bool(self.kept) and not member.starts_from
        candidate = Candidate(name, first.logits[0], is_slow, screened)
        if candidate.screened and not self.judges.helps(
            candidate, self.kept, self.rows[: len(candidate.logits)]
        ):
            outcome = "dropped: no gain on the first fold" if len(self.splits) > 1 else "dropped: no gain"
            self.networks_pay = False
            return self._record(name, self._right(candidate.logits), first.seconds, outcome)
        folds = [first]
        for fold in range(1, len(self.splits)):
            folds.append(self._train(f"{name}, fold {fold + 1}", member, fold, None, share))
            self.planned += seconds
        if member.starts_from or any(later.starts_from == name for later in members.values()):
            self.folds[name] = folds
        candidate = replace(candidate, logits=np.concatenate([fold.logits[0] for fold in folds]))
        if first.familiarity:
            candidate = replace(
                candidate, familiarity=np.concatenate([fold.familiarity[0] for fold in folds])
            )
        self.tried.append(candidate)
        if helps := self.judges.helps(candidate, self.kept, self.rows):
            self.kept.append(candidate)
            self.session.decide(f"{name} is published", self._publish)  # so resuming takes nothing back
            self.planned += seconds * self._will_refit(member)
        outcome = "kept" if helps else "dropped: no gain"
        return self._record(name, self._right(candidate.logits), sum(fold.seconds for fold in folds), outcome)

    @property
    def _planned_left(self) -> float:
        return self.budget * (1 - CLOSING_SHARE) - self.planned

    def _fits(self, member: Member) -> int:
        return len(self.splits) + self._will_refit(member)

    def _seconds_left(self, name: str) -> float:
        """For this candidate. The time that resuming takes is not held against the budget."""
        spent = self.session.decide(f"seconds before {name}", lambda: time.monotonic() - self.started)
        self.started = time.monotonic() - spent
        refits = sum(
            1.5 * self.folds[c.name][0].seconds for c in self.kept if self._will_refit(self.sized[c.name])
        )
        return self.budget * (1 - CLOSING_SHARE) - refits - spent

    def _publish(self) -> None:
        """What Stop would leave."""
        so_far = [self.folds[candidate.name][0] for candidate in self.kept]
        self.session.publish(replace(self.session.blend(so_far), trials=self.trials))
        self.session.show_guesses(self.held_out, self._blended())

    def _will_refit(self, member: Member) -> bool:
        """Whether the validation rows add enough to be worth training a second time, with them."""
        is_quick = member.network.is_linear and len(self.pool) < 50_000
        return not member.starts_from and (is_quick or len(self.splits) > 1)

    def _train(
        self, stage: str, member: Member, fold: int, alongside: list[Trained] | None, most_seconds: float
    ) -> Trained:
        prepared = self.session.prepare(member, {0: self.splits[fold]}, self._start(member, fold))
        return self.session.train(stage, member, prepared, alongside, most_seconds)

    def _start(self, member: Member, fold: int) -> Trained | None:
        return self.folds[member.starts_from][fold] if member.starts_from else None

    def _drop_superseded(self) -> None:
        before = {candidate.name for candidate in self.kept}
        self.kept = self.judges.without_superseded(self.kept, self.rows)
        dropped = before - {candidate.name for candidate in self.kept}
        update = {"outcome": "dropped: a later model does its work"}
        self.trials = [
            trial.model_copy(update=update) if trial.name in dropped else trial for trial in self.trials
        ]

    def _blended(self) -> np.ndarray:
        return self.judges.blended(self.kept, self.rows, self.rows)

    def _right(self, logits: np.ndarray) -> np.ndarray:
        return self.session.target.right(logits, self.held_out.labels[: len(logits)])

    def _record(self, name: str, right: np.ndarray | None, seconds: float = 0.0, outcome: str = "") -> None:
        accuracy, examples = (None, 0) if right is None else (float(right.mean()), len(right))
        trial = Trial(name=name, task=self.task.name, scored_on=self.scored_on, outcome=outcome)
        self.trials.append(trial.but(accuracy=accuracy, examples=examples, seconds=seconds))

    def _finish(self) -> Draft:
        logits = self._blended()
        target = self.session.target.fitted(logits, self.held_out.labels)
        if len(self.splits) > 1:
            logits = self.judges.cross_validated(self.tried, target)
        if len(self.kept) > 1:
            names = ", ".join(candidate.name for candidate in self.kept)
            self._record(f"Blend of {names}", target.right(logits, self.held_out.labels), outcome="chosen")
        members = []
        for candidate in self.kept:
            member, trained = self.sized[candidate.name], self.folds[candidate.name][0]
            trained = replace(trained, validation={0: self.held_out}, logits={0: candidate.logits})
            if candidate.familiarity is not None:
                trained = replace(trained, familiarity={0: candidate.familiarity})
            if self._will_refit(member):
                trained = self.session.refit(f"{candidate.name}, all rows", member, trained, self.pool)
            elif len(folds := self.folds[candidate.name]) > 1:
                trained = replace(trained, weights=_averaged(folds), refit_rows=len(self.pool))
            members.append(trained)
        self.session.show_guesses(self.held_out, logits)
        draft = replace(self.session.blend(members), trials=self.trials)
        draft = replace(draft, tasks=[draft.tasks[0].promising(logits, self.held_out.labels)])
        if self.cross_validated:
            return draft.scored(self.task.name, logits, self.held_out, "cross-validation")
        examples, logits = self._halves() or (self.held_out, logits)
        decided = target.decide(target.probabilities(logits))
        return replace(draft, training_answers=HeldOutAnswers.of(*decided, examples))

    def _halves(self) -> tuple[Examples, np.ndarray] | None:
        """Answers on all of a large table: the linear members learn each half, and judge the other."""
        names = [candidate.name for candidate in self.kept if self.sized[candidate.name].network.is_linear]
        if len(self.splits) > 1 or not names or not self._can_read_all:
            return None
        if sum(1 + 2 * self.folds[name][0].seconds for name in names) > self._seconds_left("halves"):
            return None
        half_of, session = assign_folds(self.pool, 2, self.session.configuration.seed), self.session
        halves = [self.task.holding_out(self.pool, half_of == half) for half in (0, 1)]
        candidates = []
        for name in names:
            member, logits = self.sized[name].trained_with(keep="last"), []
            for number, half in enumerate(halves, 1):
                trained = session.train(f"{name}, half {number}", member, session.prepare(member, {0: half}))
                logits.append(trained.logits[0])
            candidates.append(Candidate(name, np.concatenate(logits), is_slow=False))
        examples = halves[0].validation + halves[1].validation
        rows = np.arange(len(examples))
        judges = replace(self.judges, labels=examples.labels, lengths=np.ones(len(rows)))
        return examples, judges.blended(candidates, rows, rows)


def _averaged(folds: list[Trained]) -> Arrays:
    """Copies that were tuned from one start can be averaged (Wortsman et al. 2022), which saves a fit."""
    return {name: np.mean([fold.weights[name] for fold in folds], axis=0) for name in folds[0].weights}
