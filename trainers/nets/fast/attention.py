"""Multi-head self-attention (Vaswani et al. 2017), on packed rows.

Texts of nearly the same length go through the kernels together, in groups whose scores fit the processor's
cache. Only here are they padded. A vector, below, is one head's part of one token's row.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from mindspore import Tensor

from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import BatchMatMul, batch_matmul, batch_matmul_transposed, softmax
from trainers.nets.fast.packing import Packing, rounded_up
from trainers.nets.fast.steps import chunks_of

_MOST_SCORES = 1 << 18  # in a group of several texts
_transposed_batch_matmul = BatchMatMul(transpose_a=True)


def attention(rows: Tensor, packing: Packing, heads: int) -> Tensor:
    """softmax(Q Kᵀ / √d) V in each head, from queries, keys and values side by side, [N, 3D], to [N, D]."""
    if isinstance(packing.lengths, Symbol):
        size = rows.width // 3 // heads
        vectors = rows.apply("Reshape", last=(3 * heads, size)).apply("Transpose", perm=(2, 1, 0, 3))
        q, k, v = (
            vectors.apply("Slice", start=n * heads, stop=(n + 1) * heads) for n in range(3)
        )  # [h, B, T, d]
        padding = rows.ruled_out(packing.lengths.column()).apply("Transpose", perm=(1, 2, 0))  # [B, 1, T]
        scores = (q * size**-0.5).apply("BatchMatMul", k.apply("Transpose", perm=(0, 1, 3, 2))) + padding
        heard = scores.apply("Softmax").apply("BatchMatMul", v).apply("Transpose", perm=(2, 1, 0, 3))
        return heard.apply("Reshape", last=(heads * size,), width=heads * size)
    if heads not in packing.layouts:
        packing.layouts[heads] = _groups(packing, heads)
    return _attention(rows, packing.layouts[heads], heads)


class _Group(NamedTuple):
    tokens: np.ndarray  # [texts, T]: each text's rows; padding repeats its last
    is_real: np.ndarray  # [texts, T]
    vectors: np.ndarray  # [3, texts * heads, T]: its queries, keys and values among all vectors
    paddings: list[tuple[slice, int]]  # texts of one length, and that length


def _groups(packing: Packing, heads: int) -> list[_Group]:
    lengths, groups = packing.lengths.tolist(), []
    for width, members in groupby(np.argsort(lengths), lambda text: rounded_up(lengths[text])):
        alike, steps = np.array(list(members)), np.arange(width)
        fitting = min(256, max(1, _MOST_SCORES // (heads * width * width)))
        for chunk in chunks_of(len(alike), 1 << fitting.bit_length() - 1):
            counts = packing.lengths[alike[chunk], None]
            tokens = packing.offsets[alike[chunk], None] + np.minimum(steps, counts - 1)
            vectors = tokens[:, None] * 3 * heads + np.arange(3 * heads).reshape(3, 1, heads, 1)
            paddings = [
                (slice(first * heads, (first + texts) * heads), length)
                for length, first, texts in zip(*np.unique(counts, True, return_counts=True), strict=True)
            ]
            groups.append(_Group(tokens, steps < counts, vectors.reshape(3, -1, width), paddings))
    return groups


@with_backward
def _attention(rows: Tensor, groups: list[_Group], heads: int) -> tuple[Tensor, Backward]:
    count, size = rows.shape[0], rows.shape[1] // 3 // heads
    vectors, heard = rows.asnumpy().reshape(-1, size), np.zeros((count, heads, size), np.float32)

    def attended(group: _Group) -> tuple[Tensor, ...]:
        """Scaled queries, keys and values [texts * heads, T, d], and the shares of attention [..., T, T]."""
        gathered = vectors.take(group.vectors, 0)
        gathered[0] *= size**-0.5
        q, k, v = map(Tensor.from_numpy, gathered)
        scores = batch_matmul_transposed(q, k)
        written = scores.asnumpy()  # the scores' own memory; adding a mask would pass over all of them
        for texts, length in group.paddings:
            written[texts, :, length:] = -1e9
        return q, k, v, softmax(scores)

    def put(target: np.ndarray, group: _Group, by_head: Tensor) -> None:
        """[texts * heads, T, d] into its tokens' rows of [N, heads, d]."""
        by_token = by_head.asnumpy().reshape(len(group.tokens), heads, -1, size).swapaxes(1, 2)
        target[group.tokens[group.is_real]] = by_token[group.is_real]

    for group in groups:
        _, _, v, shares = attended(group)
        put(heard, group, batch_matmul(shares, v))

    def backward(by_rows: np.ndarray) -> list[np.ndarray]:
        by_vectors = np.zeros((count, 3, heads, size), np.float32)
        for group in groups:
            q, k, v, shares = attended(group)  # again: keeping the shares would take T times the memory
            by_token = by_rows[group.tokens] * group.is_real[..., None]
            by_heard = Tensor.from_numpy(
                by_token.reshape(*group.tokens.shape, heads, size).swapaxes(1, 2).copy().reshape(v.shape)
            )
            by_scores = batch_matmul_transposed(by_heard, v)
            by_shares, chances = by_scores.asnumpy(), shares.asnumpy()
            by_shares -= np.einsum("btk,btk->bt", by_shares, chances)[..., None]
            by_shares *= chances  # now through the softmax
            put(by_vectors[:, 0], group, batch_matmul(by_scores, k))
            put(by_vectors[:, 1], group, _transposed_batch_matmul(by_scores, q))
            put(by_vectors[:, 2], group, _transposed_batch_matmul(shares, by_heard))
        by_vectors[:, 0] *= size**-0.5
        return [by_vectors.reshape(count, -1)]

    return Tensor.from_numpy(heard.reshape(count, -1)), backward
