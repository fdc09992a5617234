"""Each architecture's settings. They stand apart so that forms and the CLI need not load MindSpore."""

from math import inf, prod
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from trainers.data.features.ngrams import Weighting
from trainers.nets.runtime import start
from trainers.settings import Settings

Pooling = Literal["max", "mean", "final"]
Width = Annotated[int, Field(ge=1, le=15)]


class Sizes(NamedTuple):
    inputs: int  # rows in the vocabulary or the n-gram table
    classes: tuple[int, ...]  # for each task


class TooLarge(ValueError):
    """A network would have more weights than it may."""


class _Metered:
    """Networks draw their weights from this, so one that is too large fails before it takes the memory."""

    def __init__(self, rng: np.random.Generator, most: float) -> None:
        self._rng, self._left = rng, most

    def uniform(self, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
        return self._rng.uniform(low, high, self._spent(shape))

    def standard_normal(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        return self._rng.standard_normal(self._spent(shape), dtype)

    def _spent(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        self._left -= prod(shape)
        if self._left < 0:
            raise TooLarge
        return shape


class Options(Settings):
    implementation: ClassVar[str]  # module and class within this package

    def build(self, sizes: Sizes, rng: np.random.Generator, most_weights: float = inf) -> Any:
        """The `Network`. It is found by name, so that nothing here depends on the architectures."""
        start()
        kind = resolve_name(f"trainers.nets.{self.implementation}")
        network = kind(self, sizes, _Metered(rng, most_weights))
        network.options, network.sizes = self, sizes
        return network


class NgramOptions(Options):
    implementation = "ngrams.LinearNgrams"
    architecture: Literal["ngrams"] = "ngrams"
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


class SequenceOptions(Options):
    vocabulary_size: int = Field(30_000, ge=2, le=400_000, description="Most words that the network knows.")
    min_count: int = Field(1, ge=1, le=100, description="Times that a word must occur.")


class ElmanOptions(SequenceOptions):
    implementation = "elman.Elman"
    architecture: Literal["elman"] = "elman"
    hidden_size: int = Field(128, ge=2, le=1024, description="Size of the hidden state.")


class EmbeddingOptions(SequenceOptions):
    embedding_size: int = Field(100, ge=1, le=1024, description="Numbers in each word's vector.")
    vectors: Literal["random", "learned", "glove", "file"] = Field(
        "random", description="Where word vectors start: learned from the corpus, GloVe 6B (862 MB), a file."
    )
    vectors_file: str = Field("", description="A GloVe or word2vec text file, for vectors=file.")
    freeze_vectors: bool = Field(False, description="Leave the word vectors as they start.")
    embedding_dropout: float = Field(0.0, ge=0, le=0.9, description="Dropout on word vectors.")
    dropout: float = Field(0.0, ge=0, le=0.9, description="Dropout before the output layer.")


class TextCNNOptions(EmbeddingOptions):
    implementation = "textcnn.TextCNN"
    architecture: Literal["textcnn"] = "textcnn"
    widths: tuple[Width, ...] = Field(
        (3, 4, 5), min_length=1, max_length=8, description="Words that each group of filters spans."
    )
    filters: int = Field(100, ge=1, le=1024, description="Filters of each width.")


class BiLSTMOptions(EmbeddingOptions):
    implementation = "bilstm.BiLSTM"
    architecture: Literal["bilstm"] = "bilstm"
    hidden_size: int = Field(128, ge=2, le=1024, description="Size of each direction's state.")
    layers: int = Field(1, ge=1, le=4, description="Stacked layers.")
    pooling: Pooling | Literal["ends"] = Field("max", description="How the steps become one vector.")
    output_dropout: float = Field(0.0, ge=0, le=0.9, description="Dropout on every step's output.")
    memory_span: int = Field(
        0, ge=0, le=10_000, description="Cells start out remembering for up to this many steps; 0 for a few."
    )
    single_logit: bool = Field(False, description="For two classes, one output in place of two.")


class PeepholeOptions(EmbeddingOptions):
    hidden_size: int = Field(64, ge=2, le=512, description="Size of each LSTM's state.")
    pooling: Pooling = Field("max", description="How the steps become one vector; the paper takes the final.")


class SingleOptions(PeepholeOptions):
    implementation = "peephole.uniform.SingleLSTM"
    architecture: Literal["single"] = "single"


class UniformOptions(PeepholeOptions):
    implementation = "peephole.uniform.UniformLayer"
    architecture: Literal["uniform"] = "uniform"


class CoupledOptions(PeepholeOptions):
    implementation = "peephole.coupled.CoupledLayers"
    architecture: Literal["coupled"] = "coupled"


class SharedOptions(PeepholeOptions):
    implementation = "peephole.shared.SharedLayer"
    architecture: Literal["shared"] = "shared"


class LanguageModelOptions(SharedOptions):
    """Model III's shared layer in pre-training. It is a stage of a run, never a stored model."""

    implementation = "peephole.shared.SharedLanguageModel"


class DistilBERTOptions(Options):
    """A teacher, never a stored model."""

    implementation = "distilbert.DistilBERT"
    size: int = 768
    heads: int = 12
    layers: int = 6


Architecture = (
    NgramOptions
    | ElmanOptions
    | TextCNNOptions
    | BiLSTMOptions
    | SingleOptions
    | UniformOptions
    | CoupledOptions
    | SharedOptions
)
AnyOptions = Annotated[Architecture, Field(discriminator="architecture")]
