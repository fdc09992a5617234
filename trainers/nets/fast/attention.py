"""Multi-head attention (Vaswani et al. 2017)."""

import numpy as np
from mindspore import Tensor, ops

from trainers.nets.fast.operations import batch_matmul, batch_matmul_transposed, take


def attention(queries: Tensor, keys: Tensor, values: Tensor, lengths: np.ndarray, heads: int) -> Tensor:
    """softmax(Q Kᵀ / √d) V in each head, for queries [B * Q, D] on their text's keys [B * T, D]."""
    batch, size = len(lengths), keys.shape[1] // heads
    asked, steps = queries.shape[0] // batch, keys.shape[0] // batch

    def swapped(rows: Tensor, first: int, second: int) -> Tensor:
        """[B, first, second, size] to [B * second, first, size]. A gather is faster than a transpose."""
        order = np.arange(batch * first * second).reshape(batch, first, second).swapaxes(1, 2)
        return take(rows.reshape(-1, size), order).reshape(-1, first, size)

    scores = batch_matmul_transposed(swapped(queries, asked, heads), swapped(keys, steps, heads))
    padding = np.float32(-1e9) * (np.arange(steps) >= lengths[:, None])
    mask = Tensor.from_numpy(np.repeat(padding, heads * asked, 0).reshape(scores.shape))
    heard = batch_matmul(ops.softmax(scores * size**-0.5 + mask), swapped(values, steps, heads))
    return swapped(heard, heads, asked).reshape(queries.shape)
