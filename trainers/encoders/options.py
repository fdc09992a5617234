"""The settings of a member that is built on a pretrained encoder."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from trainers.data.dataset import strata
from trainers.data.features.interface import Arrays
from trainers.data.features.options import Corpus, Fitted
from trainers.data.progress import Progress, silent
from trainers.encoders.centres import centres_of
from trainers.encoders.features import EncoderFeatures, StateFeatures
from trainers.encoders.frozen import open_encoder
from trainers.encoders.store import Reference
from trainers.nets.options import Options


class EncoderOptions(Options):
    """A linear head on a frozen encoder."""

    implementation = "trainers.encoders.networks.LinearHead"
    is_linear = True
    architecture: Literal["encoder", "tuned-encoder"] = "encoder"
    encoder: Reference
    layers: Literal["last", "middle"] = "last"
    max_subwords: int = Field(2048, ge=8, le=10_000)  # of a text
    max_rows: int = 0  # of the training rows, where a sample has to do
    with_centres: bool = False  # for telling unfamiliar texts

    def features(self, progress: Progress = silent) -> EncoderFeatures:
        encoder = open_encoder(self.encoder, progress)
        kind = EncoderFeatures if self.is_linear else StateFeatures
        return kind(encoder, self.encoder, encoder.layers[self.layers], self.max_subwords)

    def load_features(self, words: list[str], arrays: Arrays) -> EncoderFeatures:
        features = self.features()
        if "centres" in arrays:
            features.centres = arrays["centres"].reshape(-1, features.size)
        return features

    def fit_features(self, corpus: Corpus) -> Fitted:
        """Each class's name is one more example of it: with ten rows a class, that is worth a point."""
        features, trains, labels = self.features(corpus.progress), [], []
        for texts, classes, names in zip(corpus.trains, corpus.labels, corpus.names, strict=True):
            rows = _stratified(classes)[: self.max_rows or None]
            named = [number for number, name in enumerate(names) if re.search(r"[^\W\d_]{2}", name)]
            raw = [*(texts.raw[row] for row in rows), *(names[number].replace("_", " ") for number in named)]
            trains.append(replace(texts, raw=raw))
            of_names = np.eye(len(names))[named] if classes.ndim == 2 else named
            labels.append(np.concatenate([classes[rows], of_names]).astype(classes.dtype))
        encoded = list(map(features.encode, trains))
        vectors = np.concatenate([features.vectors(features.readings(texts)) for texts in trains])
        if self.with_centres:
            features.centres = centres_of(vectors).astype(np.float16)
        return Fitted(features, encoded, {"shift": -vectors.mean(0)}, labels=labels)


class TunedEncoderOptions(EncoderOptions):
    """The same head on its own copy of the encoder's top quarter."""

    implementation = "trainers.encoders.networks.TunedTop"
    is_linear = False
    architecture: Literal["tuned-encoder"] = "tuned-encoder"


def _stratified(labels: np.ndarray) -> np.ndarray:
    """The rows in an order of which any beginning has each class's share, and at least one of each."""
    labels = strata(labels)
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    counts = np.bincount(labels)
    rank = np.arange(len(labels)) - (np.cumsum(counts) - counts)[labels[order]]
    return order[np.argsort(rank / counts[labels[order]], kind="stable")]
