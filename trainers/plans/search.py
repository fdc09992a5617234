"""Choosing a model for a table: try candidates in turn, keep those that help, and score the blend honestly.

A large table has one validation split. A small one is cross-validated, so that every row is judged once.
"""

from dataclasses import dataclass, replace

import numpy as np

from trainers.data.dataset import NO_EXAMPLES, Task
from trainers.data.splits import assign_folds
from trainers.errors import UserError
from trainers.model.blend import fit_blend
from trainers.model.card import ScoredOn, TaskCard, Trial
from trainers.model.metrics import cross_entropy, log_softmax
from trainers.nets.options import NgramOptions
from trainers.plans.budget import SMALL_TABLE, Workload, fit_to, is_cross_validated
from trainers.training.options import Member
from trainers.training.publisher import Trained
from trainers.training.session import Session

FEWEST_FOR_NETWORKS = 600  # rows; with fewer, a network that seems to help is being lucky
FOLDS = 5
WORTHWHILE = 0.002  # share by which a candidate must lower the blend's log loss
NOTHING_TO_GAIN = 0.997  # accuracy
FAIR_SHARE = 0.28  # of the budget, for a candidate that has others waiting behind it
CLOSING_SHARE = 0.12  # of the budget, kept for scoring and saving


@dataclass(frozen=True)
class Candidate:
    member: Member
    trained: Trained  # on the first split
    logits: np.ndarray  # on the held-out rows of every split so far
    seconds: float


class Search:
    def __init__(self, session: Session, budget: float) -> None:
        self.session, self.publisher, self.budget = session, session.publisher, budget
        (self.task,) = session.dataset.tasks
        task = self.task
        self.cross_validated = is_cross_validated(task)
        self.pool = task.everything() if self.cross_validated else task.train + task.validation
        self.splits = [task]
        if len(self.pool) < SMALL_TABLE:
            self.fold_of = assign_folds(self.pool, FOLDS, session.recipe.seed)
            self.splits = [
                replace(
                    task,
                    train=self.pool.where(self.fold_of != fold),
                    validation=self.pool.where(self.fold_of == fold),
                )
                for fold in range(self.fold_of.max() + 1)
            ]
        if not self.splits or not len(self.splits[0].validation):
            raise UserError("No class has two different texts, so nothing can be held out to judge a model.")
        # A model published on the way is calibrated on the first split.
        self.publisher.validation[0] = self.splits[0].validation
        self.held_out = sum((split.validation for split in self.splits), NO_EXAMPLES)
        self.scored_on: ScoredOn = "validation" if len(self.splits) == 1 else "cross-validation"
        self.workload = Workload.of(session.preparer.tokens(self.splits[0].train), len(task.labels))
        self.kept: dict[str, Candidate] = {}
        self.planned = self.workload.reading_seconds  # by estimate, so that choices do not hang on the clock

    def run(self, members: dict[str, Member]) -> None:
        commonest = np.bincount(self.pool.labels).argmax()
        self._record("Always the commonest class", self.held_out.labels == commonest, outcome="baseline")
        networks_pay = True
        for name, member in members.items():
            is_network = not isinstance(member.network, NgramOptions)
            if self.kept and self._right(self._blended(self.kept)).mean() >= NOTHING_TO_GAIN:
                self._record(name, None, outcome="not tried: nothing left to gain")
            elif is_network and self.kept and len(self.pool) < FEWEST_FOR_NETWORKS:
                self._record(name, None, outcome="not tried: too few rows for a network")
            elif is_network and not networks_pay:
                self._record(name, None, outcome="not tried: the last network did not pay")
            elif not self._try(name, member, is_last=name == list(members)[-1]) and is_network:
                networks_pay = False
        self._drop_superseded()
        if len(self.kept) > 1:
            self._record(
                f"Blend of {', '.join(self.kept)}", self._right(self._blended(self.kept)), outcome="chosen"
            )
        self._finish()

    def _try(self, name: str, member: Member, is_last: bool) -> bool:
        """Train a candidate and keep it if it helps. Returns False if it was trained in vain."""
        fits = len(self.splits) + self._will_refit(member)
        left = self.budget * (1 - CLOSING_SHARE) - self.planned
        fair_share = left if is_last else self.budget * FAIR_SHARE
        sized, seconds = fit_to(member, self.workload, left / fits, fair_share / fits, needed=not self.kept)
        # The clock has the last word: on a busy machine the estimates are too hopeful.
        refits = sum(1.5 * c.trained.seconds for c in self.kept.values() if self._will_refit(c.member))
        now = self.session.monitor.seconds
        share = (self.budget * (1 - CLOSING_SHARE) - refits - now) / fits
        deadline = now + share if self.kept else float("inf")
        if sized is None or now + seconds / 2 > deadline:
            self._record(name, None, outcome="not tried: it would not fit in the time")
            return True
        if len(self.splits) > 1:  # a fold that picked the best epoch could no longer judge it
            sized = Member(
                network=sized.network,
                training=sized.training.model_copy(update={"keep": "last", "patience": 0}),
            )
        first = self._train(name, sized, self.splits[0], None if self.kept else [], deadline)
        self.planned += seconds
        candidate = Candidate(sized, first, first.logits[0], first.seconds)
        # A network that is no help on the first fold is spared the other four.
        if isinstance(sized.network, NgramOptions) or self._helps(name, candidate):
            for number, split in enumerate(self.splits[1:], 2):
                fold = self._train(
                    f"{name}, fold {number}", sized, split, None, deadline + (number - 1) * share
                )
                logits = np.concatenate([candidate.logits, fold.logits[0]])
                candidate = replace(candidate, logits=logits, seconds=candidate.seconds + fold.seconds)
                self.planned += seconds
        whole = len(candidate.logits) == len(self.held_out)
        if helps := whole and self._helps(name, candidate):
            self.kept[name] = candidate
            so_far = [kept.trained for kept in self.kept.values()]
            self.publisher.publish(so_far, self.publisher.task_cards(so_far))  # what Stop would leave
            self.planned += seconds * self._will_refit(member)
        outcome = "kept" if helps else "dropped: no gain" + " on the first fold" * (not whole)
        self._record(name, self._right(candidate.logits), candidate.seconds, outcome)
        return helps

    def _will_refit(self, member: Member) -> bool:
        """Whether the validation rows add enough to be worth training a second time, with them."""
        is_quick = isinstance(member.network, NgramOptions) and len(self.pool) < 50_000
        return is_quick or len(self.splits) > 1

    def _train(
        self, stage: str, member: Member, split: Task, alongside: list[Trained] | None, deadline: float
    ) -> Trained:
        prepared = self.session.prepare(member, {0: split})
        return self.session.train(stage, member, prepared, alongside, deadline=deadline)

    def _helps(self, name: str, candidate: Candidate) -> bool:
        if not self.kept:
            return True
        rows = np.arange(len(candidate.logits))
        labels = self.held_out.labels[rows]
        before, after = (
            self._blended(kept, rows, rows) for kept in (self.kept, self.kept | {name: candidate})
        )
        # One more weight lowers the summed log loss by about a half through luck alone. A network must
        # clearly beat that to be worth its time; a linear model costs little.
        luck = 0 if isinstance(candidate.member.network, NgramOptions) else 2 / len(rows)
        return cross_entropy(after, labels) < cross_entropy(before, labels) * (1 - WORTHWHILE) - luck

    def _drop_superseded(self) -> None:
        """A candidate that helped when it came may add nothing to those that came after it."""
        for name in list(self.kept)[:-1]:
            candidate, kept = self.kept[name], self.kept
            self.kept = {other: value for other, value in kept.items() if other != name}
            if self._helps(name, candidate):
                self.kept = kept
                continue
            trials = self.publisher.trials
            place = [trial.name for trial in trials].index(name)
            trials[place] = trials[place].model_copy(
                update={"outcome": "dropped: a later model does its work"}
            )

    def _blended(
        self,
        candidates: dict[str, Candidate],
        fit_on: np.ndarray | slice = slice(None),
        rows: np.ndarray | slice = slice(None),
    ) -> np.ndarray:
        """Logits for `rows` of the held-out examples, blended with weights from the rows `fit_on`."""
        lengths = self.session.preparer.tokens(self.held_out).lengths
        logits = {name: candidate.logits[fit_on] for name, candidate in candidates.items()}
        blend = fit_blend(
            logits, lengths[fit_on], self.held_out.labels[fit_on], self.publisher.offsets(0), False
        )
        return blend.logits(
            {name: candidate.logits[rows] for name, candidate in candidates.items()}, lengths[rows]
        )

    def _right(self, logits: np.ndarray) -> np.ndarray:
        return logits.argmax(1) == self.held_out.labels[: len(logits)]

    def _record(self, name: str, right: np.ndarray | None, seconds: float = 0.0, outcome: str = "") -> None:
        accuracy, examples = (None, 0) if right is None else (float(right.mean()), len(right))
        self.publisher.trials.append(
            Trial(
                name=name,
                task=self.task.name,
                accuracy=accuracy,
                examples=examples,
                scored_on=self.scored_on,
                seconds=seconds,
                outcome=outcome,
            )
        )

    def _finish(self) -> None:
        members, everything = [], replace(self.task, train=self.pool, validation=NO_EXAMPLES)
        for name, candidate in self.kept.items():
            trained = candidate.trained
            if self._will_refit(candidate.member):
                trained = self._train(f"{name}, all rows", candidate.member, everything, None, float("inf"))
            members.append(replace(trained, name=name, logits={0: candidate.logits}))
        card = self.publisher.task_card(0, members, self.held_out)
        if any(self._will_refit(candidate.member) for candidate in self.kept.values()):
            card = card.model_copy(update={"train_examples": len(self.pool)})
        self.session.finish(members, [self._cross_validate(card) if self.cross_validated else card])

    def _cross_validate(self, card: TaskCard) -> TaskCard:
        """Score each fold with blending weights from the other folds, so that no row judges itself."""
        fold_of = np.sort(self.fold_of[self.fold_of >= 0])
        logits = np.concatenate(
            [self._blended(self.kept, fold_of != fold, fold_of == fold) for fold in np.unique(fold_of)]
        )
        return self.publisher.scored(card, np.exp(log_softmax(logits)), self.held_out, "cross-validation")
