"""A batch with no padding, for an encoder: the tokens of one text after another, as rows [N, D].

N is rounded up, with rows that nothing reads, as MindSpore keeps memory for each shape that it sees.
On symbols, the rows are a padded sequence [T, B, D], like any other.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from mindspore import Tensor
from scipy.sparse import csr_array

from trainers.data.features.ragged import offsets_of
from trainers.errors import UserError
from trainers.nets.fast import steps
from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Symbol
from trainers.nets.fast.operations import take


def rounded_up(count: int) -> int:
    """To whole vector registers, and to one of 16 sizes in each doubling."""
    step = max(16, 1 << count.bit_length() >> 5)
    return -(-count // step) * step


class Packing:
    """Where the texts of a batch stand in its rows."""

    def __init__(self, lengths: np.ndarray) -> None:
        self.lengths = lengths
        self.layouts: dict[int, Any] = {}  # attention's, worked out once for all layers

    @cached_property
    def offsets(self) -> np.ndarray:
        return offsets_of(self.lengths)

    @property
    def tokens(self) -> int:
        return int(self.offsets[-1])

    def rows(self, states: np.ndarray) -> Tensor:
        """Rows from the tokens' states [tokens, D], which may be in half precision."""
        rows = np.zeros((rounded_up(self.tokens), states.shape[1]), np.float32)
        rows[: self.tokens] = states
        return Tensor.from_numpy(rows)

    def states(self, rows: Tensor) -> np.ndarray:
        """The tokens' states [tokens, D], to keep."""
        return rows.asnumpy()[: self.tokens].copy()

    def embed(self, ids: np.ndarray, words: Callable[..., np.ndarray], positions: np.ndarray) -> Tensor:
        """Ids [B, T] to rows: each token's vector plus that of its position."""
        if isinstance(ids, Symbol):
            vectors = take(words(slice(None)), ids.T)
            places = (vectors.counted() - 1) * vectors.within(self.lengths.column())  # 0 for padding
            return vectors + take(positions, places.apply("ReduceMax", axis=2).apply("Whole"))
        if (longest := self.lengths.max()) > len(positions):
            raise UserError(f"The encoder reads {len(positions)} tokens at a time, not {longest}.")
        texts, places = np.nonzero(np.arange(ids.shape[1]) < self.lengths[:, None])
        return self.rows(words(ids[texts, places])) + self.rows(positions[places])

    def pool(self, rows: Tensor, how: Literal["mean", "cls", "max"]) -> Tensor:
        """Rows to [B, D]."""
        if isinstance(rows, Symbol):
            return steps.pool(rows, self.lengths, "first" if how == "cls" else how)
        if how == "cls":
            return take(rows, self.offsets[:-1])
        return _highest(rows, self.offsets) if how == "max" else _weighted(rows, self._shares)

    @cached_property
    def _shares(self) -> csr_array:
        """[B, N]: of each row in each text's mean. A dense product would have a new shape for each batch."""
        shares = np.repeat(1 / self.lengths, self.lengths).astype(np.float32)
        shape = len(self.lengths), rounded_up(self.tokens)
        return csr_array((shares, np.arange(self.tokens), self.offsets), shape)


@with_backward
def _weighted(rows: Tensor, shares: csr_array) -> tuple[Tensor, Backward]:
    return Tensor.from_numpy(shares @ rows.asnumpy()), lambda by_means: [shares.T @ by_means]


@with_backward
def _highest(rows: Tensor, offsets: np.ndarray) -> tuple[Tensor, Backward]:
    values = rows.asnumpy()
    winners = np.array([start + values[start:end].argmax(0) for start, end in pairwise(offsets)])

    def backward(by_highest: np.ndarray) -> list[np.ndarray]:
        by_rows = np.zeros_like(values)
        np.put_along_axis(by_rows, winners, by_highest, 0)
        return [by_rows]

    return Tensor.from_numpy(np.take_along_axis(values, winners, 0)), backward
