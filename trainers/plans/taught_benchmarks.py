"""Teachers for the networks of the papers, which learn from a few thousand sentences."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field

from trainers.data.dataset import Examples
from trainers.data.public.download import find
from trainers.data.public.everyday import sample
from trainers.data.public.imdb import short_sentences, unlabelled_reviews
from trainers.data.public.sources import IMDB, Source
from trainers.encoders.store import ENGLISH, resolve
from trainers.model.card import TAUGHT
from trainers.model.classifier import Classifier
from trainers.plans.pretrained import EncoderRecipe, encoder_members
from trainers.plans.reviews import NGRAMS
from trainers.plans.teacher import as_examples, labelled_by
from trainers.training.drafts import Draft
from trainers.training.session import Session

_TEACHER_ROWS, _JUDGED_ROWS, _SENTENCE_WORDS = 6000, 500, 8
_SENTENCES_A_REVIEW = 4  # taught sentences for each taught review


class TaughtRecipe(EncoderRecipe):
    taught_sentences: int = Field(
        0,
        ge=0,
        le=100_000,
        description="Also train on this many of IMDB's sentences, as a teacher labels them.",
    )

    def downloads(self) -> dict[Source, bool]:
        return super().downloads() | ({IMDB: bool(find(IMDB))} if self.taught_sentences else {})

    def possible_encoders(self) -> list[str]:
        return sorted({*super().possible_encoders(), *([ENGLISH] if self.taught_sentences else [])})

    def expected_seconds(self, original: Self) -> float:
        return super().expected_seconds(original) + 0.01 * (self.taught_sentences - original.taught_sentences)

    def train(self, session: Session) -> Draft:
        if self.taught_sentences:
            reviews = unlabelled_reviews(session.progress)
            sentences = short_sentences(reviews)[: self.taught_sentences]
            reviews = reviews[: self.taught_sentences // _SENTENCES_A_REVIEW]
            tasks = session.dataset.tasks
            session.learn_also(
                [
                    _taught_reviews(session, number, reviews)
                    if task.name == "IMDB"
                    else _taught(session, number, sentences)
                    for number, task in enumerate(tasks)
                ]
            )
            session.preparer.forget()
        return super().train(session)


def _taught_reviews(session: Session, number: int, reviews: list[str]) -> tuple[Examples, str]:
    """On whole reviews n-grams are ahead of a small LSTM, and hundreds of times as quick as an encoder."""
    task = session.dataset.tasks[number]
    counted = session.train(f"teacher of {task.name}", NGRAMS, session.prepare(NGRAMS, {number: task}))
    examples = as_examples(
        reviews, labelled_by(session.classifier(session.blend([counted])), reviews, session)
    )
    return examples, f"{TAUGHT} {len(reviews):,} reviews, model-labelled by an n-gram model."


def _taught(session: Session, number: int, sentences: list[str]) -> tuple[Examples, str]:
    examples = as_examples(sentences, labelled_by(_teacher(session, number), sentences, session))
    name = session.dataset.tasks[number].name
    return (
        examples,
        f"{TAUGHT} {len(sentences):,} sentences, model-labelled for {name} by heads on {ENGLISH}.",
    )


def _teacher(session: Session, number: int) -> Classifier:
    """Heads on the frozen encoder, from the task's longer training texts."""
    task, reference = session.dataset.tasks[number], resolve(ENGLISH, session.progress)
    is_long = np.array([len(text.split()) >= _SENTENCE_WORDS for text in task.train.texts])
    train = sample(task.train.where(is_long) if is_long.any() else task.train, _TEACHER_ROWS)
    split = {number: replace(task, train=train, validation=sample(task.validation, _JUDGED_ROWS))}
    heads = [
        session.train(f"teacher of {task.name}, {name}", member, session.prepare(member, split))
        for name, member in encoder_members(reference, len(train), task, 0).items()
    ]
    return session.classifier(session.blend(heads))
