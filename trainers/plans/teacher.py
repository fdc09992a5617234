"""Distillation (Tang et al. 2019): a stronger model labels more text, and a small one learns it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from trainers.data.cache import Arrays, cached
from trainers.data.dataset import Examples
from trainers.data.progress import Progress, part_of
from trainers.model.classifier import Classifier
from trainers.model.folder import data_files, read_card
from trainers.storage import ASSETS
from trainers.training.session import Session

_PIECE = 4000  # texts; each piece is cached, so a stopped run loses little


def shipped_folder(name: str) -> Path:
    return ASSETS / "models" / name


def as_examples(texts: list[str], probabilities: np.ndarray) -> Examples:
    return Examples(texts, probabilities.argmax(1).astype(np.int32), 1 - probabilities.max(1))


def labelled_by_shipped(name: str, texts: list[str], session: Session) -> np.ndarray:
    """Probabilities [texts, classes]."""
    card = read_card(shipped_folder(name))
    teacher = cache(partial(Classifier.load, shipped_folder(name), session.progress))

    def label(piece: list[str], progress: Progress) -> np.ndarray:
        def make() -> Arrays:
            return {"probabilities": _probabilities(teacher(), session, piece, progress)}

        return cached("taught", [*sorted(data_files(card)), card.tasks[0].blend, *piece], make)[
            "probabilities"
        ]

    return _in_pieces(label, texts, f"Labelling texts with {name}", session)


def labelled_by(teacher: Classifier, texts: list[str], session: Session) -> np.ndarray:
    return _in_pieces(
        partial(_probabilities, teacher, session), texts, "Labelling texts with the teacher", session
    )


def _in_pieces(
    label: Callable[[list[str], Progress], np.ndarray], texts: list[str], activity: str, session: Session
) -> np.ndarray:
    return np.concatenate(
        [
            label(
                texts[start : start + _PIECE], part_of(session.progress, activity, start, _PIECE, len(texts))
            )
            for start in range(0, len(texts), _PIECE)
        ]
    )


def _probabilities(teacher: Classifier, session: Session, texts: list[str], progress: Progress) -> np.ndarray:
    """What an encoder makes of public text is cached, and serves every teacher that is built on it."""
    read = replace(session.preparer.read(texts), tokenizer=teacher.tokenizer, memo={})
    return teacher.task().target.probabilities(teacher.logits(read, None, progress))
