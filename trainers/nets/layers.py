"""Small layers that every architecture shares. Weights and noise come from seeded NumPy generators."""

from collections.abc import Callable

import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from trainers.data.features.vocabulary import FIRST_WORD
from trainers.nets.operations import matmul, take
from trainers.nets.options import EmbeddingOptions

relu = ops.ReLU()
bias_add = ops.BiasAdd()  # eight times faster than adding with broadcasting


def parameter(values: np.ndarray, trainable: bool = True) -> Parameter:
    return Parameter(Tensor(values.astype(np.float32)), requires_grad=trainable)


def uniform(rng: np.random.Generator, fan_in: int, *shape: int) -> np.ndarray:
    return rng.uniform(-(fan_in**-0.5), fan_in**-0.5, shape)


class PerTask(nn.CellList):
    """One cell for each task. A step on one task leaves the others' cells alone."""


class Linear(nn.Cell):
    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator, bias: float = 0.0) -> None:
        super().__init__()
        self.weight = parameter(uniform(rng, inputs, inputs, outputs))
        self.bias = parameter(np.full(outputs, bias))

    def construct(self, rows: Tensor) -> Tensor:
        return bias_add(matmul(rows, self.weight), self.bias)


class Dropout(nn.Cell):
    """The mask is drawn in NumPy: that is faster than MindSpore's, and a resumed run can repeat it."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.rng = np.random.default_rng(0)

    def construct(self, rows: Tensor) -> Tensor:
        if self.training and self.rate > 0:
            return rows * self.mask(rows.shape)
        return rows

    def mask(self, shape: tuple[int, ...]) -> Tensor:
        size = int(np.prod(shape))
        draws = self.rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
        mask = (draws >= int(self.rate * 65536)).astype(np.float32).reshape(shape)
        mask *= 1 / (1 - self.rate)
        return Tensor.from_numpy(mask)


class Embedding(nn.Cell):
    """Ids [B, T] to word vectors [T * B, D]."""

    def __init__(self, words: int, options: EmbeddingOptions, rng: np.random.Generator) -> None:
        super().__init__()
        # Short vectors need large entries to tell words apart; long ones learn better from small entries.
        table = rng.standard_normal((words, options.embedding_size), np.float32)
        table *= max(0.1, min(1.0, 2 / options.embedding_size))
        table[:FIRST_WORD] = 0
        self.table = parameter(table, trainable=not options.freeze_vectors)
        self.dropout = Dropout(options.embedding_dropout)
        self.meddle: Callable[[Tensor], Tensor] | None = None  # adversarial training's way in

    def construct(self, ids: np.ndarray) -> Tensor:
        rows = self.dropout(take(self.table, ids.T))
        return self.meddle(rows) if self.meddle else rows


class Heads(nn.Cell):
    """Dropout, then the task's own output layer."""

    def __init__(
        self, inputs: int, classes: tuple[int, ...], dropout: float, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.outputs = PerTask([Linear(inputs, count, rng) for count in classes])

    def construct(self, features: Tensor, task: int) -> Tensor:
        return self.outputs[task](self.dropout(features))


def two_sided(logits: Tensor) -> Tensor:
    """One logit z as the pair (0, z), whose softmax is the sigmoid of z. Wider logits pass through."""
    if logits.shape[1] == 1:
        return matmul(logits, Tensor.from_numpy(np.array([[0, 1]], np.float32)))
    return logits
