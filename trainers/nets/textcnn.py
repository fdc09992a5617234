"""Convolutional neural networks for sentence classification (Kim 2014)."""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.convolution import MaxConvolution
from trainers.nets.layers import Embedding, Heads, relu
from trainers.nets.network import Network
from trainers.nets.options import Sizes, TextCNNOptions
from trainers.nets.steps import side_by_side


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
        best = [convolution(words, lengths) for convolution in self.convolutions]  # each [B, filters]
        # ReLU after the maximum equals the maximum of the ReLUs, and is cheaper.
        return relu(side_by_side(best))
