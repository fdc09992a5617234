"""Self-training: a model labels new text, and a network learns from it under noise (Xie et al. 2020)."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from trainers.data.dataset import Examples

if TYPE_CHECKING:
    from trainers.engine.preparation import Prepared
    from trainers.engine.publisher import Trained
    from trainers.engine.session import Session


def with_guessed_labels(session: "Session", prepared: "Prepared", teachers: list["Trained"]) -> "Prepared":
    """`prepared` with the data set's unlabelled texts added, as the blend of `teachers` labels them."""
    (task,), (lesson,) = session.dataset.tasks, prepared.lessons
    assert session.dataset.corpus
    labelled = {*task.train.texts, *task.validation.texts}
    texts = [text for text in session.dataset.corpus() if text not in labelled]
    tokens = session.preparer.tokens(Examples(texts, np.zeros(len(texts), np.int32)))
    probabilities = session.publisher.probabilities(
        session.publisher.task_card(0, teachers), teachers, tokens
    )
    everything = task.train + Examples(texts, probabilities.argmax(1), 1 - probabilities.max(1))
    train = lesson.train + prepared.encoder.encode(tokens)
    return replace(
        prepared, lessons=[replace(lesson, train=train, labels=everything.labels, doubts=everything.doubts)]
    )
