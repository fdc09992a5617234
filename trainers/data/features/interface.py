"""What a member of a model does to turn raw text into its network's inputs. Exported scripts use this too."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from trainers.data.features.batches import Encoded
from trainers.data.features.tokenizers import Token, TokenizedTexts, Tokenizer

Arrays = dict[str, np.ndarray]


@dataclass(eq=False)
class Texts:
    """Texts as typed. Members that read the model's own tokens share the work of finding them."""

    raw: Sequence[str]
    tokenizer: Tokenizer
    max_tokens: int
    progress: Callable[[str, float, float], None] = lambda *report: None  # of slow work on them

    def __len__(self) -> int:
        return len(self.raw)

    @cached_property
    def whole(self) -> TokenizedTexts:
        return self.tokenizer.tokenize(self.raw)

    @cached_property
    def tokens(self) -> TokenizedTexts:
        return self.whole.first(self.max_tokens)

    def spans(self, row: int) -> list[Token]:
        return self.tokenizer.tokens(self.raw[row])[: self.max_tokens]


class Features(ABC):
    """A member's fitted features. They are stored as `words` and `arrays`."""

    words: list[str]
    kind: ClassVar[str] = ""  # what an exported script knows them by; without it, there can be none
    cost: ClassVar[float] = 10  # of answering with them, beside the other members

    @property
    @abstractmethod
    def size(self) -> int:
        """Of the network's input layer."""

    @abstractmethod
    def encode(self, texts: Texts) -> Encoded: ...

    @abstractmethod
    def knows(self, word: str) -> bool:
        """Whether one of the model's tokens means anything to this member."""

    @abstractmethod
    def shareable(self, conceal: bool, weights: Arrays) -> tuple[Self, Arrays]:
        """Features and weights that answer the same and spell out no sentence; with `conceal`, no word."""

    def spans(self, texts: Texts, row: int) -> list[Token]:
        """Where in one of the texts each step of its inputs stands."""
        return texts.spans(row)

    def arrays(self) -> Arrays:
        return {}

    def graph_inputs(self, texts: Texts) -> Arrays:
        """What an exported graph takes for this member, besides the texts' lengths."""
        encoded = self.encode(texts)
        return {"ids": encoded.rectangle(encoded.ids)}

    def graph_arguments(self, declare: Callable[..., Any], lengths: Any) -> tuple:
        """The network's arguments, from inputs that are made by `declare(name, type, *axes)`."""
        return declare("ids", np.int32, "batch", "length"), lengths
