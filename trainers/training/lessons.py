"""What the loop trains on: one task's examples, encoded for one network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trainers.data.features.batches import Bags, Encoded, balanced_draws, length_buckets
from trainers.data.features.vocabulary import UNKNOWN
from trainers.model.inference import logits_of
from trainers.model.twin import Twin
from trainers.training.options import Training

if TYPE_CHECKING:
    from trainers.nets.network import Network


class Batch(NamedTuple):
    inputs: tuple[np.ndarray, ...]
    labels: np.ndarray
    doubts: np.ndarray | float = 0.0  # the share of each target that goes to the other classes


@dataclass(frozen=True)
class Lesson:
    task: int  # in the data set
    head: int  # in the network
    train: Encoded
    labels: np.ndarray
    validation: Encoded
    validation_labels: np.ndarray
    doubts: np.ndarray | None = None
    weight: float = 1.0  # of this task's loss
    largest_batch: int = 1 << 30

    def epoch(self, training: Training, rng: np.random.Generator) -> list[np.ndarray]:
        """The rows of each of an epoch's batches."""
        if training.balanced_steps:
            return balanced_draws(self.labels, training.balanced_steps, training.batch_size, rng)
        if isinstance(self.train, Bags):  # they need no padding, and converge best on truly random batches
            return np.array_split(
                rng.permutation(len(self.train)), -(-len(self.train) // training.batch_size)
            )
        lengths = self.train.cropped_lengths(training.crop_tokens)
        return length_buckets(
            lengths, min(training.batch_size, self.largest_batch), training.batch_tokens, rng
        )

    def batch(self, rows: np.ndarray, training: Training, rng: np.random.Generator) -> Batch:
        inputs = self.train.padded(rows, training.crop_tokens)
        if training.word_dropout:
            hidden = rng.random(inputs[0].shape, np.float32) < training.word_dropout
            if isinstance(self.train, Bags):
                inputs[1][:] *= ~hidden / np.float32(1 - training.word_dropout)
            else:
                inputs[0][hidden] = UNKNOWN
        return Batch(
            inputs,
            self.labels[rows],
            self.doubts[rows] if training.soft_labels and self.doubts is not None else 0.0,
        )

    def validate(self, network: "Network", twin: Twin | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Logits and right answers."""
        return logits_of(network, self.validation, self.head, twin=twin), self.validation_labels


@dataclass(frozen=True)
class NextWordLesson(Lesson):
    """Language modelling. `labels` gives the class of each word id: the common words have one each."""

    GUESSES = 16  # for each text and direction; the output layer would cost more than the LSTM otherwise
    SHORTEST = 12  # tokens; SST's shorter phrases only repeat pieces of its sentences

    def epoch(self, training: Training, rng: np.random.Generator) -> list[np.ndarray]:
        batches = super().epoch(training, rng)
        return [rows for rows in batches if self.train.lengths[rows].max() >= self.SHORTEST] or batches

    def batch(self, rows: np.ndarray, training: Training, rng: np.random.Generator) -> Batch:
        return self._guesses(self.train, rows, training.crop_tokens, rng)

    def validate(self, network: "Network", twin: Twin | None = None) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(min(len(self.validation), 64))
        inputs, answers, _ = self._guesses(self.validation, rows, 128, np.random.default_rng(0))
        return network.answer(inputs, self.head), answers

    def _guesses(self, texts: Encoded, rows: np.ndarray, crop: int, rng: np.random.Generator) -> Batch:
        ids, lengths = texts.padded(rows, crop)
        last, text = lengths - 1, np.arange(len(rows))
        steps = rng.integers(
            np.maximum(last, 1), size=(min(self.GUESSES, ids.shape[1]), len(rows)), dtype=np.int32
        )
        following = ids[text, np.minimum(steps + 1, last)]
        preceding = ids[text, np.maximum(last - steps - 1, 0)]
        return Batch((ids, lengths, steps), self.labels[np.concatenate([following, preceding]).ravel()])
