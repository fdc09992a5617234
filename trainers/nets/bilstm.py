"""A bidirectional LSTM (Graves and Schmidhuber 2005), pooled over time."""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.fast.steps import pool, side_by_side
from trainers.nets.layers import Bidirectional, Dropout, Embedding, Heads, two_sided
from trainers.nets.network import Network
from trainers.nets.options import BiLSTMOptions, Sizes


class BiLSTM(Network):
    shares_work = True

    def __init__(self, options: BiLSTMOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        hidden = options.hidden_size
        self.poolings = ("first", "final") if options.pooling == "ends" else (options.pooling,)
        self.embedding = Embedding(sizes.inputs, options, rng)
        inputs = [options.embedding_size] + [2 * hidden] * (options.layers - 1)
        self.layers = nn.CellList([Bidirectional(size, hidden, rng, options.memory_span) for size in inputs])
        self.output_dropout = Dropout(options.output_dropout)
        outputs = tuple(1 if options.single_logit and count == 2 else count for count in sizes.classes)
        self.heads = Heads(2 * hidden * len(self.poolings), outputs, options.dropout, rng)

    def construct(self, ids: np.ndarray, lengths: np.ndarray, task: int) -> Tensor:
        rows = self.embedding(ids)  # [T * B, D]
        for depth in range(len(self.layers) - 1):
            rows = self.layers[depth].aligned(rows, lengths)  # [T * B, 2H]
        pooled = [
            pool(self.output_dropout(direction), lengths, how)  # [B, H]
            for direction in self.layers[-1](rows, lengths)
            for how in self.poolings
        ]
        return two_sided(self.heads(side_by_side(pooled), task))
