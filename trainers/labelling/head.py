"""The model that learns along: the encoder's linear head, trained by the one loop on given vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trainers.data.dataset import NO_EXAMPLES, Task
from trainers.encoders.features import Vectors
from trainers.encoders.options import EncoderOptions
from trainers.model.target import ONE_LABEL
from trainers.nets.inference import logits_of
from trainers.nets.options import Options, Sizes
from trainers.nets.runtime import on_network_thread
from trainers.training.options import Batching, Training
from trainers.training.tasks import EncodedTask

if TYPE_CHECKING:
    from trainers.nets.network import Network

_STEPS, _BATCH = 50, 256
_C = 20  # as in logistic regression
_TRAINING = Training(epochs=1, learning_rate=0.3, schedule="linear", validate_every=1_000_000, keep="last")


class _HeadOptions(Options):
    implementation = EncoderOptions.implementation


@dataclass(frozen=True)
class _EvenSteps(EncodedTask):
    """Batches of a few sizes, however many rows there are, since MindSpore keeps memory for each shape."""

    def epoch(self, batching: Batching, rng: np.random.Generator) -> list[np.ndarray]:
        size = min(1 << (len(self.labels) - 1).bit_length(), _BATCH)
        return list(np.resize(rng.permutation(len(self.labels)), (_STEPS, size)))


@dataclass(frozen=True)
class Head:
    network: "Network"

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """[texts, classes], for one text or more."""
        return ONE_LABEL.probabilities(logits_of(self.network, _encoded(vectors), 0)).astype(np.float32)


@on_network_thread
def fit_head(vectors: np.ndarray, labels: Sequence[Sequence[int]], names: np.ndarray) -> Head:
    """A text is one example of each of its `labels`. So is each class's name, whose vector is in `names`."""
    rows = np.repeat(np.arange(len(labels)), [len(own) for own in labels])
    classes = np.array([*(label for own in labels for label in own), *range(len(names))], np.int32)
    examples = _encoded(np.concatenate([vectors[rows], names]))
    network = _HeadOptions().build(Sizes(names.shape[1], (len(names),)), np.random.default_rng(0))
    from trainers.training.loop import Loop  # needs MindSpore, which `build` has started

    task = _EvenSteps(0, 0, Task("", [], NO_EXAMPLES), examples, classes, _encoded(names[:0]))
    for _ in Loop("labelling", network, [task], _TRAINING.but(l2=1 / (len(classes) * _C)), [0]).run():
        pass
    return Head(network)


def _encoded(vectors: np.ndarray) -> Vectors:
    return Vectors(np.arange(len(vectors)), np.arange(len(vectors) + 1), vectors)
