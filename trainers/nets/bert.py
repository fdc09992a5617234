"""BERT (Devlin et al. 2019), and DistilBERT, RoBERTa and XLM-R, which compute the same from other weights.

Rows are packed, [N, D]: the tokens of one text after another. A `Packing` knows which are whose.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from mindspore import Tensor, nn

from trainers.data.cache import Arrays
from trainers.errors import UserError
from trainers.nets.bert_checkpoint import Checkpoint
from trainers.nets.fast.attention import attention
from trainers.nets.fast.operations import add, relu
from trainers.nets.fast.packing import Packing
from trainers.nets.fast.rowwise import gelu, layer_norm, linear
from trainers.nets.fast.steps import side_by_side
from trainers.nets.layers import Dropout, parameter
from trainers.nets.network import Network
from trainers.nets.options import BertOptions, Sizes


class Pretrained(nn.Cell):
    """A published weight and bias. Frozen, they are not parameters, so they are never stored or copied."""

    def __init__(self, published: Arrays, trainable: bool) -> None:
        super().__init__()
        self.weight, self.bias = (
            parameter(published[name], "pretrained") if trainable else Tensor.from_numpy(published[name])
            for name in ("weight", "bias")
        )


class Dense(Pretrained):
    def construct(self, rows: Tensor) -> Tensor:
        return linear(rows, self.weight, self.bias)


class Norm(Pretrained):
    def construct(self, rows: Tensor, epsilon: float) -> Tensor:
        return layer_norm(rows, self.weight, self.bias, epsilon)


class Block(nn.Cell):
    """The published layer `number`, counting from 0: self-attention, then a feed-forward layer."""

    def __init__(
        self, checkpoint: Checkpoint, number: int, trainable: bool = False, dropout: float = 0.0
    ) -> None:
        super().__init__()
        config, parts = checkpoint.config, checkpoint.layer(number)
        self.heads, self.epsilon = config.heads, config.layer_norm_eps
        self.activation = relu if config.activation == "relu" else gelu
        self.query_key_value = Dense(parts["query_key_value"], trainable)
        self.attention_output = Dense(parts["attention_output"], trainable)
        self.attention_norm = Norm(parts["attention_norm"], trainable)
        self.widen, self.narrow = Dense(parts["widen"], trainable), Dense(parts["narrow"], trainable)
        self.output_norm = Norm(parts["output_norm"], trainable)
        self.dropout = Dropout(dropout)

    def construct(self, rows: Tensor, packing: Packing) -> Tensor:
        return self.feed_forward(self.attend(rows, packing))

    def attend(self, rows: Tensor, packing: Packing) -> Tensor:
        heard = attention(self.query_key_value(rows), packing, self.heads)
        return self.attention_norm(add(rows, self.dropout(self.attention_output(heard))), self.epsilon)

    def feed_forward(self, rows: Tensor) -> Tensor:
        inner = self.activation(self.widen(rows))
        return self.output_norm(add(rows, self.dropout(self.narrow(inner))), self.epsilon)


class Bert(Network):
    """Frozen. Ids [B, T] have their special tokens, and are padded on the right with anything."""

    batch_tokens = 2048
    shares_work = True
    fixed_shapes = False
    token_cost = 100
    options: BertOptions

    def __init__(self, options: BertOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.checkpoint = options.checkpoint()
        self.config, self._positions = self.checkpoint.config, self.checkpoint.positions()
        self.norm = Norm(self.checkpoint.part("embeddings.LayerNorm", self.config.size), trainable=False)
        self._blocks: dict[int, Block] = {}

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        """The pooled vectors of the layers up to the options' depth, side by side: [B, depth * D]."""
        packing = Packing(lengths)
        layers = islice(self.layers(ids, packing, self.options.depth or self.config.layers), 1, None)
        return side_by_side([packing.pool(rows, self.options.pooling) for rows in layers])

    def layers(self, ids: np.ndarray, packing: Packing, depth: int) -> Iterator[Tensor]:
        """The rows after the embeddings, then after each of `depth` layers."""
        if not 0 <= depth <= self.config.layers:
            raise UserError(f"The encoder has {self.config.layers} layers, so it has no layer {depth}.")
        rows = self.norm(
            packing.embed(ids, self.checkpoint.words, self._positions), self.config.layer_norm_eps
        )
        yield rows
        for number in range(depth):
            rows = self.block(number)(rows, packing)
            yield rows

    def rows(self, ids: np.ndarray, packing: Packing, depth: int) -> Tensor:
        """The rows after `depth` layers."""
        return next(islice(self.layers(ids, packing, depth), depth, None))

    def block(self, number: int) -> Block:
        """It is read from the file when it is first needed."""
        if number not in self._blocks:
            self._blocks[number] = Block(self.checkpoint, number)
        return self._blocks[number]
