"""Training on IMDB, with what else teaches sentiment: phrases, a teacher and unlabelled reviews."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field

from trainers.data.dataset import NO_EXAMPLES, Dataset, Examples
from trainers.data.progress import Progress
from trainers.data.public import everyday
from trainers.data.public.benchmarks import Benchmark, load_benchmarks
from trainers.data.public.composed import composed
from trainers.data.public.download import find
from trainers.data.public.imdb import load_corpus, short_sentences, unlabelled_reviews
from trainers.data.public.sentences import load_sst
from trainers.data.public.sources import BANKING, IMDB, SST, Source
from trainers.encoders.store import ENGLISH
from trainers.errors import UserError
from trainers.model.card import TAUGHT, Figure
from trainers.nets.options import NgramOptions
from trainers.plans.everyday_text import WIDE, learn_everyday_text, taught_opinions
from trainers.plans.figures import dynasent_figures, spread_figure, treebank_figures
from trainers.plans.pretrained import EncoderRecipe
from trainers.training.drafts import Draft
from trainers.training.options import Member, Training
from trainers.training.preparation import Prepared
from trainers.training.session import Session

NGRAMS = Member(
    network=NgramOptions(word_order=3, weighting="naive-bayes", min_count=4),
    training=Training(
        schedule="linear",
        soft_labels=True,
        epochs=3,
        learning_rate=0.02,
        epsilon=1e-6,
        keep="last",
        batch_size=256,
    ),
)


class ReviewRecipe(EncoderRecipe):
    tokens: float = 15e6
    validation_percent: int = Field(
        10, ge=1, le=50, description="Share of the films held out for validation."
    )
    short_texts: bool = Field(False, description="Also train on the Treebank's labelled phrases.")
    composed_phrases: int = Field(
        0, ge=0, le=200_000, description="With short_texts, add this many made-up negations and contrasts."
    )
    taught_sentences: int = Field(
        0,
        ge=0,
        le=200_000,
        description="Also train on this many review sentences that sentiment-wide labels.",
    )
    everyday_text: bool = Field(
        False,
        description="Also train on everyday and neutral text, emoji and typos, blind to whom it is about.",
    )
    self_training: int = Field(
        0, ge=0, le=100, description="Further epochs with unlabelled reviews, as the model labels them."
    )

    def sources(self) -> list[Source]:
        return [IMDB, SST] if self.short_texts else [IMDB]

    def downloads(self) -> dict[Source, bool]:
        more = [*everyday.SOURCES, BANKING] if self.everyday_text and not self.data_file else []
        return super().downloads() | {source: bool(find(source)) for source in more}

    def possible_encoders(self) -> list[str]:
        is_taught = (self.taught_sentences or self.everyday_text) and not self.data_file
        return sorted({*super().possible_encoders(), *([ENGLISH] if is_taught else [])})

    def expected_seconds(self, original: Self) -> float:
        more = 0.01 * (self.taught_sentences - original.taught_sentences)
        return super().expected_seconds(original) + more + 500 * (self.self_training - original.self_training)

    def load_own(self, progress: Progress) -> Dataset:
        names: list[Benchmark] = ["imdb", "sst2"] if self.short_texts else ["imdb"]
        dataset = load_benchmarks(
            names, progress, phrases=True, imdb_text=True, validation_percent=self.validation_percent
        )
        reviews, *others = dataset.tasks
        for phrases in others:  # one head for both; the test set stays IMDB's
            train, validation = reviews.train + phrases.train, reviews.validation + phrases.validation
            reviews = replace(reviews, train=train, validation=validation)
        return replace(dataset, tasks=[reviews])

    def figures(self, session: Session, draft: Draft) -> list[Figure]:
        if not self.everyday_text:
            return []
        classifier = session.classifier(draft)
        return [
            *treebank_figures(classifier, session),
            *dynasent_figures(classifier, session),
            spread_figure(classifier),
        ]

    def plan(self, session: Session) -> Draft:
        has_more = self.composed_phrases or self.taught_sentences or self.everyday_text or self.self_training
        if self.data_file or not has_more:
            return super().plan(session)
        (name, main), *_ = self.members.items()
        if main.network.is_linear:
            raise UserError(
                "composed_phrases, taught_sentences, everyday_text and self_training "
                "need a BiLSTM or a TextCNN."
            )
        only_for_network = learn_everyday_text(session) if self.everyday_text else NO_EXAMPLES
        trained = self.train_members(session, main=False)
        prepared = self._with_short_texts(session, main, only_for_network)
        network = session.train(name, main, prepared, alongside=trained)
        if self.self_training:
            prepared = _with_guessed_labels(session, prepared, session.blend([*trained, network]))
            further = main.trained_with(epochs=self.self_training)
            network = session.train(
                f"self-trained {name}", further, replace(prepared, start=network.weights), trained
            )
        return session.blend([*trained, network])

    def _with_short_texts(self, session: Session, member: Member, more: Examples) -> Prepared:
        (task,), reviews, remarks = session.dataset.tasks, _reviews(session), []
        train = task.train + more
        if self.composed_phrases and self.short_texts:
            train += composed(load_sst(True, True, session.progress).train, reviews, self.composed_phrases)
            remarks.append(f"{TAUGHT} {self.composed_phrases:,} phrases composed by rule.")
        if self.taught_sentences:
            sentences = short_sentences(unlabelled_reviews(session.progress))[: self.taught_sentences]
            train += taught_opinions(sentences, session)
            remarks.append(f"{TAUGHT} {len(sentences):,} sentences of reviews, model-labelled by {WIDE}.")
        del reviews
        return replace(session.prepare(member, {0: replace(task, train=train)}), remarks=tuple(remarks))


def _with_guessed_labels(session: Session, prepared: Prepared, teacher: Draft) -> Prepared:
    """Self-training (Xie et al. 2020): the unlabelled reviews are added, as the model so far labels them."""
    (task,), labelled = prepared.tasks, set(session.dataset.tasks[0].train.texts)
    texts = session.preparer.read([text for text in _reviews(session) if text not in labelled])
    logits = session.classifier(teacher).logits(texts, None, session.progress)
    labels, confidence = task.target.decide(task.target.probabilities(logits))
    doubts = np.zeros(len(task.labels)) if task.doubts is None else task.doubts
    longer = replace(
        task,
        train=task.train + prepared.features.encode(texts),
        labels=np.concatenate([task.labels, labels]),
        doubts=np.concatenate([doubts, 1 - confidence]),
    )
    remark = f"{TAUGHT} {len(texts):,} reviews that it labelled itself."
    return replace(prepared, tasks=[longer], remarks=(*prepared.remarks, remark))


def _reviews(session: Session) -> list[str]:
    """All but the validation and test reviews. They take 100 MB, so they are read when needed."""
    validation = set(session.dataset.tasks[0].validation.texts)
    return [text for text in load_corpus(session.progress) if text not in validation]
