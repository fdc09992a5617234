"""Negative, neutral or positive, in any everyday text: an encoder's top, trained on many kinds of it."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.progress import Progress
from trainers.data.public import everyday
from trainers.data.public.everyday import OPINIONS, sample
from trainers.data.public.groups import about_groups, group_aliases
from trainers.data.public.informal import emoji_aliases, with_faces
from trainers.data.public.sentences import load_sst
from trainers.data.public.sources import SST, Source
from trainers.model.card import Figure
from trainers.plans.figures import dynasent_figures, spread_figure
from trainers.plans.pretrained import EncoderRecipe
from trainers.training.drafts import Draft
from trainers.training.session import Session

_OPINION_OF_GRADE = np.array([0, 0, 1, 2, 2], np.int32)
_SENTENCE_WORDS = 8  # a Treebank phrase this long is much like a sentence


class WideRecipe(EncoderRecipe):
    tokens: float = 550_000
    other_languages: bool = Field(False, description="Also train on a few texts in 14 other languages.")

    def sources(self) -> list[Source]:
        return [*everyday.SOURCES, SST]

    def load_own(self, progress: Progress) -> Dataset:
        labelled, validation = everyday.labelled_splits(progress)
        treebank = load_sst(False, True, progress)
        phrases, sentences = _as_opinions(treebank.train), _as_opinions(treebank.validation)
        is_long = np.array([len(text.split()) >= _SENTENCE_WORDS for text in phrases.texts])
        # A middling grade on a long text means mixed feelings, and not none.
        parts = [
            labelled,
            labelled,
            sample(phrases.where(is_long & (phrases.labels != everyday.NEUTRAL)), 6000),
            sample(phrases.where(~is_long), 2500),
            sample(everyday.comments(progress)[0], 3000),
            sample(everyday.requests(progress), 1000),
            about_groups(1500),
            with_faces(labelled, 1500),
            *([everyday.written("opinions-languages")] * 3 if self.other_languages else []),
        ]
        train = everyday.without_probes(sum(parts[1:], parts[0]))
        validation += sample(sentences.where(sentences.labels != everyday.NEUTRAL), 300)
        first, second = everyday.dynasent("test", progress)
        task = Task("Opinion", OPINIONS, train, validation, first + second)
        return Dataset([task], f"{everyday.CREDIT}; Stanford Sentiment Treebank (Socher et al. 2013)")

    def train(self, session: Session) -> Draft:
        session.go_on_with(session.dataset, group_aliases() | emoji_aliases())
        return super().train(session)

    def figures(self, session: Session, draft: Draft) -> list[Figure]:
        classifier = session.classifier(draft)
        return [*dynasent_figures(classifier, session), spread_figure(classifier)]


def _as_opinions(graded: Examples) -> Examples:
    return replace(graded, labels=_OPINION_OF_GRADE[graded.labels])
