"""LSTM layers on the fused CPU kernel."""

import numpy as np
from mindspore import Tensor, nn, ops

from trainers.nets.layers import parameter, uniform
from trainers.nets.steps import backwards, chunk_sizes, end_to_end, side_by_side, zeros


class LSTM(nn.Cell):
    """One direction, [T * B, inputs] to [T * B, H]. Gates are in the order input, forget, cell, output.

    `nn.LSTM` falls back to a Python loop, 100 times slower, when it is given lengths. Padding on the
    right cannot affect earlier steps, so this runs over it and leaves pooling to ignore it.
    """

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator, memory_span: int = 0) -> None:
        super().__init__()
        self.hidden = hidden
        self.kernel = ops.LSTM(inputs, hidden, 1, True, False, 0.0)
        # Told that no gradient will be asked for, the kernel stores no gates and takes a third less time.
        self.reading_kernel = ops.LSTM(inputs, hidden, 1, True, False, 0.0).add_prim_attr(
            "is_training", False
        )
        # The input weights [4H, inputs] then the recurrent ones [4H, H], flat as the kernel takes them.
        self.weight = parameter(uniform(rng, hidden, 4 * hidden * (inputs + hidden)))
        bias = np.repeat([[0.0], [1.0], [0.0], [0.0]], hidden, 1)  # start by remembering
        if memory_span:  # chrono initialization (Tallec and Ollivier 2018)
            bias[1] = np.log(rng.uniform(1, memory_span, (hidden,)))
            bias[0] = -bias[1]
        self.bias = parameter(bias.ravel())

    def construct(self, rows: Tensor, batch: int) -> Tensor:
        weights = end_to_end([self.weight, self.bias]).reshape(-1, 1, 1)
        state = memory = zeros(1, batch, self.hidden)
        kernel, outputs = self.kernel if self.training else self.reading_kernel, []
        # The kernel keeps its workspace for every length that it has seen; in chunks it sees a few.
        longest = min(256, max(16, 2048 >> (batch - 1).bit_length()))
        sizes = [steps * batch for steps in chunk_sizes(rows.shape[0] // batch, longest)]
        for chunk in ops.split(rows, sizes) if len(sizes) > 1 else [rows]:
            output, state, memory, _, _ = kernel(
                chunk.reshape(-1, batch, rows.shape[1]), state, memory, weights
            )
            outputs.append(output)
        return end_to_end(outputs).reshape(-1, self.hidden)


class Bidirectional(nn.Cell):
    """Two LSTMs. Each one's outputs come in the order in which it read the text."""

    def __init__(self, inputs: int, hidden: int, rng: np.random.Generator, memory_span: int = 0) -> None:
        super().__init__()
        self.rightward = LSTM(inputs, hidden, rng, memory_span)
        self.leftward = LSTM(inputs, hidden, rng, memory_span)

    def construct(self, rows: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        batch = len(lengths)
        return self.rightward(rows, batch), self.leftward(backwards(rows, lengths), batch)

    def aligned(self, rows: Tensor, lengths: np.ndarray) -> Tensor:
        """Both directions' outputs at each word, [T * B, 2H]."""
        rightward, leftward = self.construct(rows, lengths)
        return side_by_side([rightward, backwards(leftward, lengths)])
