"""DistilBERT (Sanh et al. 2019), forwards only. It labels sentences for a small network to learn from."""

import numpy as np
from mindspore import Tensor, nn, ops

from trainers.data.cache import Arrays
from trainers.nets.fast.attention import attention
from trainers.nets.fast.operations import relu, take
from trainers.nets.layers import Linear, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.options import DistilBERTOptions, Sizes

_normalize = ops.LayerNorm(1, 1, 1e-12)


def _gelu(rows: Tensor) -> Tensor:
    """The usual approximation, within 0.001. MindSpore's own kernel takes several times as long."""
    return rows * ops.sigmoid(rows * (rows * rows * 0.0713548 + 1.5957691))


class Norm(nn.Cell):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight, self.bias = parameter(np.ones(size)), parameter(np.zeros(size), "bias")

    def construct(self, rows: Tensor) -> Tensor:
        return _normalize(rows, self.weight, self.bias)[0]


class Block(nn.Cell):
    """Self-attention, then a feed-forward layer. Parts have the names of the published weights."""

    def __init__(self, size: int, heads: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.heads = heads
        self.q_lin, self.k_lin, self.v_lin, self.out_lin = (Linear(size, size, rng) for _ in range(4))
        self.lin1, self.lin2 = Linear(size, 4 * size, rng), Linear(4 * size, size, rng)
        self.sa_layer_norm, self.output_layer_norm = Norm(size), Norm(size)

    def construct(self, asking: Tensor, rows: Tensor, lengths: np.ndarray) -> Tensor:
        """What `asking` [B * Q, D] becomes by attending to its text's `rows` [B * T, D]."""
        heard = attention(self.q_lin(asking), self.k_lin(rows), self.v_lin(rows), lengths, self.heads)
        rows = self.sa_layer_norm(asking + self.out_lin(heard))
        return self.output_layer_norm(rows + self.lin2(_gelu(self.lin1(rows))))


class DistilBERT(Network):
    batch_tokens = 2048
    shares_work = True

    def __init__(self, options: DistilBERTOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        size = options.size
        self.word_embeddings = parameter(uniform(rng, size, sizes.inputs, size))
        self.position_embeddings = parameter(uniform(rng, size, 512, size))
        self.LayerNorm = Norm(size)
        self.layer = nn.CellList([Block(size, options.heads, rng) for _ in range(options.layers)])
        self.pre_classifier, self.classifier = Linear(size, size, rng), Linear(size, sizes.classes[0], rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        positions = np.tile(np.arange(ids.shape[1]), len(ids))
        rows = self.LayerNorm(take(self.word_embeddings, ids) + take(self.position_embeddings, positions))
        *blocks, last = self.layer
        for block in blocks:
            rows = block(rows, rows, lengths)
        first = last(take(rows, np.flatnonzero(positions == 0)), rows, lengths)  # only [CLS] is read out
        return self.classifier(relu(self.pre_classifier(first)))

    def load_published(self, weights: Arrays) -> None:
        groups, renamed = {"distilbert", "embeddings", "transformer", "attention", "ffn"}, {}
        for name, values in weights.items():
            name = ".".join(part for part in name.split(".") if part not in groups)
            is_table = "embeddings" in name
            renamed[name.removesuffix(".weight") if is_table else name] = values if is_table else values.T
        self.load(renamed)
