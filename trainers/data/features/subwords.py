"""Texts as windows of a pretrained encoder's subwords. Exported scripts use this too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import regex

from trainers.data.features.batches import Encoded
from trainers.data.features.interface import Arrays, Features, Texts
from trainers.data.features.ragged import offsets_of

_UNREAD = re.compile(r"<br\s*/?>|[\ud800-\udfff]", re.IGNORECASE)
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)


class Windows(NamedTuple):
    """One text."""

    ids: np.ndarray  # of every window end to end, each with its special tokens and the prompt
    lengths: np.ndarray  # of the windows
    spans: np.ndarray  # [ids, 2]: where each stands in the text; negative for those that do not


@dataclass(eq=False)
class Subwords(Features):
    kind = "subwords"
    words = []  # noqa: RUF012

    tokenizer: Any  # a `tokenizers.Tokenizer`, with no padding or truncation
    key: str  # members with the same key share an exported graph's inputs
    prompt: str
    window: int  # subwords that the encoder reads at a time
    max_subwords: int  # of a longer text, the opening quarter and the ending are read
    lower_case: bool
    latin_only: bool  # an English vocabulary spells out other scripts, and understands none

    @property
    def size(self) -> int:
        return self.tokenizer.get_vocab_size()

    def knows(self, word: str) -> bool:
        if self.latin_only and _NOT_LATIN.search(word):
            return False
        pieces = self.tokenizer.encode(_blanked(word), add_special_tokens=False).ids
        return bool(pieces) and self._unknown.isdisjoint(pieces)

    def shareable(self, conceal: bool, weights: Arrays) -> tuple[Self, Arrays]:
        return self, weights  # the vocabulary is the published one

    def windows(self, text: str) -> Windows:
        """A long text is cut into windows of even length."""
        whole = self.prompt + _blanked(text.lower() if self.lower_case else text)
        found = self.tokenizer.encode(whole.strip(), add_special_tokens=False)
        shift = len(whole) - len(whole.lstrip()) - len(self.prompt)
        ids, spans = np.array(found.ids, np.int32), np.array(found.offsets, np.int32).reshape(-1, 2) + shift
        opening, closing = self._special
        opening, own = [*opening, *ids[spans[:, 1] <= 0]], np.flatnonzero(spans[:, 1] > 0)
        if len(own) > self.max_subwords:
            own = np.delete(own, slice(self.max_subwords // 4, -(self.max_subwords * 3 // 4)))
        room = max(self.window - len(opening) - len(closing), 1)
        parts, around = np.array_split(own, max(-(-len(own) // room), 1)), (len(opening), len(closing))
        return Windows(
            np.concatenate([np.r_[opening, ids[part], closing] for part in parts]).astype(np.int32),
            np.array([len(part) + sum(around) for part in parts], np.int32),
            np.concatenate(
                [np.pad(spans[part].clip(0), (around, (0, 0)), constant_values=-1) for part in parts]
            ),
        )

    def encode(self, texts: Texts) -> Encoded:
        """A row for each window."""
        return joined(list(map(self.windows, texts.clipped)))

    def graph_inputs(self, texts: Texts) -> Arrays:
        read = list(map(self.windows, texts.clipped))
        encoded = joined(read)
        return {
            f"subwords_{self.key}": encoded.rectangle(encoded.ids),
            f"window_lengths_{self.key}": encoded.lengths.astype(np.int32),
            f"window_shares_{self.key}": window_shares([text.lengths for text in read]),
        }

    @cached_property
    def _special(self) -> tuple[list[int], list[int]]:
        """The ids before a text, and after it."""
        example = self.tokenizer.encode("a")
        own = [place for place, sequence in enumerate(example.sequence_ids) if sequence is not None]
        return example.ids[: own[0]], example.ids[own[-1] + 1 :]

    @cached_property
    def _unknown(self) -> set[int]:
        return set(map(self.tokenizer.token_to_id, ("[UNK]", "<unk>")))


def joined(texts: Sequence[Windows]) -> Encoded:
    lengths = np.concatenate([text.lengths for text in texts])
    return Encoded(np.concatenate([text.ids for text in texts]), offsets_of(lengths))


def window_shares(lengths: Sequence[np.ndarray]) -> np.ndarray:
    """[texts, windows]: a text's vector is the mean of its windows', each counting by its length."""
    owners = np.repeat(np.arange(len(lengths)), list(map(len, lengths)))
    shares = np.zeros((len(lengths), len(owners)), np.float32)
    shares[owners, np.arange(len(owners))] = np.concatenate(lengths)
    return shares / shares.sum(1, keepdims=True)


def _blanked(text: str) -> str:
    return _UNREAD.sub(lambda found: " " * len(found[0]), text)
