"""Convolutional neural networks for sentence classification (Kim 2014)."""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.fast.convolution import convolution, max_convolution
from trainers.nets.fast.operations import bias_add, relu
from trainers.nets.fast.steps import side_by_side
from trainers.nets.layers import Embedding, Heads, parameter, uniform
from trainers.nets.network import Network
from trainers.nets.options import Sizes, TextCNNOptions


class MaxConvolution(nn.Cell):
    """Word vectors [T * B, D] to each filter's best window, [B, filters]."""

    def __init__(self, inputs: int, width: int, filters: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.width = width
        self.weight = parameter(uniform(rng, width * inputs, filters, width * inputs))
        self.bias = parameter(uniform(rng, width * inputs, filters), "bias")

    def construct(self, rows: Tensor, lengths: np.ndarray) -> Tensor:
        return bias_add(max_convolution(rows, self.weight, lengths, self.training), self.bias)

    def activations(self, rows: Tensor, lengths: np.ndarray) -> np.ndarray:
        """What the maximum is taken over, with the bias and ReLU applied, [filters, B, T]. For looking at."""
        scores, _, _ = convolution(rows, self.weight, lengths)
        return np.maximum(scores.asnumpy() + self.bias.asnumpy()[:, None, None], 0)


class TextCNN(Network):
    shares_work = True

    def __init__(self, options: TextCNNOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        self.embedding = Embedding(sizes.inputs, options, rng)
        self.convolutions = nn.CellList(
            [MaxConvolution(options.embedding_size, width, options.filters, rng) for width in options.widths]
        )
        self.heads = Heads(options.filters * len(options.widths), sizes.classes, options.dropout, rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        return self.heads(self.features(ids, lengths), task)

    def features(self, ids: np.ndarray, lengths: np.ndarray) -> Tensor:
        words = self.embedding(ids)  # [T * B, D]
        best = [layer(words, lengths) for layer in self.convolutions]  # each [B, filters]
        # ReLU after the maximum equals the maximum of the ReLUs, and is cheaper.
        return relu(side_by_side(best))
