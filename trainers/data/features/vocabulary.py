"""Tokens to the ids that a sequence network reads."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainers.data.features.batches import UNKNOWN, Encoded
from trainers.data.features.interface import Arrays, Features, Texts
from trainers.data.features.tokenizers import TokenizedTexts

FIRST_WORD = UNKNOWN + 1
_DIGEST_LENGTH = 17
_BY_WORD = (".table", ".letter_weight")  # the stored weights that have a row for each word


def digest_of(word: str) -> str:
    """A one-way name for a word. No token looks like one, as # is always a token by itself."""
    return "#" + hashlib.sha256(word.encode(errors="replace")).hexdigest()[: _DIGEST_LENGTH - 1]


def are_digests(words: list[str]) -> bool:
    return bool(words) and all(len(word) == _DIGEST_LENGTH and word[0] == "#" for word in words[:2])


@dataclass(frozen=True)
class Vocabulary(Features):
    kind = "words"
    words: list[str]  # or their digests

    @classmethod
    def count(cls, sources: Iterable[TokenizedTexts], size: int, min_count: int) -> "Vocabulary":
        """The `size` commonest words that occur `min_count` times, in order of first appearance."""
        counts: Counter[str] = Counter()
        for texts in sources:
            counts.update(dict(zip(texts.words, texts.word_counts().tolist(), strict=True)))
        kept = {word for word, count in counts.most_common(size) if count >= min_count}
        return cls([word for word in counts if word in kept])

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, FIRST_WORD)}

    @property
    def size(self) -> int:
        return FIRST_WORD + len(self.words)

    def id_of(self, word: str) -> int:
        return self.ids.get(digest_of(word) if self._is_concealed else word, UNKNOWN)

    @cached_property
    def _is_concealed(self) -> bool:
        return are_digests(self.words)

    def knows(self, word: str) -> bool:
        return self.id_of(word) != UNKNOWN

    def shareable(self, conceal: bool, weights: Arrays) -> tuple["Vocabulary", Arrays]:
        """Sorted, since the order of first appearance spells out sentences, and `weights` sorted to match."""
        words = list(map(digest_of, self.words)) if conceal and not self._is_concealed else self.words
        order = sorted(range(len(words)), key=words.__getitem__)
        rows = [*range(FIRST_WORD), *(FIRST_WORD + place for place in order)]
        by_word = {name: values[rows] for name, values in weights.items() if name.endswith(_BY_WORD)}
        return Vocabulary([words[place] for place in order]), weights | by_word

    def encode(self, texts: Texts) -> Encoded:
        ids = np.array(list(map(self.id_of, texts.tokens.words)), np.int32)
        return Encoded(ids[texts.tokens.tokens], texts.tokens.offsets)
