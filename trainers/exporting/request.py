"""What is to be exported, and how it is to be shown."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from trainers.data.dataset import Examples
from trainers.data.progress import Progress, silent
from trainers.errors import UserError
from trainers.model.card import Card
from trainers.storage import ASSETS

MOST_EXAMPLES = 12
_LONGEST = {"title": 200, "description": 1000, "example": 2000, "tab's name": 200}


@dataclass(frozen=True)
class Exported:
    """A model's own folder, and what only the owner of that folder can tell of it."""

    folder: Path
    title: str
    # For each task, the rows behind its scores. It raises UserError if they are not here.
    scored_rows: Callable[[Path, Card, Progress], Mapping[str, Examples]]


@dataclass(frozen=True)
class ExportOptions:
    title: str = ""
    description: str = ""
    examples: Sequence[str] | Sequence[Sequence[str]] = ()  # one list for all models, or one for each
    tabs: Sequence[str] = ()
    precision: float | None = None
    data: Path | None = None  # a labelled table, to score a quantized model on
    progress: Progress = silent

    def __post_init__(self) -> None:
        if isinstance(self.examples, str) or isinstance(self.tabs, str):
            raise UserError("Give examples and tabs as lists of texts.")
        if any(len(own) > MOST_EXAMPLES for own in self._example_lists):
            raise UserError(f"A model can have {MOST_EXAMPLES} examples at most.")
        examples = [example for own in self._example_lists for example in own]
        given = [self.title], [self.description], examples, self.tabs
        for (name, longest), texts in zip(_LONGEST.items(), given, strict=True):
            for text in texts:
                if len(text) > longest:
                    raise UserError(f"The {name} has {len(text):,} characters; the limit is {longest:,}.")
                if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
                    raise UserError(f"The {name} has a character that is not text.")

    @property
    def _example_lists(self) -> list[list[str]]:
        flat = [example for example in self.examples if isinstance(example, str)]
        lists = [flat] if flat else self.examples
        return [[example.strip() for example in own if example.strip()] for own in lists]

    def examples_for(self, models: int) -> list[list[str]]:
        lists = self._example_lists or [[]]
        if len(lists) not in (1, models):
            raise UserError(f"There are {len(lists)} lists of examples. Give one, or one for each model.")
        return lists if len(lists) == models else lists * models


def usual_examples(card: Card) -> list[str]:
    """Those of its tab in the page. No row of a table is ever one."""
    if card.from_table:
        return []
    by_name = json.loads((ASSETS / "examples.json").read_bytes())
    return by_name.get(card.recipe) or by_name.get(card.recipe.partition("-")[0], [])
