"""What a model is made of and how it is trained, with one flat name for each setting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import Field, ValidationError
from pydantic.fields import FieldInfo

from trainers.data.features.tokenizers import TokenizerName
from trainers.errors import UserError
from trainers.settings import Settings
from trainers.training.options import Member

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


class Configuration(Settings):
    name: str
    tokenizer: TokenizerName = "words"
    members: dict[str, Member]  # the main network first; the model blends them all

    seed: int = Field(0, ge=0, lt=1 << 32, description="The same seed gives the same model.")
    max_tokens: int = Field(1000, ge=1, le=10_000, description="Most tokens of a text that the model reads.")
    balance: float = Field(
        0.0, ge=0, le=1, description="Share of the log prior taken off, which favours the rarer classes."
    )
    calibrate_by_length: bool = Field(False, description="Calibrate short and long texts apart.")
    most_on_short: dict[str, float] = Field({})  # limits on members' weights in the blend, for short texts
    unfamiliar_share: float = Field(
        0.0,
        ge=0,
        le=0.5,
        description="Share of ordinary texts that may be marked as unlike the training texts.",
    )
    unfamiliar_up_to: float = 1.0  # a confidence
    no_opinion_below: float = Field(
        0.0, ge=0, lt=1, description="A confidence under which the answer is noted as no clear opinion."
    )

    @property
    def calibrates_prior(self) -> bool:
        return False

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

    def public_values(self) -> dict[str, Any]:
        """For a card. A model travels, and must not tell where its maker keeps their files."""
        return {key: Path(s.value).name if s.is_path else s.value for key, s in self.settings().items()}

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
    described = {name: field for name, field in type(group).model_fields.items() if field.description}
    return {name: Setting((*location, name), getattr(group, name), described[name]) for name in described}
