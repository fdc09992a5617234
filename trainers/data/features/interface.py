"""What a member of a model does to turn raw text into its network's inputs. Exported scripts use this too."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from trainers.data.features.batches import Encoded
from trainers.data.features.tokenizers import Token, TokenizedTexts, Tokenizer

Arrays = dict[str, np.ndarray]


class Excerpts(NamedTuple):
    text: str
    cuts: list[tuple[int, int, int, int]]  # where each opens and closes, and the span that it leaves out


@dataclass(eq=False)
class Texts:
    """Texts as typed. Members that read the model's own tokens share the work of finding them."""

    raw: Sequence[str]
    tokenizer: Tokenizer
    max_tokens: int
    progress: Callable[[str, float, float], None] = lambda *report: None  # of slow work on them
    memo: dict = field(default_factory=dict)  # what members have worked out, and others may use
    excerpts: "Excerpts | None" = None  # if they were all cut from one text
    is_public: ClassVar[bool] = False  # so what is made from them may go into the shared cache

    def __len__(self) -> int:
        return len(self.raw)

    @cached_property
    def whole(self) -> TokenizedTexts:
        return self.tokenizer.tokenize(self.raw)

    @cached_property
    def tokens(self) -> TokenizedTexts:
        return self.whole.first(self.max_tokens)

    @cached_property
    def clipped(self) -> list[str]:
        """Each as far as the model reads it."""
        is_cut = self.whole.lengths > self.max_tokens
        return [text[: self.spans(row)[-1].end] if is_cut[row] else text for row, text in enumerate(self.raw)]

    def spans(self, row: int) -> list[Token]:
        return self.tokenizer.tokens(self.raw[row])[: self.max_tokens]


class Features(ABC):
    """A member's fitted features. They are stored as `words` and `arrays`."""

    words: list[str]
    kind: ClassVar[str] = ""  # what an exported script knows them by; without it, there can be none
    cost: ClassVar[float] = 10  # of answering with them, beside the other members
    most_tokens: ClassVar[float] = inf  # that are encoded at one time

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

    def familiarity(self, texts: Texts, encoded: Encoded) -> np.ndarray | None:
        """For each text, a number that is higher the more it is like the training texts, if they can tell."""
        return None

    def spans(self, texts: Texts, row: int) -> list[Token]:
        """Where in one of the texts each step of its inputs stands."""
        return texts.spans(row)

    def arrays(self) -> Arrays:
        return {}

    def bundled(self) -> dict[str, Path]:
        """Files that have to travel with the model, by their names in its folder."""
        return {}

    def script_files(self) -> dict[str, bytes]:
        """What else an exported script needs. `{member}` in a name stands for the member's number."""
        return {}

    def graph_inputs(self, texts: Texts) -> Arrays:
        """What an exported graph takes for this member, besides the texts' lengths."""
        encoded = self.encode(texts)
        return {"ids_{member}": encoded.rectangle(encoded.ids)}

    def graph_arguments(self, declare: Callable[..., Any], lengths: Any) -> tuple:
        """The network's arguments, from inputs that are made by `declare(name, type, *axes)`."""
        return declare("ids_{member}", np.int32, "batch", "length"), lengths
