"""The settings of each kind of features: how they are fitted and loaded, and what they cost."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from trainers.data.features.batches import Encoded
from trainers.data.features.counted_weights import language_model_weights, naive_bayes_weights
from trainers.data.features.interface import Arrays, Features, Texts
from trainers.data.features.learned_vectors import learn_vectors
from trainers.data.features.ngrams import NgramTable, Weighting, build_table
from trainers.data.features.tokenizers import TokenizedTexts
from trainers.data.features.vector_files import find_glove, read_glove, read_vectors
from trainers.data.features.vocabulary import FIRST_WORD, Vocabulary
from trainers.data.progress import Progress
from trainers.data.public.sources import GLOVE, Source
from trainers.errors import UserError
from trainers.settings import Settings

MOST_CHARACTERS = 6_000_000  # in a table whose character n-grams are still worth their time


@dataclass(frozen=True)
class Corpus:
    """What features may learn from. The lists have an entry for each task."""

    trains: list[Texts]
    labels: list[np.ndarray]
    names: list[list[str]]  # of the classes
    unlabelled: Callable[[], Texts] | None
    public: bool  # only public text may go into the shared cache
    progress: Progress


@dataclass(frozen=True)
class Fitted:
    features: Features
    trains: list[Encoded]
    start: Arrays = field(default_factory=dict)  # weights that do not start at random
    vectors: Arrays | None = None  # `rows` of the embedding, and the `vectors` that they start from
    changes: dict[str, Any] = field(default_factory=dict)  # to the options, where the data decides them
    labels: list[np.ndarray] | None = None  # of `trains`, if those are other rows than the corpus has


class Workload(NamedTuple):
    lengths: np.ndarray  # in tokens, of each training text
    characters: int
    classes: int


class Cost(NamedTuple):
    """Seconds on two cores."""

    setup: float
    per_step: float
    per_epoch: float


class FeatureOptions(Settings):
    is_linear: ClassVar[bool] = False  # a linear model is quick, and needs few rows and no early stopping

    def fit_features(self, corpus: Corpus) -> Fitted:
        raise NotImplementedError

    def load_features(self, words: list[str], arrays: Arrays) -> Features:
        raise NotImplementedError

    def cost(self, workload: Workload, crop: int) -> Cost:
        raise NotImplementedError

    def sized_for(self, workload: Workload) -> Self:
        return self

    def downloads(self) -> dict[Source, bool]:
        """What fitting needs, and whether each is here."""
        return {}


class NgramFeatureOptions(FeatureOptions):
    is_linear = True
    word_order: int = Field(2, ge=1, le=6, description="Longest run of tokens that is counted.")
    character_order: int = Field(0, ge=0, le=6, description="Longest run of a word's letters; 0 for none.")
    weighting: Weighting = Field("tf-idf", description="What makes an n-gram count for more.")
    start: Literal["zero", "naive-bayes", "language-model"] = Field(
        "zero", description="The weights before training; language-model goes with weighting=counts."
    )
    min_count: int = Field(1, ge=1, le=100, description="Texts that an n-gram must occur in.")
    max_weights: int = Field(
        8_000_000, ge=1000, le=64_000_000, description="Rarer n-grams are dropped to stay within this."
    )

    def fit_features(self, corpus: Corpus) -> Fitted:
        (texts,), (labels,), classes = corpus.trains, corpus.labels, len(corpus.names[0])
        corpus.progress("Counting n-grams", 0, 0)
        orders, rows = (self.word_order, self.character_order), self.max_weights // classes
        table, bags = build_table(texts.tokens, labels, orders, self.weighting, self.min_count, rows)
        start = {}
        if self.start == "naive-bayes":
            start["bags.0.table"] = naive_bayes_weights(bags, labels, table.size, classes)
        elif self.start == "language-model":
            if labels.ndim == 2:
                raise UserError("start=language-model needs one label a row.")
            start["bags.0.table"] = language_model_weights(texts.tokens, labels, table, classes)
        return Fitted(table, [bags], start)

    def load_features(self, words: list[str], arrays: Arrays) -> Features:
        return NgramTable.from_arrays(words, arrays)

    def sized_for(self, workload: Workload) -> Self:
        order = self.character_order if workload.characters <= MOST_CHARACTERS else 0
        min_count = max(self.min_count, 2 if len(workload.lengths) > 20_000 else 1)
        return self.but(character_order=order, min_count=min_count)

    def cost(self, workload: Workload, crop: int) -> Cost:
        ngrams = self.word_order * workload.lengths.sum() + 0.65 * self.character_order * workload.characters
        outputs = 1 if workload.classes == 2 else workload.classes
        weights = min(self.max_weights, outputs * 30 * ngrams**0.55)
        return Cost(0.3 + 1.5e-7 * ngrams, 0.004 + 3e-9 * weights, ngrams * (4e-8 + 1.5e-9 * outputs))


class VocabularyOptions(FeatureOptions):
    seconds_per: ClassVar[tuple[float, float]] = 0.05, 25e-6  # step and token, at the sizes of own-data
    vocabulary_size: int = Field(30_000, ge=2, le=400_000, description="Most words that the network knows.")
    min_count: int = Field(1, ge=1, le=100, description="Times that a word must occur.")

    def fit_features(self, corpus: Corpus) -> Fitted:
        vocabulary = self._vocabulary([texts.tokens for texts in corpus.trains])
        return Fitted(vocabulary, list(map(vocabulary.encode, corpus.trains)))

    def _vocabulary(self, sources: list[TokenizedTexts]) -> Vocabulary:
        return Vocabulary.count(sources, self.vocabulary_size, self.min_count)

    def load_features(self, words: list[str], arrays: Arrays) -> Features:
        return Vocabulary(words)

    def cost(self, workload: Workload, crop: int) -> Cost:
        lengths, (per_step, per_token) = workload.lengths, self.seconds_per
        tokens = np.minimum(lengths, crop or lengths.max()).sum() + 2 * len(lengths)
        return Cost(1 + 1.5e-6 * lengths.sum(), per_step, tokens * per_token)


class WordVectorOptions(VocabularyOptions):
    embedding_size: int = Field(100, ge=1, le=1024, description="Numbers in each word's vector.")
    vectors: Literal["random", "learned", "glove", "file"] = Field(
        "random", description="Where word vectors start: learned from the corpus, GloVe 6B (862 MB), a file."
    )
    vectors_file: str = Field("", description="A GloVe or word2vec text file, for vectors=file.")

    def fit_features(self, corpus: Corpus) -> Fitted:
        if self.vectors == "random":
            return super().fit_features(corpus)
        trains = [texts.tokens for texts in corpus.trains]
        if self.vectors == "learned":
            unlabelled = [corpus.unlabelled().whole] if corpus.unlabelled else []
            vocabulary, source = (
                self._vocabulary(trains + unlabelled),
                TokenizedTexts.joined(unlabelled or trains),
            )
            words, vectors = learn_vectors(source, self.embedding_size, corpus.progress, corpus.public)
            rows = np.array([vocabulary.ids.get(word, 0) for word in words], int)
            found = {"rows": rows[rows > 0], "vectors": vectors[rows > 0]}
        else:
            vocabulary = self._vocabulary(trains)
            found = self._read(vocabulary.words, corpus.progress)
            found["rows"] = found["rows"] + FIRST_WORD
        changes = {"embedding_size": found["vectors"].shape[1]}  # a file has its own size
        return Fitted(vocabulary, list(map(vocabulary.encode, corpus.trains)), vectors=found, changes=changes)

    def _read(self, words: list[str], progress: Progress) -> Arrays:
        if self.vectors == "glove":
            return read_glove(self.embedding_size, words, progress)
        if not self.vectors_file:
            raise UserError("vectors=file needs vectors_file, the path of a GloVe or word2vec text file.")
        return read_vectors(Path(self.vectors_file), words, progress)

    def downloads(self) -> dict[Source, bool]:
        return {GLOVE: bool(find_glove(self.embedding_size))} if self.vectors == "glove" else {}
