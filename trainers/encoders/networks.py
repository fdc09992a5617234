"""What is trained on a pretrained encoder: a linear head, and with it perhaps the top layers."""

import numpy as np
from mindspore import Tensor, nn

from trainers.encoders.frozen import open_encoder
from trainers.encoders.options import EncoderOptions
from trainers.nets.bert import Block
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import bias_add, matmul
from trainers.nets.fast.packing import Packing
from trainers.nets.fast.rowwise import layer_norm
from trainers.nets.layers import Heads, parameter
from trainers.nets.network import Network
from trainers.nets.options import Sizes


class LinearHead(Network):
    """An encoder's vectors all point much the same way, so they are centred, and then given unit length."""

    def __init__(self, options: EncoderOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        width = sizes.inputs
        self.shift = parameter(np.zeros(width), "bias", trainable=False)
        self._unit = Tensor(np.full(width, width**-0.5, np.float32)), Tensor(np.zeros(width, np.float32))
        self.heads = Heads(width, sizes.classes, 0.0, rng)

    def construct(self, vectors: np.ndarray, task: int) -> Tensor:
        return self.head(vectors if isinstance(vectors, Symbol) else Tensor.from_numpy(vectors), task)

    def head(self, vectors: Tensor, task: int) -> Tensor:
        return self.heads(layer_norm(bias_add(vectors, self.shift), *self._unit, 1e-8), task)


class TunedTop(LinearHead):
    batch_tokens = 2048
    shares_work = True
    fixed_shapes = False
    token_cost = 30

    def __init__(self, options: EncoderOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__(options, sizes, rng)
        encoder = open_encoder(options.encoder)
        self.pooling, top = encoder.pooling, range(encoder.untuned, encoder.depth)
        self.blocks = nn.CellList([Block(encoder.checkpoint, number, trainable=True) for number in top])

    def construct(self, states: np.ndarray, lengths: np.ndarray, shares: np.ndarray, task: int) -> Tensor:  # type: ignore[override]
        """From states [tokens, D], the windows' lengths [W], and their shares in each text [B, W]."""
        packing, is_traced = Packing(lengths), isinstance(states, Symbol)
        rows = states if is_traced else packing.rows(states)
        for block in self.blocks:
            rows = block(rows, packing)
        windows = packing.pool(rows, self.pooling)
        return self.head(matmul(shares if is_traced else Tensor.from_numpy(shares), windows), task)
