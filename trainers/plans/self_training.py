"""Self-training: a model labels new text, and a network learns from it under noise (Xie et al. 2020)."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from trainers.data.dataset import Examples

if TYPE_CHECKING:
    from trainers.training.preparation import Prepared
    from trainers.training.publisher import Trained
    from trainers.training.session import Session


def with_guessed_labels(
    session: "Session", prepared: "Prepared", texts: list[str], teachers: list["Trained"]
) -> "Prepared":
    """`prepared` with `texts` added, as the blend of `teachers` labels them."""
    (lesson,), publisher = prepared.lessons, session.publisher
    tokens = session.preparer.tokens(Examples(texts, np.zeros(len(texts), np.int32)))
    probabilities = publisher.probabilities(publisher.task_card(0, teachers), teachers, tokens)
    doubts = np.zeros(len(lesson.labels)) if lesson.doubts is None else lesson.doubts
    longer = replace(
        lesson,
        train=lesson.train + prepared.encoder.encode(tokens),
        labels=np.concatenate([lesson.labels, probabilities.argmax(1)]),
        doubts=np.concatenate([doubts, 1 - probabilities.max(1)]),
    )
    return replace(prepared, lessons=[longer])
