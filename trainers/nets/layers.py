"""Small layers that every architecture shares. Weights and noise come from seeded NumPy generators."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from mindspore import Parameter, Tensor, nn

from trainers.data.features.vocabulary import FIRST_WORD
from trainers.nets.fast.lstm import lstm
from trainers.nets.fast.operations import bias_add, matmul, take
from trainers.nets.fast.steps import backwards, side_by_side
from trainers.nets.options import EmbeddingOptions

Role = Literal["weight", "bias", "embedding", "pretrained"]


def parameter(values: np.ndarray, role: Role = "weight", trainable: bool = True) -> Parameter:
    """The optimizer treats a parameter according to its `role`."""
    made = Parameter(Tensor(values.astype(np.float32)), requires_grad=trainable)
    made.role = role
    return made


def uniform(rng: np.random.Generator, fan_in: int, *shape: int) -> np.ndarray:
    return rng.uniform(-(fan_in**-0.5), fan_in**-0.5, shape)


class PerTask(nn.CellList):
    """One cell for each task. A step on one task leaves the others' cells alone."""


class Linear(nn.Cell):
    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator, bias: float = 0.0) -> None:
        super().__init__()
        self.weight = parameter(uniform(rng, inputs, inputs, outputs))
        self.bias = parameter(np.full(outputs, bias), "bias")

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
        self.table = parameter(table, "embedding", trainable=not options.freeze_vectors)
        self.dropout = Dropout(options.embedding_dropout)
        self.forward_hook: Callable[[Tensor], Tensor] | None = None  # for adversarial training

    def construct(self, ids: np.ndarray) -> Tensor:
        rows = self.dropout(take(self.table, ids.T))
        return self.forward_hook(rows) if self.forward_hook else rows


class LSTM(nn.Cell):
    """One direction, [T * B, inputs] to [T * B, H]. Gates are in the order input, forget, cell, output."""

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator, memory_span: int = 0) -> None:
        super().__init__()
        # The input weights [4H, inputs] then the recurrent ones [4H, H], flat as the kernel takes them.
        self.weight = parameter(uniform(rng, hidden, 4 * hidden * (inputs + hidden)))
        bias = np.repeat([[0.0], [1.0], [0.0], [0.0]], hidden, 1)  # start by remembering
        if memory_span:  # chrono initialization (Tallec and Ollivier 2018)
            bias[1] = np.log(rng.uniform(1, memory_span, (hidden,)))
            bias[0] = -bias[1]
        self.bias = parameter(bias.ravel(), "bias")

    def construct(self, rows: Tensor, lengths: np.ndarray) -> Tensor:
        return lstm(rows, self.weight, self.bias, lengths, self.training)


class Bidirectional(nn.Cell):
    """Two LSTMs. Each one's outputs come in the order in which it read the text."""

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator, memory_span: int = 0) -> None:
        super().__init__()
        self.rightward = LSTM(inputs, hidden, rng, memory_span)
        self.leftward = LSTM(inputs, hidden, rng, memory_span)

    def construct(self, rows: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        return self.rightward(rows, lengths), self.leftward(backwards(rows, lengths), lengths)

    def aligned(self, rows: Tensor, lengths: np.ndarray) -> Tensor:
        """Both directions' outputs at each word, [T * B, 2H]."""
        rightward, leftward = self.construct(rows, lengths)
        return side_by_side([rightward, backwards(leftward, lengths)])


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
