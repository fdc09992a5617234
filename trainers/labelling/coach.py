"""Gives each desk that is in use its turns with a learner, in a process that yields to predictions."""

import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from threading import Condition, Thread
from typing import Any

from trainers.encoders.language import encoder_for
from trainers.encoders.store import ENGLISH, KNOWN, MULTILINGUAL, PARAPHRASE, Reference, find, resolve
from trainers.errors import UserError
from trainers.labelling.desk import Desk
from trainers.labelling.learner import Advice, Guesses, Learner, Result, Review, with_learner
from trainers.labelling.work import Work
from trainers.runs.model_host import ModelHost

_MOST_DESKS, _MOST_TEXTS = 64, 1_000_000  # that are kept open
_ATTENTION_SECONDS = 60  # after a desk was last used; reading a large table then pauses
_RETRY_SECONDS, _IDLE_SECONDS = 20, 600
_FEW_TEXTS = 50  # too few to tell a language by


def suitable_encoder(texts: Sequence[str], allowed: Sequence[str]) -> str:
    """The best for these texts of those `allowed`, or "none"."""
    if len(texts) < _FEW_TEXTS:
        letters = [letter for text in texts for letter in text[:500] if letter.isalpha()]
        is_english = sum(map(str.isascii, letters)) >= 0.98 * len(letters)
    else:
        is_english = encoder_for(texts) == ENGLISH
    best = [PARAPHRASE, ENGLISH, MULTILINGUAL] if is_english else [MULTILINGUAL]
    return next(
        (name for name in [*best, *(n for n in allowed if n not in KNOWN)] if name in allowed), "none"
    )


def download_size(name: str) -> int:
    """In MB, of a known encoder that is not on this machine; otherwise 0."""
    return KNOWN[name].megabytes if name in KNOWN and not find(KNOWN[name].reference) else 0


@dataclass(eq=False)
class Pupil:
    """A desk, and how its learning stands."""

    desk: Desk
    allowed: Sequence[str]  # encoders
    used: float = -inf
    encoder: str = ""  # that it reads with, or will once it is here
    chosen_for: object = None  # what `encoder` was chosen by
    fetched: Future[Reference | None] = field(default_factory=Future)
    activity: str = ""  # of a download
    trouble: str = ""
    retry_at: float = 0.0
    reviewed: tuple[int, int] = (0, 0)  # the numbers of labels and of unread texts at the last review

    @property
    def is_behind(self) -> bool:
        desk = self.desk
        versions = {desk.advice.version, desk.review.version}
        return versions != {desk.work.version} or desk.groups is None or desk.unread > 0


class Coach:
    def __init__(self) -> None:
        self._pupils: dict[Path, Pupil] = {}  # the next to have a turn first
        self._changed = Condition()
        self._host = ModelHost(background=True)
        self._downloads = ThreadPoolExecutor(16, "encoder download")
        Thread(target=self._serve, name="coach", daemon=True).start()

    def warm_up(self) -> None:
        """MindSpore takes seconds to start, which can pass while a table is looked over."""
        self._host.start()

    def pupil(self, folder: Path, allowed: Sequence[str]) -> Pupil:
        """Up to date with the work's log. It gets no turns until it is attended to."""
        found = self._pupils.get(folder) or Pupil(Desk(Work(folder)), allowed)
        found.desk.work.refresh()
        with self._changed:
            found, texts = self._pupils.setdefault(folder, found), 0
            others = [other for other in self._pupils.values() if other is not found]
            for number, other in enumerate(sorted(others, key=lambda other: -other.used)):
                if (texts := texts + len(other.desk.work.keys)) > _MOST_TEXTS or number >= _MOST_DESKS:
                    del self._pupils[other.desk.work.folder]
            return found

    def attend(self, pupil: Pupil) -> None:
        with pupil.desk.work.lock:
            self._choose_encoder(pupil)
        pupil.used = time.monotonic()
        self._wake()

    def forget(self, folder: Path) -> None:
        with self._changed:
            self._pupils.pop(folder, None)

    def guess(self, pupil: Pupil, text: str) -> Guesses:
        return pupil.desk.present(self._ask(pupil, Learner.guess, [text])[0])

    def _choose_encoder(self, pupil: Pupil) -> None:
        work = pupil.desk.work
        wanted, keys = work.ledger.encoder, [*work.keys[:200], *list(work.ledger.labels)[:_FEW_TEXTS]]
        if pupil.chosen_for == (grounds := (wanted, min(len(keys), _FEW_TEXTS))):
            return
        if wanted not in ("none", *pupil.allowed):
            wanted = suitable_encoder([*work.texts(keys).values(), *work.ledger.classes], pupil.allowed)
        pupil.chosen_for = grounds
        if wanted != pupil.encoder:
            pupil.encoder, pupil.trouble, pupil.retry_at = wanted, "", 0.0
            pupil.fetched = self._downloads.submit(_fetch, pupil, wanted)
            pupil.fetched.add_done_callback(lambda _: self._wake())
            pupil.desk.advice, pupil.desk.review, pupil.desk.groups = Advice(), Review(), None

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def _next(self) -> Pupil | None:
        now = time.monotonic()
        for folder, pupil in self._pupils.items():
            is_ready = pupil.fetched.done() and pupil.retry_at <= now < pupil.used + _ATTENTION_SECONDS
            if is_ready and pupil.is_behind:
                self._pupils[folder] = self._pupils.pop(folder)  # to the back
                return pupil
        return None

    def _serve(self) -> None:
        while True:
            with self._changed:
                pupil = self._changed.wait_for(self._next, _IDLE_SECONDS)
            if pupil is None:
                self._host.rest()
                continue
            try:
                self._give_turn(pupil)
            except Exception as error:  # labelling goes on, with random draws and no guesses
                if not isinstance(error, UserError):
                    traceback.print_exc()
                pupil.trouble = (
                    str(error) if isinstance(error, UserError) else "The model could not be fitted."
                )
                pupil.retry_at = time.monotonic() + _RETRY_SECONDS

    def _give_turn(self, pupil: Pupil) -> None:
        desk, fetched = pupil.desk, pupil.fetched
        turn = self._ask(pupil, Learner.turn, desk.advice.version, desk.groups is None)
        if pupil.fetched is not fetched:  # another encoder was chosen meanwhile
            return
        desk.take(turn)
        if pupil.retry_at:
            pupil.trouble, pupil.retry_at = "", 0.0
        # A review takes a dozen fits, so it waits for a pause, or for a tenth more labels.
        labels, (labels_before, unread_before) = len(desk.work.ledger.labels), pupil.reviewed
        is_paused = desk.advice.version == desk.work.version
        is_new = desk.review.version != desk.advice.version or (unread_before and not desk.unread)
        if is_new and (is_paused or labels >= 1.1 * labels_before):
            desk.review, pupil.reviewed = self._ask(pupil, Learner.review), (labels, desk.unread)

    def _ask(self, pupil: Pupil, method: Callable[..., Result], *arguments: Any) -> Result:
        if not (fetched := pupil.fetched).done():  # no desk waits for another's download
            raise UserError("The encoder is on its way.")
        return self._host.call(with_learner, pupil.desk.work.folder, fetched.result(), method, *arguments)


def _fetch(pupil: Pupil, name: str) -> Reference | None:
    def report(activity: str, done: float, total: float) -> None:
        pupil.activity = f"{activity}: {done / total:.0%}" if total else activity

    try:
        return None if name == "none" else resolve(name, report)
    except (UserError, OSError):
        pupil.trouble = f"The encoder {name} could not be fetched, so the guesses come from n-grams."
        return None
    finally:
        pupil.activity = ""
