"""Choosing a model for a table: try candidates in turn, keep those that help, and score the blend honestly.

A large table has one validation split. A small one is cross-validated, so that every row is judged once.
"""

import time
from dataclasses import replace
from math import inf

import numpy as np

from trainers.data.dataset import NO_EXAMPLES, Task, assign_folds
from trainers.errors import UserError
from trainers.model.card import ScoredOn, Trial
from trainers.plans.budget import SMALL_TABLE, fit_to, is_cross_validated, reading_seconds, workload_of
from trainers.plans.selection import Candidate, HeldOutRows
from trainers.training.drafts import Draft, Trained
from trainers.training.options import Member
from trainers.training.session import Session

FEWEST_FOR_NETWORKS = 600  # rows; with fewer, a network that seems to help is being lucky
FOLDS = 5
NOTHING_TO_GAIN = 0.997  # accuracy
FAIR_SHARE = 0.28  # of the budget, for a candidate that has others waiting behind it
CLOSING_SHARE = 0.12  # of the budget, kept for scoring and saving


class Search:
    def __init__(self, session: Session, budget: float) -> None:
        self.session, self.budget = session, budget
        (self.task,) = session.dataset.tasks
        task = self.task
        self.cross_validated = is_cross_validated(task)
        self.pool = task.everything() if self.cross_validated else task.train + task.validation
        self.splits = [task]
        if len(self.pool) < SMALL_TABLE:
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
        )
        self.tried: list[Candidate] = []  # on every fold
        self.kept: list[Candidate] = []
        self.first_folds: dict[str, tuple[Member, Trained]] = {}
        self.planned = reading_seconds(self.workload)  # by estimate, so that choices do not hang on the clock
        self.started = session.started
        self.trials: list[Trial] = []

    def run(self, members: dict[str, Member]) -> Draft:
        commonest = np.bincount(self.pool.labels).argmax()
        self._record("Always the commonest class", self.held_out.labels == commonest, outcome="baseline")
        networks_pay = True
        for name, member in members.items():
            is_network = not member.network.is_linear
            if self.kept and self._right(self._blended()).mean() >= NOTHING_TO_GAIN:
                self._record(name, None, outcome="not tried: nothing left to gain")
            elif is_network and self.kept and len(self.pool) < FEWEST_FOR_NETWORKS:
                self._record(name, None, outcome="not tried: too few rows for a network")
            elif is_network and not networks_pay:
                self._record(name, None, outcome="not tried: the last network did not pay")
            elif not self._try(name, member, is_last=name == list(members)[-1]) and is_network:
                networks_pay = False
        self._drop_superseded()
        return self._finish()

    def _try(self, name: str, member: Member, is_last: bool) -> bool:
        """Train a candidate and keep it if it helps. Returns False if the first fold showed no gain."""
        fits = len(self.splits) + self._will_refit(member)
        left = self.budget * (1 - CLOSING_SHARE) - self.planned
        fair_share = left if is_last else self.budget * FAIR_SHARE
        sized, seconds = fit_to(member, self.workload, left / fits, fair_share / fits, needed=not self.kept)
        # The clock has the last word: on a busy machine the estimates are too hopeful.
        share = self._seconds_left(name) / fits if self.kept else inf
        if sized is None or seconds / 2 > share:
            self._record(name, None, outcome="not tried: it would not fit in the time")
            return True
        if len(self.splits) > 1:  # a fold that picked the best epoch could no longer judge it
            sized = sized.trained_with(keep="last", patience=0)
        first = self._train(name, sized, self.splits[0], None if self.kept else [], share)
        self.first_folds[name] = sized, first
        self.planned += seconds
        is_slow = not sized.network.is_linear
        candidate = Candidate(name, first.logits[0], is_slow, screened=is_slow and bool(self.kept))
        if candidate.screened and not self.judges.helps(
            candidate, self.kept, self.rows[: len(candidate.logits)]
        ):
            outcome = "dropped: no gain on the first fold" if len(self.splits) > 1 else "dropped: no gain"
            self._record(name, self._right(candidate.logits), first.seconds, outcome)
            return False
        folds = [first]
        for number, split in enumerate(self.splits[1:], 2):
            folds.append(self._train(f"{name}, fold {number}", sized, split, None, share))
            self.planned += seconds
        self.tried.append(
            candidate := replace(candidate, logits=np.concatenate([f.logits[0] for f in folds]))
        )
        if helps := self.judges.helps(candidate, self.kept, self.rows):
            self.kept.append(candidate)
            self.session.decide(f"{name} is published", self._publish)  # so resuming takes nothing back
            self.planned += seconds * self._will_refit(member)
        outcome = "kept" if helps else "dropped: no gain"
        self._record(name, self._right(candidate.logits), sum(fold.seconds for fold in folds), outcome)
        return True

    def _seconds_left(self, name: str) -> float:
        """For this candidate. The time that resuming takes is not held against the budget."""
        spent = self.session.decide(f"seconds before {name}", lambda: time.monotonic() - self.started)
        self.started = time.monotonic() - spent
        members = [self.first_folds[candidate.name] for candidate in self.kept]
        refits = sum(1.5 * trained.seconds for member, trained in members if self._will_refit(member))
        return self.budget * (1 - CLOSING_SHARE) - refits - spent

    def _publish(self) -> None:
        """What Stop would leave."""
        so_far = [self.first_folds[candidate.name][1] for candidate in self.kept]
        self.session.publish(replace(self.session.blend(so_far), trials=self.trials))

    def _will_refit(self, member: Member) -> bool:
        """Whether the validation rows add enough to be worth training a second time, with them."""
        is_quick = member.network.is_linear and len(self.pool) < 50_000
        return is_quick or len(self.splits) > 1

    def _train(
        self, stage: str, member: Member, split: Task, alongside: list[Trained] | None, most_seconds: float
    ) -> Trained:
        prepared = self.session.prepare(member, {0: split})
        return self.session.train(stage, member, prepared, alongside, most_seconds)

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
        logits = self.judges.cross_validated(self.tried) if len(self.splits) > 1 else self._blended()
        if len(self.kept) > 1:
            names = ", ".join(candidate.name for candidate in self.kept)
            self._record(f"Blend of {names}", self._right(logits), outcome="chosen")
        members = []
        for candidate in self.kept:
            member, trained = self.first_folds[candidate.name]
            trained = replace(trained, validation={0: self.held_out}, logits={0: candidate.logits})
            if self._will_refit(member):
                trained = self.session.refit(f"{candidate.name}, all rows", member, trained, self.pool)
            members.append(trained)
        draft = replace(self.session.blend(members), trials=self.trials)
        if self.cross_validated:
            return draft.scored(self.task.name, logits, self.held_out, "cross-validation")
        return draft
