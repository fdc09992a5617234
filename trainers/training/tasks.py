"""What the loop trains on: one task's examples, encoded for one network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trainers.data.dataset import Task, strata
from trainers.data.features.batches import Encoded, balanced_draws
from trainers.model.target import ONE_LABEL, Target
from trainers.nets.inference import logits_of
from trainers.nets.replica import Replica
from trainers.training.options import Batching

if TYPE_CHECKING:
    from trainers.nets.network import Network


class Batch(NamedTuple):
    inputs: tuple[np.ndarray, ...]
    labels: np.ndarray
    doubts: np.ndarray | float = 0.0  # the share of each target that goes to the other classes


@dataclass(frozen=True)
class EncodedTask:
    number: int  # in the data set
    head: int  # in the network
    split: Task  # what it was encoded from
    train: Encoded
    labels: np.ndarray
    validation: Encoded
    doubts: np.ndarray | None = None
    weight: float = 1.0  # of this task's loss
    largest_batch: int = 1 << 30
    target: Target = ONE_LABEL

    def epoch(self, batching: Batching, rng: np.random.Generator) -> list[np.ndarray]:
        """The rows of each of an epoch's batches."""
        if batching.balanced_steps:
            return balanced_draws(strata(self.labels), batching.balanced_steps, batching.batch_size, rng)
        rows = min(batching.batch_size, self.largest_batch)
        return self.train.shuffled(rows, batching.batch_tokens, batching.crop_tokens, rng)

    def batch(self, rows: np.ndarray, batching: Batching, rng: np.random.Generator) -> Batch:
        inputs = self.train.padded(rows, batching.crop_tokens)
        if batching.word_dropout:
            hidden = rng.random(inputs[0].shape, np.float32) < batching.word_dropout
            self.train.hide(inputs, hidden, batching.word_dropout)
        if batching.soft_labels and self.doubts is not None:
            return Batch(inputs, self.labels[rows], self.doubts[rows])
        return Batch(inputs, self.labels[rows])

    def validate(self, network: "Network", replica: Replica | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Logits and right answers."""
        return logits_of(network, self.validation, self.head, replica=replica), self.split.validation.labels


@dataclass(frozen=True)
class NextWordTask(EncodedTask):
    """Language modelling. `labels` gives the class of each word id: the common words have one each."""

    GUESSES = 16  # for each text and direction; the output layer would cost more than the LSTM otherwise
    SHORTEST = 12  # tokens; SST's shorter phrases only repeat pieces of its sentences

    def epoch(self, batching: Batching, rng: np.random.Generator) -> list[np.ndarray]:
        batches = super().epoch(batching, rng)
        return [rows for rows in batches if self.train.lengths[rows].max() >= self.SHORTEST] or batches

    def batch(self, rows: np.ndarray, batching: Batching, rng: np.random.Generator) -> Batch:
        return self._guesses(self.train, rows, batching.crop_tokens, rng)

    def validate(self, network: "Network", replica: Replica | None = None) -> tuple[np.ndarray, np.ndarray]:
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
