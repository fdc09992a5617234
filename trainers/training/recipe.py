"""A recipe: everything that decides what a run trains, with one flat name for each setting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

from pydantic import Field, ValidationError
from pydantic.fields import FieldInfo

from trainers.data.dataset import Dataset, Task
from trainers.data.features.tokenizers import TokenizerName
from trainers.data.features.vector_files import find_glove
from trainers.data.progress import Progress
from trainers.data.public.download import find
from trainers.data.public.sources import GLOVE, Source
from trainers.data.table_dataset import load_tables
from trainers.errors import UserError
from trainers.nets.options import EmbeddingOptions
from trainers.settings import Settings
from trainers.training.options import Member

if TYPE_CHECKING:
    from trainers.training.publisher import Trained
    from trainers.training.session import Session

Location = tuple[str, ...]


@dataclass(frozen=True)
class Setting:
    """A field that the user may change. Only fields with a help text are settings."""

    location: Location  # within the recipe's nested fields
    value: Any
    field: FieldInfo

    @property
    def help(self) -> str:
        return self.field.description or ""

    @property
    def text(self) -> str:
        """The value as it would be typed."""
        return ",".join(map(str, self.value)) if isinstance(self.value, tuple) else str(self.value)

    @property
    def is_path(self) -> bool:
        return self.location[-1].endswith("_file")

    @property
    def choices(self) -> list[str]:
        def literals(annotation: Any) -> Iterator[str]:
            for argument in get_args(annotation):
                yield from [argument] if isinstance(argument, str) else literals(argument)

        return list(literals(self.field.annotation))


class Recipe(Settings):
    """Trainer modules subclass this to say where the data comes from and, if need be, how to train on it."""

    name: str
    summary: str
    seconds: float  # about how long the unchanged recipe trains on two cores
    tokenizer: TokenizerName = "words"
    members: dict[str, Member]  # the main network first; the model blends them all

    seed: int = Field(0, ge=0, lt=1 << 32, description="The same seed gives the same model.")
    max_tokens: int = Field(1000, ge=1, le=10_000, description="Most tokens of a text that the model reads.")
    balance: float = Field(
        0.0, ge=0, le=1, description="Share of the log prior taken off, which favours the rarer classes."
    )
    calibrate_by_length: bool = Field(False, description="Calibrate short and long texts apart.")
    data_file: str = Field("", description="A table to train on in place of the recipe's own data.")
    test_file: str = Field("", description="A table to test on; otherwise rows are held out.")
    text_column: str = Field("", description="The table's text column; guessed if empty.")
    label_column: str = Field("", description="The table's label column; guessed if empty.")
    encoding: str = Field("", description="The table's encoding, such as cp1250; detected if empty.")

    def sources(self) -> list[Source]:
        """The downloads that `load_own` reads. Training may need more: see `downloads`."""
        return []

    def downloads(self) -> list[Source]:
        return ([] if self.data_file else self.sources()) + [GLOVE] * bool(self._glove_sizes())

    def missing_downloads(self) -> list[Source]:
        has_glove = all(map(find_glove, self._glove_sizes()))
        return [source for source in self.downloads() if not (has_glove if source is GLOVE else find(source))]

    def _glove_sizes(self) -> list[int]:
        networks = [member.network for member in self.members.values()]
        return [
            n.embedding_size for n in networks if isinstance(n, EmbeddingOptions) and n.vectors == "glove"
        ]

    def load_own(self, progress: Progress) -> Dataset:
        raise UserError(f"{self.name} needs a table to train on: give one with --data FILE.")

    def load(self, progress: Progress) -> Dataset:
        if self.data_file:
            progress("Reading the table", 0, 0)
            test = Path(self.test_file) if self.test_file else None
            columns = self.text_column, self.label_column
            return load_tables(Path(self.data_file), test, *columns, self.seed, encoding=self.encoding)
        if self.test_file:
            raise UserError("--test-data goes with --data. To score a model on a table, use evaluate --data.")
        return self.load_own(progress)

    def holds_out_test(self, task: Task) -> bool:
        """Whether training leaves the task's test rows alone."""
        return True

    def plan(self, session: "Session") -> None:
        session.finish(self.train_members(session))

    def train_members(self, session: "Session", main: bool = True) -> list["Trained"]:
        """The quick partners first, and then the `main` network."""
        trained: list[Trained] = []
        for name, member in reversed(list(self.members.items())[not main :]):
            trained.append(session.train(name, member, session.prepare(member), alongside=list(trained)))
        return trained

    def expected_seconds(self, original: Self) -> float:
        """A rough time, scaled from the unchanged recipe by the work of its main network."""
        now, before = (next(iter(recipe.members.values())).training for recipe in (self, original))
        return self.seconds * now.work(before) / before.work(before)

    def settings(self) -> dict[str, Setting]:
        """The main network's settings have plain names; a partner's start with its name and a dot."""
        found = _settings_of(self, ())
        for number, (name, member) in enumerate(self.members.items()):
            for part in ("training", "network"):
                group = _settings_of(getattr(member, part), ("members", name, part))
                found |= {f"{name}.{key}" if number else key: setting for key, setting in group.items()}
        return found

    def values(self) -> dict[str, Any]:
        return {key: setting.value for key, setting in self.settings().items()}

    def with_foreign(self, values: Mapping[str, Any]) -> Self:
        """With the settings of a card. Its paths are someone else's words, and must never be opened here."""
        known = self.settings()
        return self.change(
            {key: value for key, value in values.items() if key in known and not known[key].is_path}
        )

    def change(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy. Values may be text, as typed on a command line."""
        settings, fields = self.settings(), self.model_dump()
        for typed_key, value in changes.items():
            key = typed_key.strip().replace("-", "_").removeprefix(f"{next(iter(self.members))}.")
            if key not in settings:
                close = get_close_matches(key, settings, 1)
                hint = f"Did you mean {close[0]}?" if close else f"`recipes {self.name}` lists them."
                raise UserError(f"{self.name} has no setting called {typed_key}. {hint}")
            setting = settings[key]
            if isinstance(setting.value, tuple) and isinstance(value, str):
                value = value.replace(",", " ").split()
            if setting.is_path and value:
                value = str(Path(value).expanduser().resolve())
            group = fields
            for step in setting.location[:-1]:
                group = group[step]
            group[setting.location[-1]] = value
        try:
            return self.model_validate(fields)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            names = [step for step in error["loc"] if isinstance(step, str)]
            if not names:
                raise UserError(reason) from None
            raise UserError(f"{names[-1]} cannot be {str(error['input'])[:40]!r}: {reason}.") from None


def parse_changes(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise UserError(f"A setting is written KEY=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


def _settings_of(group: Settings, location: Location) -> dict[str, Setting]:
    return {
        name: Setting((*location, name), getattr(group, name), field)
        for name, field in type(group).model_fields.items()
        if field.description
    }


@dataclass(frozen=True)
class Trainer:
    """What a trainer module offers: its recipes, and the model that ships with it."""

    name: str
    recipes: tuple[Recipe, ...]
    shipped: bool = True
