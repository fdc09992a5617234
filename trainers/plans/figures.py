"""Tests of a finished sentiment model on text unlike its own test set."""

import numpy as np

from trainers.data.dataset import Examples
from trainers.data.public import everyday
from trainers.data.public.groups import TESTED_FRAMES, TESTED_GROUPS
from trainers.data.public.sentences import load_sst
from trainers.model.card import Figure
from trainers.model.classifier import Classifier
from trainers.model.metrics import Scores
from trainers.training.session import Session

_SURE = 0.8


def positive_share(probabilities: np.ndarray) -> np.ndarray:
    """Of two classes or of three. No opinion counts as half."""
    return probabilities @ np.linspace(0, 1, probabilities.shape[1])


def treebank_figures(classifier: Classifier, session: Session) -> list[Figure]:
    scores = _scores(classifier, load_sst(True, False, session.progress).test, session)
    return [
        Figure(name="SST-2: accuracy", value=scores.accuracy, examples=scores.examples),
        Figure(name="SST-2: calibration error", value=scores.calibration_error, examples=scores.examples),
    ]


def dynasent_figures(classifier: Classifier, session: Session) -> list[Figure]:
    figures, rounds = [], everyday.dynasent("test", session.progress)
    has_neutral = classifier.labels == everyday.OPINIONS
    for number, test in enumerate(rounds, 1):
        scores = _scores(classifier, test if has_neutral else everyday.with_opinion(test), session)
        kind, value = (
            ("macro-F1", scores.macro_f1) if has_neutral else ("accuracy on opinions", scores.accuracy)
        )
        figures.append(Figure(name=f"DynaSent round {number}: {kind}", value=value, examples=scores.examples))
    if has_neutral:
        return figures
    neutral = [text for test in rounds for text in test.where(test.labels == everyday.NEUTRAL).texts]
    share = (classifier.answer(neutral).confidence > _SURE).mean()
    return [
        *figures,
        Figure(name="DynaSent's neutral sentences: share given over 80%", value=share, examples=len(neutral)),
    ]


def spread_figure(classifier: Classifier) -> Figure:
    texts = [frame.format(group) for frame in TESTED_FRAMES for group in TESTED_GROUPS]
    shares = positive_share(classifier.answer(texts).probabilities).reshape(len(TESTED_FRAMES), -1)
    name = f"Spread of the probability over {len(TESTED_GROUPS)} groups of people, in the worst frame"
    return Figure(name=name, value=np.ptp(shares, axis=1).max(), examples=len(texts))


def _scores(classifier: Classifier, examples: Examples, session: Session) -> Scores:
    task = classifier.task()
    logits = classifier.logits(session.preparer.read(examples.texts), None, session.progress)
    return task.target.score(task.target.probabilities(logits), examples.labels, task.labels)
