"""Tokens to the ids that a sequence network reads."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainers.data.features.batches import Encoded
from trainers.data.features.tokenizers import TokenizedTexts

UNKNOWN, FIRST_WORD = 1, 2  # 0 is padding


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]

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

    def knows(self, word: str) -> bool:
        return word in self.ids

    def encode(self, texts: TokenizedTexts) -> Encoded:
        ids = np.array([self.ids.get(word, UNKNOWN) for word in texts.words], np.int32)
        return Encoded(ids[texts.tokens], texts.offsets)

    def arrays(self) -> dict[str, np.ndarray]:
        """What there is to store besides the words."""
        return {}
