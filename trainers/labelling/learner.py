"""Learns along with the person who labels, in short turns: it reads a few more texts, refits, and advises."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from trainers.encoders.centres import unit
from trainers.encoders.store import Reference
from trainers.labelling.choosing import Group, choose, doubts_of, find_groups
from trainers.labelling.head import Head, fit_head
from trainers.labelling.ledger import is_reserved
from trainers.labelling.review import Estimate, Labelled, doubtful_labels, estimate
from trainers.labelling.vectors import READ_CHARACTERS, EncoderReader, NgramReader, TextVectors
from trainers.labelling.work import FORMAT, Work

SHOWN_CLASSES = 6
_FIRST_CHARACTERS, _TURN_CHARACTERS = 40_000, 15_000  # that a turn reads: about 2.5 s and 1 s of a core
_MOST_FITTED = 5000  # labelled texts
_MOST_GUESSED = 10_000  # unlabelled texts in one refit
_SAMPLE = 2000  # texts for groups, for the n-grams' weights, and for the centre of the vectors
_CHOSEN, _GROUPS = 30, 12

Result = TypeVar("Result")
Guesses = list[tuple[str, float]]  # the likeliest classes first


@dataclass(frozen=True)
class Advice:
    """Of one refit. None of it is ever stored."""

    version: int = -1  # of the work
    chosen: list[int] = field(default_factory=list)  # the keys of the texts to ask about, best first
    classes: list[str] = field(default_factory=list)
    shares: dict[str, float] = field(default_factory=dict)  # of the unlabelled texts, by their best guess
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # in order
    ranked: np.ndarray = field(default_factory=lambda: np.zeros(0))  # [keys, SHOWN_CLASSES]
    chances: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def guesses(self, key: int) -> Guesses:
        row = np.searchsorted(self.keys, key)
        if row == len(self.keys) or self.keys[row] != key:
            return []
        return _named(self.classes, self.ranked[row], self.chances[row])


@dataclass(frozen=True)
class Turn:
    advice: Advice | None  # if it is new
    groups: list[Group] | None  # if they were asked for
    unread: int


@dataclass(frozen=True)
class Review:
    version: int = -1
    estimate: Estimate | None = None
    doubtful: dict[int, Guesses] = field(default_factory=dict)


class Learner:
    def __init__(self, folder: Path, encoder: Reference | None) -> None:
        self.work, self._encoder = Work(folder), encoder
        self._head: Head | None = None
        self._classes: list[str] = []
        self._fitted_on = -1, 0  # the work's version, and the number of texts read
        self._names: dict[str, np.ndarray] = {}
        self._sample: list[str] | None = None
        if encoder:
            file = folder / f"vectors-{FORMAT}-{encoder.digest[:12]}-{encoder.pooling}.bin"
            self.vectors = TextVectors(EncoderReader(encoder), file)

    @property
    def has_fitted(self) -> bool:
        return self._fitted_on[0] >= 0

    def turn(self, advised: int, wants_groups: bool) -> Turn:
        """`advised` is the version of the advice that the caller has."""
        self.work.refresh()
        if not self._encoder:
            self._weigh_ngrams()
        is_awaited = advised != self.work.version  # new labels come before more texts
        unread = self._read(
            _FIRST_CHARACTERS if wants_groups else _TURN_CHARACTERS // (4 if is_awaited else 1)
        )
        rng, read = np.random.default_rng(self.work.version), len(self.vectors.keys)
        version, read_before = self._fitted_on
        is_stale = read > 1.25 * read_before or (read > read_before and not unread)
        advice = self._advise(rng) if is_stale or {version, advised} != {self.work.version} else None
        return Turn(advice, self._groups(rng) if wants_groups else None, unread)

    def review(self) -> Review:
        """Of the labels as they stood at the last turn."""
        if not self._head or not len((labelled := self._labelled()).keys):
            return Review(self.work.version)
        found = estimate(labelled, self._unit(self.vectors.keys[:_SAMPLE]))
        doubtful = {key: self._ranked(own) for key, own in doubtful_labels(labelled).items()}
        return Review(self.work.version, found, doubtful)

    def guess(self, texts: list[str]) -> list[Guesses]:
        """For texts from outside the table, by the last turn's head."""
        if not self._head:
            return [[] for _ in texts]
        vectors = unit(self.vectors.reader.read(texts) - self._centre)
        return list(map(self._ranked, self._head.probabilities(vectors)))

    def _weigh_ngrams(self) -> None:
        """Afresh when the sample changes. In a small table it takes in typed examples and class names."""
        ledger = self.work.ledger
        typed = [key for key, label in ledger.labels.items() if label.source == "typed"]
        texts = self.work.texts([*self.work.keys[:_SAMPLE], *typed][:_SAMPLE]).values()
        sample = [*texts, *map(_in_words, ledger.classes)][:_SAMPLE]
        if sample != self._sample:
            self.vectors, self._sample, self._names = TextVectors(NgramReader(sample)), sample, {}

    def _fitted_keys(self) -> np.ndarray:
        """In the order of labelling, with files' rows first and shuffled. Past the limit, those give way."""
        labels = self.work.ledger.labels
        filed = sorted(key for key, label in labels.items() if label.file and label.classes)
        given = [key for key, label in labels.items() if not label.file][-_MOST_FITTED:]
        return np.array(filed[: _MOST_FITTED - len(given)] + given, np.int64)

    def _read(self, characters: int) -> int:
        """The newest labelled texts first, then the others, as shuffled. Returns the number left."""
        others = self.work.keys[: self.vectors.reader.most_texts]
        fitted = self._fitted_keys()[::-1]
        wanted = np.concatenate([fitted[:300], self.work.unlabelled()[:600], fitted[300:], others])
        wanted = wanted[~self.vectors.has(wanted)]
        wanted = wanted[np.sort(np.unique(wanted, return_index=True)[1])]
        texts = self.work.texts(wanted[:1000])
        # N-grams take next to no time.
        costs = [min(len(text), READ_CHARACTERS) + 10 if self._encoder else 0 for text in texts.values()]
        count = int(np.searchsorted(np.cumsum(costs), characters, "right"))
        if count:
            self.vectors.add(dict(list(texts.items())[:count]))
        return len(wanted) - count

    def _advise(self, rng: np.random.Generator) -> Advice:
        version, self._classes = self.work.version, self.work.ledger.classes
        self._fitted_on, self._head = (version, len(self.vectors.keys)), None
        if new := [name for name in self._classes if name not in self._names]:
            self._names |= zip(new, self.vectors.reader.read(list(map(_in_words, new))), strict=True)
        seen = [*self.vectors.of(self.vectors.keys[:_SAMPLE]), *(self._names[name] for name in self._classes)]
        self._centre = np.mean(seen, axis=0) if seen else np.zeros(self.vectors.reader.width, np.float32)
        labelled, keys = self._labelled(), self._unlabelled()
        if len(keys) > _MOST_GUESSED:  # the first hold the next random draws
            others = rng.choice(keys[_SAMPLE:], _MOST_GUESSED - _SAMPLE, replace=False)
            keys = np.concatenate([keys[:_SAMPLE], np.sort(others)])
        if len(self._classes) > 1:
            self._head = fit_head(labelled.vectors, labelled.labels, labelled.names)
        vectors, doubts = self._unit(keys), np.ones(len(keys), np.float32)
        advice = Advice(version)
        if self._head and len(keys):
            probabilities = self._head.probabilities(vectors)
            ranked = _likeliest(probabilities)
            # Picks must not hang on held-out texts. They would avoid the texts like those, which would then
            # score too low.
            is_blind = not labelled.held_out.any()
            doubts = doubts_of(
                probabilities if is_blind else labelled.probabilities(~labelled.held_out, vectors)
            )
            shares = np.bincount(ranked[:, 0], minlength=len(self._classes)) / len(keys)
            by_name = dict(zip(self._classes, shares.tolist(), strict=True))
            chances = np.take_along_axis(probabilities, ranked, 1)
            advice = Advice(version, [], self._classes, by_name, keys, ranked.astype(np.int16), chances)
        free = ~is_reserved(keys)
        advice.chosen.extend(
            keys[free][choose(vectors[free], doubts[free], self._known(), _CHOSEN, rng)].tolist()
        )
        return advice

    def _groups(self, rng: np.random.Generator) -> list[Group]:
        keys = self._unlabelled()
        keys = keys[~is_reserved(keys)][:_SAMPLE]
        count = min(_GROUPS, max(len(keys) // 8, 2))
        return (
            find_groups(self.work.texts(keys), self._unit(keys), self._known(), count, rng)
            if len(keys)
            else []
        )

    def _unlabelled(self) -> np.ndarray:
        keys = self.work.unlabelled()
        return keys[self.vectors.has(keys) & ~np.isin(keys, list(self.work.ledger.skipped))]

    def _known(self) -> np.ndarray:
        """The vectors of texts that need no asking about. One that was skipped speaks for those like it."""
        ledger = self.work.ledger
        trained_on = [key for key in self._fitted_keys().tolist() if not ledger.labels[key].held_out]
        keys = np.array([*trained_on, *list(ledger.skipped)[:_SAMPLE]], np.int64)
        return self._unit(keys[self.vectors.has(keys)])

    def _labelled(self) -> Labelled:
        keys = self._fitted_keys()
        keys, numbers = keys[self.vectors.has(keys)], {name: n for n, name in enumerate(self._classes)}
        labels = [self.work.ledger.labels[key] for key in keys.tolist()]
        names = np.array([self._names[name] for name in self._classes], np.float32)
        return Labelled(
            keys,
            self._unit(keys),
            [[numbers[name] for name in label.classes] for label in labels],
            np.array([label.held_out for label in labels], bool),
            unit(names.reshape(-1, len(self._centre)) - self._centre),
        )

    def _unit(self, keys: np.ndarray) -> np.ndarray:
        return unit(self.vectors.of(keys) - self._centre)

    def _ranked(self, probabilities: np.ndarray) -> Guesses:
        ranked = _likeliest(probabilities)
        return _named(self._classes, ranked, probabilities[ranked])


def _in_words(name: str) -> str:
    return name.replace("_", " ")


def _likeliest(probabilities: np.ndarray) -> np.ndarray:
    return np.argsort(-probabilities, axis=-1)[..., :SHOWN_CLASSES]


def _named(classes: list[str], ranked: np.ndarray, chances: np.ndarray) -> Guesses:
    return [(classes[number], chance) for number, chance in zip(ranked, chances.tolist(), strict=True)]


_kept, _one_at_a_time = lru_cache(maxsize=6)(Learner), Lock()


def with_learner(
    folder: Path, encoder: Reference | None, method: Callable[..., Result], *arguments: Any
) -> Result:
    """`method(learner, ...)` on a work's learner. This process keeps the last few."""
    with _one_at_a_time:
        learner = _kept(folder, encoder)
        if method is not Learner.turn and not learner.has_fitted:  # it has been let go since its last turn
            learner.turn(-1, wants_groups=False)
        return method(learner, *arguments)
