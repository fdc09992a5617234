"""Each architecture's settings. They stand apart so that forms and the CLI need not load MindSpore."""

import importlib.util
from math import inf, prod
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny

from trainers.data.features.options import (
    FeatureOptions,
    NgramFeatureOptions,
    VocabularyOptions,
    WordVectorOptions,
)
from trainers.nets.bert_checkpoint import Checkpoint
from trainers.nets.runtime import start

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


ARCHITECTURES: dict[str, type["Options"]] = {}  # each class that names its `architecture`


class Options(FeatureOptions):
    """A member's network. A subclass inherits its features from a kind of `FeatureOptions`."""

    implementation: ClassVar[str]  # the network's module and class; within this package after a dot
    architecture: str = ""

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        if "architecture" in cls.__annotations__:
            ARCHITECTURES[cls.model_fields["architecture"].default] = cls

    def build(self, sizes: Sizes, rng: np.random.Generator, most_weights: float = inf) -> Any:
        """The `Network`. It is found by name, so that nothing here depends on the architectures."""
        start()
        kind = resolve_name(importlib.util.resolve_name(self.implementation, __package__))
        network = kind(self, sizes, _Metered(rng, most_weights))
        network.options, network.sizes = self, sizes
        return network


class NgramOptions(Options, NgramFeatureOptions):
    implementation = ".ngrams.LinearNgrams"
    architecture: Literal["ngrams"] = "ngrams"
    single_logit: bool = True  # for two classes


class ElmanOptions(Options, VocabularyOptions):
    implementation = ".elman.Elman"
    seconds_per = 0.01, 15e-6
    architecture: Literal["elman"] = "elman"
    hidden_size: int = Field(128, ge=2, le=1024, description="Size of the hidden state.")


class EmbeddingOptions(Options, WordVectorOptions):
    freeze_vectors: bool = Field(False, description="Leave the word vectors as they start.")
    embedding_dropout: float = Field(0.0, ge=0, le=0.9, description="Dropout on word vectors.")
    dropout: float = Field(0.0, ge=0, le=0.9, description="Dropout before the output layer.")


class TextCNNOptions(EmbeddingOptions):
    implementation = ".textcnn.TextCNN"
    seconds_per = 0.016, 4e-6
    architecture: Literal["textcnn"] = "textcnn"
    widths: tuple[Width, ...] = Field(
        (3, 4, 5), min_length=1, max_length=8, description="Words that each group of filters spans."
    )
    filters: int = Field(100, ge=1, le=1024, description="Filters of each width.")


class BiLSTMOptions(EmbeddingOptions):
    implementation = ".bilstm.BiLSTM"
    seconds_per = 0.02, 11e-6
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
    implementation = ".peephole.uniform.SingleLSTM"
    architecture: Literal["single"] = "single"


class UniformOptions(PeepholeOptions):
    implementation = ".peephole.uniform.UniformLayer"
    architecture: Literal["uniform"] = "uniform"


class CoupledOptions(PeepholeOptions):
    implementation = ".peephole.coupled.CoupledLayers"
    architecture: Literal["coupled"] = "coupled"


class SharedOptions(PeepholeOptions):
    implementation = ".peephole.shared.SharedLayer"
    architecture: Literal["shared"] = "shared"


class LanguageModelOptions(SharedOptions):
    """Model III's shared layer in pre-training. It is a stage of a run, never a stored model."""

    implementation = ".peephole.shared.SharedLanguageModel"


class BertOptions(Options):
    """A frozen encoder. Its sizes are the published ones, whatever `build` is given."""

    implementation = ".bert.Bert"
    folder: Path  # with config.json and model.safetensors
    pooling: Literal["mean", "cls", "max"] = "mean"
    depth: int = Field(0, ge=0)  # the layers that are run; 0 for all

    def checkpoint(self) -> Checkpoint:
        return Checkpoint.in_folder(self.folder)


def _of_its_architecture(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return fields
    if fields.get("architecture") not in ARCHITECTURES:
        raise ValueError("there is no such architecture")
    return ARCHITECTURES[fields["architecture"]].model_validate(fields)


AnyOptions = Annotated[SerializeAsAny[Options], BeforeValidator(_of_its_architecture)]
