"""The search with a pretrained encoder among its candidates, sized to the table and the time."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

import numpy as np

from trainers.data.dataset import NO_EXAMPLES, Examples
from trainers.encoders.hub import Unreachable
from trainers.encoders.options import EncoderOptions
from trainers.encoders.store import ENGLISH, KNOWN, PARAPHRASE, locate, resolve
from trainers.model.card import TAUGHT
from trainers.nets.bert_checkpoint import Checkpoint, Config
from trainers.plans.pretrained import MANY_CLASSES, TOKENS_A_SECOND, encoder_members
from trainers.plans.search import NO_TIME, NOTHING_TO_GAIN, NotTried, Search
from trainers.processes import usable_cores
from trainers.training.drafts import Draft, Trained
from trainers.training.options import Member
from trainers.training.session import Session

Found = TypeVar("Found")

READING_SHARE = 0.6  # of the budget
CROPS = (2048, 512, 256, 128, 64)  # subwords of a text
FEWEST_IN_SAMPLE = 500  # rows
_PROBE_TOKENS = 1500
SELF_TRAINED = "self-trained encoder"
_MOST_UNLABELLED, _GUESSED_SHARE = 5000, 0.6


class EncoderSearch(Search):
    def __init__(
        self, session: Session, budget: float, name: str, tune_epochs: int, is_automatic: bool
    ) -> None:
        super().__init__(session, budget)
        self.name, self.tune_epochs = name, tune_epochs
        self.has_second = is_automatic and name == ENGLISH and len(self.task.labels) >= MANY_CLASSES
        self.reading_seconds, self.unlabelled = 0.0, NO_EXAMPLES
        self.closing = ExitStack()
        self.rate = float(TOKENS_A_SECOND)
        self.limits: dict[str, int] = {}
        self.remarks: tuple[str, ...] = ()

    def run(self, members: dict[str, Member]) -> Draft:
        """The first of `members` goes first, so that there is soon a model."""
        self.is_needed = not members
        try:  # a known encoder is not fetched until it is seen to fit
            self.reference = (
                KNOWN[self.name].reference
                if self.name in KNOWN
                else self._fetched(resolve, self.name, self.name)
            )
        except NotTried:
            return replace(super().run(members), remarks=self.remarks)
        ours = self._members(len(self.pool))
        entries = [*list(members.items())[:1], *ours.items(), *list(members.items())[1:]]
        in_turn = dict(sorted(entries, key=lambda entry: not entry[1].network.is_linear))
        with self.closing:
            return replace(super().run(in_turn), remarks=self.remarks)

    def _members(self, rows: int) -> dict[str, Member]:
        limits = self.limits | {"with_centres": bool(self.session.configuration.unfamiliar_share)}
        members = encoder_members(self.reference, rows, self.task, self.tune_epochs, **limits)
        if self.has_second:
            second = encoder_members(KNOWN[PARAPHRASE].reference, rows, self.task, 0, **limits)
            members["second encoder"] = second["encoder"]
        if self.session.dataset.unlabelled and not self.task.has_several_labels:
            teacher = "second encoder" if self.has_second else "encoder"
            members[SELF_TRAINED] = members[teacher].but(starts_from=teacher)
        return members

    def _train(
        self, stage: str, member: Member, fold: int, alongside: list[Trained] | None, most_seconds: float
    ) -> Trained:
        if not (member.starts_from and member.network.is_linear):
            return super()._train(stage, member, fold, alongside, most_seconds)
        split = self.splits[fold]
        guessed = self._guessed(self.folds[member.starts_from][fold], split.train)
        prepared = self.session.prepare(member, {0: replace(split, train=split.train + guessed)})
        remark = f"{TAUGHT} unlabelled rows of the table, which it labelled itself."
        return self.session.train(
            stage, member, replace(prepared, remarks=(remark,)), alongside, most_seconds
        )

    def _guessed(self, teacher: Trained, labelled: Examples) -> Examples:
        """Self-training: each class takes its share of the unlabelled rows, the surest first."""
        alone = self.session.blend([replace(teacher, validation={0: NO_EXAMPLES})])  # its fold has no say
        logits = self.session.classifier(alone).logits(self.session.preparer.texts(self.unlabelled))
        labels, confidence = self.session.target.decide(self.session.target.probabilities(logits))
        shares = np.bincount(labelled.labels, minlength=logits.shape[1]) / len(labelled)
        order = np.lexsort((-confidence, labels))
        rank = np.empty(len(order), int)
        rank[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
        guessed = Examples(self.unlabelled.texts, labels.astype(np.int32))
        return guessed.where(rank < _GUESSED_SHARE * len(guessed) * shares[labels])

    def _is_solved(self, member: Member) -> bool:
        """A few rows, all right, say little of new texts. There the encoder is worth a try."""
        is_head = isinstance(member.network, EncoderOptions) and member.network.is_linear
        return super()._is_solved(member) and not (is_head and len(self.held_out) * (1 - NOTHING_TO_GAIN) < 1)

    def _size(self, name: str, member: Member, is_last: bool) -> tuple[Member, float]:
        if not isinstance(member.network, EncoderOptions):
            if not member.network.is_linear:  # so that it trains as it would with no encoder
                self.closing.close()
            return super()._size(name, member, is_last)
        if name == "encoder":
            self._plan_reading(member.network)
        elif "encoder" not in self.folds:
            raise NotTried("the encoder was not")
        elif name == "second encoder":  # it has half the layers
            if self.reading_seconds / 2 > min(self._planned_left, self._seconds_left(name)):
                raise NotTried(NO_TIME)
            self._fetched(locate, member.network.encoder, PARAPHRASE)
            self.planned += self.reading_seconds / 2
        elif name == SELF_TRAINED:
            self._plan_unlabelled(member)
        rows = self.limits["max_rows"] or len(self.splits[0].train)
        member = self._members(rows)[name]
        if member.network.is_linear:
            return member, 0.3 + 1e-6 * rows * len(self.task.labels)
        # A step of the top quarter, forwards and backwards, costs about as much as reading with all of it.
        per_epoch = 0.9 * self._tokens(self.limits["max_subwords"]).mean() * rows / self.rate
        allowed = min(self._planned_left, 3 + 0.05 * len(self.pool)) / self._fits(member)
        epochs = min(self.tune_epochs, int(allowed / per_epoch))
        if epochs < min(self.tune_epochs, 1 if rows > 3000 else 2):
            raise NotTried(NO_TIME)
        return member.trained_with(epochs=epochs), epochs * per_epoch

    def _plan_unlabelled(self, member: Member) -> None:
        """Draw as many unlabelled rows as there is time to read."""
        if member.starts_from not in self.folds or self.limits["max_rows"]:
            raise NotTried(NO_TIME)
        texts, per_row = (
            self.session.dataset.unlabelled,
            self._tokens(self.limits["max_subwords"]).mean() / self.rate,
        )
        seconds = min(self._planned_left, self._seconds_left(SELF_TRAINED), READING_SHARE * self.budget / 3)
        count = min(int(seconds / per_row), len(texts), _MOST_UNLABELLED)
        if count < min(len(texts), len(self.pool) // 2) or count < 1:
            raise NotTried(NO_TIME)
        drawn = np.random.default_rng(self.session.configuration.seed).permutation(len(texts))[:count]
        self.unlabelled = Examples.of((texts[row], 0) for row in drawn)
        self.planned += count * per_row

    def _plan_reading(self, options: EncoderOptions) -> None:
        """Choose how much of each text, and how many rows, the encoder has time to read."""
        self._choose_limits(self._planned_left)
        config = Checkpoint.in_folder(self._fetched(locate, self.reference, self.name)).config
        self.closing.enter_context(self.session.second_core())
        self.rate = TOKENS_A_SECOND * _speed_of(config)
        if (seconds := self._choose_limits(self._planned_left)) > self.budget / 8:
            self.rate = min(
                self.rate, self.session.decide("the encoder's speed", lambda: self._probe(options))
            )
            seconds = self._choose_limits(min(self._planned_left, self._seconds_left("reading")))
        self.planned, self.reading_seconds = self.planned + seconds, seconds
        self._can_read_all = not self.limits["max_rows"]

    def _choose_limits(self, left: float) -> float:
        """Returns the seconds of reading. A test table of the user's has no say in the model."""
        affordable, train = self.rate * min(left, READING_SHARE * self.budget), len(self.splits[0].train)
        rows = len(self.pool) + (0 if self.task.given_test or self.cross_validated else len(self.task.test))
        for crop in CROPS:
            per_row = self._tokens(crop).mean()
            sample = int(affordable / per_row) - (rows - train)
            can_sample = (
                crop <= 256
                and len(self.splits) == 1
                and sample >= max(FEWEST_IN_SAMPLE, 5 * len(self.task.labels))
            )
            if sample >= train or can_sample or (self.is_needed and crop == CROPS[-1]):
                sample = max(sample, FEWEST_IN_SAMPLE) if len(self.splits) == 1 else train
                self.limits = {"max_subwords": crop, "max_rows": sample if sample < train else 0}
                return per_row * (rows - train + min(sample, train)) / self.rate
        raise NotTried(NO_TIME)

    def _tokens(self, crop: int) -> np.ndarray:
        """About how many subwords each training text has, with its special ones."""
        return np.minimum(1.1 * self.workload.lengths, crop) + 4

    def _probe(self, options: EncoderOptions) -> float:
        """Tokens a second on this machine, generously, so that one as fast as ours plans as ours does."""
        features = options.features()
        windows = [features.windows(text[:600]) for text in self.pool.texts[:300]]
        windows = windows[
            : 1 + np.searchsorted(np.cumsum([len(text.ids) for text in windows]), _PROBE_TOKENS)
        ]
        features.encoder.read(windows[:1], [])  # loads the layers
        started = time.monotonic()
        features.encoder.read(windows, [])
        return (
            1.3
            * min(usable_cores(), 2)
            * sum(len(text.ids) for text in windows)
            / (time.monotonic() - started)
        )

    def _fetched(self, fetch: Callable[..., Found], what: object, name: str) -> Found:
        """Downloading is not held against the budget. Without a network, the search goes on."""
        started = time.monotonic()
        try:
            return fetch(what, self.session.progress)
        except Unreachable as error:
            if self.is_needed and not self.kept:
                raise
            size = f" It is a download of {KNOWN[name].megabytes} MB." if name in KNOWN else ""
            self.remarks = (f"It went on without an encoder that would have helped. {error}{size}",)
            raise NotTried("it could not be downloaded") from None
        finally:
            self.started += time.monotonic() - started


def _speed_of(config: Config) -> float:
    """Beside 12 layers of 384."""
    return 12 * 384**2 / (config.layers * config.size**2)
