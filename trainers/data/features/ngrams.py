"""Texts as weighted bags of hashed word and character n-grams."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from trainers.data.features.batches import Bags, Encoded
from trainers.data.features.interface import Arrays, Features, Texts
from trainers.data.features.ragged import offsets_of, pieces
from trainers.data.features.tokenizers import TokenizedTexts
from trainers.data.features.vocabulary import are_digests, digest_of

Weighting = Literal["naive-bayes", "tf-idf", "counts"]  # a stored table has its number in this list

_EDGE = 0x9E3779B9  # stands before and after each text or word, so that n-grams know where they are
_MIX = np.uint32(0x85EBCA6B)
_PIECE = 4  # letters that an unseen word must share with a known one to count as known


@dataclass(frozen=True)
class Hashing:
    word_order: int
    character_order: int
    bits: int  # each kind of n-gram has 2**bits buckets of its own

    @property
    def buckets(self) -> int:
        return (2 if self.character_order else 1) << self.bits

    def counts(self, texts: TokenizedTexts) -> Iterator[csr_array]:
        """How often each bucket occurs in each text, a few hundred texts at a time."""
        codes = _codes(texts.words)
        if self.character_order:  # within words, so each distinct word is worked through once
            letters = TokenizedTexts.of(texts.words)
            points = np.array([ord(letter) for letter in letters.words], np.uint32)[letters.tokens]
            buckets, starts = self._hash(
                points, letters.offsets, min(2, self.character_order), self.character_order
            )
            spellings = TokenizedTexts([], buckets + (1 << self.bits), starts)
        for rows in pieces(texts.offsets, 1 << 16):
            offsets = texts.offsets[rows.start : rows.stop + 1]
            piece = TokenizedTexts(texts.words, texts.tokens[offsets[0] : offsets[-1]], offsets - offsets[0])
            counts = self._tally(*self._hash(codes[piece.tokens], piece.offsets, 1, self.word_order))
            if self.character_order:
                spelled = piece.expand(spellings)
                counts += self._tally(spelled.tokens, spelled.offsets)
            yield counts

    def grid(self, texts: TokenizedTexts) -> tuple[np.ndarray, ...]:
        """`_grid` for the texts' words."""
        return self._grid(_codes(texts.words)[texts.tokens], texts.offsets, self.word_order)

    def _grid(self, symbols: np.ndarray, offsets: np.ndarray, longest: int) -> tuple[np.ndarray, ...]:
        """With an edge at both ends of each row: the buckets [places, longest] of the runs that start at each
        place, the symbols left in the row from there, and the offsets of the rows."""
        symbols = np.insert(symbols, np.sort(np.concatenate([offsets[:-1], offsets[1:]])), _EDGE)
        offsets = offsets + 2 * np.arange(len(offsets))
        room = np.repeat(offsets[1:], np.diff(offsets)) - np.arange(len(symbols))
        buckets = np.zeros((len(symbols), longest), np.int32)
        hashes = np.zeros(len(symbols), np.uint32)
        for n in range(min(longest, len(symbols))):
            hashes = (hashes[: len(symbols) - n] ^ symbols[n:]) * _MIX
            hashes ^= hashes >> 15
            buckets[: len(hashes), n] = (hashes * _MIX) >> (32 - self.bits)
        return buckets, room, offsets

    def _hash(
        self, symbols: np.ndarray, offsets: np.ndarray, shortest: int, longest: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bucket of every run of symbols within a row, and the offsets of the rows."""
        buckets, room, offsets = self._grid(symbols, offsets, longest)
        fits = np.arange(shortest, longest + 1) <= room[:, None]
        counts = np.clip(room - shortest + 1, 0, fits.shape[1])
        return buckets[:, shortest - 1 :][fits], offsets_of(counts)[offsets]

    def _tally(self, buckets: np.ndarray, offsets: np.ndarray) -> csr_array:
        entries = np.ones(len(buckets), np.float32), buckets, offsets.astype(np.int32)
        counts = csr_array(entries, shape=(len(offsets) - 1, self.buckets))
        counts.sum_duplicates()
        return counts


@dataclass(frozen=True)
class NgramTable(Features):
    """The n-grams kept from the training texts, and how much each counts. Row 0 is padding."""

    kind = "ngrams"
    cost = 1

    words: list[str]  # that it knows; or the digests of those, and of their pieces
    hashing: Hashing
    kept: np.ndarray  # one bit for each bucket
    scales: np.ndarray  # [rows], float16
    weighting: Weighting

    @classmethod
    def from_arrays(cls, words: list[str], arrays: Arrays) -> "NgramTable":
        *hashing, weighting = arrays["hashing"].tolist()
        if not all(0 <= number <= most for number, most in zip(hashing, (6, 6, 24), strict=True)):
            raise ValueError("no table is hashed like this")
        hashed, kept = Hashing(*hashing), arrays.get("kept")
        if kept is None:
            mask = np.zeros(hashed.buckets, bool)
            mask[arrays["buckets"]] = True
            kept = np.packbits(mask)
        return cls(words, hashed, kept, arrays["scales"], get_args(Weighting)[weighting])

    def arrays(self) -> Arrays:
        """The kept buckets are stored as bits or as numbers, whichever is smaller."""
        hashing = [self.hashing.word_order, self.hashing.character_order, self.hashing.bits]
        hashing.append(get_args(Weighting).index(self.weighting))
        arrays = {"hashing": np.array(hashing, np.int32), "scales": self.scales}
        if 4 * self.size >= len(self.kept):
            return arrays | {"kept": self.kept}
        return arrays | {"buckets": np.flatnonzero(np.unpackbits(self.kept)).astype(np.int32)}

    @property
    def size(self) -> int:
        return len(self.scales)

    def knows(self, word: str) -> bool:
        signs = self._signs_of(word)
        return not self._known.isdisjoint(map(digest_of, signs) if self._is_concealed else signs)

    def shareable(self, conceal: bool, weights: Arrays) -> tuple["NgramTable", Arrays]:
        words = map(digest_of, self._known) if conceal and not self._is_concealed else self.words
        return replace(self, words=sorted(words)), weights

    def encode(self, texts: Texts) -> Bags:
        return self.weigh(self.hashing.counts(texts.tokens))

    def familiarity(self, texts: Texts, encoded: Encoded) -> np.ndarray:
        """The share of a text's distinct n-grams that the table has."""
        assert isinstance(encoded, Bags) and encoded.distinct is not None
        return encoded.lengths / np.maximum(encoded.distinct, 1)

    def graph_inputs(self, texts: Texts) -> Arrays:
        bags = self.encode(texts)
        return {"ids_{member}": bags.rectangle(bags.ids), "weights_{member}": bags.rectangle(bags.weights)}

    def graph_arguments(self, declare: Callable[..., Any], lengths: Any) -> tuple:
        axes = "batch", "ngrams_{member}"
        return declare("ids_{member}", np.int32, *axes), declare("weights_{member}", np.float32, *axes), None

    def weigh(self, chunks: Iterator[csr_array]) -> Bags:
        """Unless counts stay plain: scale them, then give a text's words, and its letters, unit length."""
        ids, weights, lengths, distinct = [], [], [], []
        for counts in chunks:
            texts = counts.shape[0]
            rows = self.rows[counts.indices]
            known = np.flatnonzero(rows)
            ends = np.searchsorted(known, counts.indptr)
            rows = rows[known]
            values = self._scales[rows]
            if self.weighting == "tf-idf":
                values *= 1 + np.log(counts.data[known])
            group = np.repeat(2 * np.arange(texts), np.diff(ends))
            if self.hashing.character_order:
                group += counts.indices[known] >> self.hashing.bits
            norms = np.sqrt(np.bincount(group, values * values, 2 * texts)).astype(np.float32)
            ids.append(rows)
            plain = self.weighting == "counts"
            weights.append(counts.data[known] if plain else values / np.maximum(norms, 1e-6)[group])
            lengths.append(np.diff(ends))
            distinct.append(np.diff(counts.indptr))
        offsets = offsets_of(np.concatenate(lengths))
        return Bags(np.concatenate(ids), offsets, np.concatenate(weights), np.concatenate(distinct))

    @cached_property
    def rows(self) -> np.ndarray:
        """Each bucket's row."""
        rows = np.zeros(self.hashing.buckets, np.int32)
        rows[np.unpackbits(self.kept).view(bool)] = np.arange(1, self.size, dtype=np.int32)
        return rows

    @cached_property
    def _scales(self) -> np.ndarray:
        return self.scales.astype(np.float32)

    @cached_property
    def _is_concealed(self) -> bool:
        return are_digests(self.words)

    @cached_property
    def _known(self) -> frozenset[str]:
        if self._is_concealed or self.hashing.character_order < _PIECE:
            return frozenset(self.words)
        return frozenset(sign for word in self.words for sign in self._signs_of(word))

    def _signs_of(self, word: str) -> Iterator[str]:
        """What a word is known by: itself and, where letters are counted, its pieces."""
        yield word
        if self.hashing.character_order >= _PIECE:
            yield from (f" {word[start : start + _PIECE]}" for start in range(len(word) - _PIECE + 1))


def _codes(words: list[str]) -> np.ndarray:
    return np.array([zlib.crc32(word.encode(errors="replace")) for word in words], np.uint32)


def build_table(
    texts: TokenizedTexts,
    labels: np.ndarray,
    orders: tuple[int, int],
    weighting: Weighting,
    min_count: int,
    max_rows: int,
) -> tuple[NgramTable, Bags]:
    """Choose and scale the n-grams of the training texts. Returns those texts encoded as well."""
    occurrences = max(len(texts.tokens), 1) * max(orders[0], 3 * orders[1])
    hashing = Hashing(*orders, bits=int(np.clip(np.log2(occurrences) + 5, 16, 23 if orders[1] else 24)))
    chunks = list(hashing.counts(texts))
    frequency = np.zeros(hashing.buckets, np.int32)
    for counts in chunks:
        np.add.at(frequency, counts.indices, np.int32(1))
    kept = np.flatnonzero(frequency >= min(min_count, frequency.max()))
    if len(kept) > max_rows:
        kept = np.sort(kept[np.argsort(-frequency[kept], kind="stable")[:max_rows]])
    scales = np.log((1 + len(texts)) / (1 + frequency[kept])) + 1
    mask = np.zeros(hashing.buckets, bool)
    mask[kept] = True
    if weighting == "naive-bayes":
        frequency[:] = 0
        frequency[kept] = np.arange(1, len(kept) + 1)
        scales = _class_contrast(chunks, frequency, len(kept), labels)
    words = [word for word, count in zip(texts.words, texts.word_counts(), strict=True) if count >= min_count]
    scales = np.concatenate([[0], scales]).astype(np.float16)
    table = NgramTable(words or texts.words, hashing, np.packbits(mask), scales, weighting)
    return table, table.weigh(chunks.pop(0) for _ in range(len(chunks)))


def _class_contrast(chunks: list[csr_array], row_of: np.ndarray, rows: int, labels: np.ndarray) -> np.ndarray:
    """How unevenly each n-gram falls on the classes: the spread of its smoothed log share.

    With two classes this is half the size of the log-count ratio of Wang and Manning (2012).
    """
    members = class_members(labels)
    members = members[:, np.flatnonzero(members.sum(0))]
    seen = np.ones((members.shape[1], rows + 1), np.float32)
    start = 0
    for counts in chunks:
        texts, classes = members[start : start + counts.shape[0]].nonzero()
        held = counts[texts]
        np.add.at(
            seen.ravel(),
            np.repeat(classes, np.diff(held.indptr)) * (rows + 1) + row_of[held.indices],
            np.float32(1),
        )
        start += counts.shape[0]
    by_class = seen[:, 1:]
    return np.log(by_class / by_class.sum(1, keepdims=True, dtype=np.float64).astype(np.float32)).std(0)


def class_members(labels: np.ndarray, classes: int = 0) -> csr_array:
    """Ones in [texts, classes], from a label for each text or a mask of them."""
    if labels.ndim == 2:
        return csr_array(labels, dtype=np.float32)
    shape = len(labels), classes or labels.max() + 1
    return csr_array((np.ones(len(labels), np.float32), (np.arange(len(labels)), labels)), shape)
