"""The bases of what is stored as JSON, and of every group of settings."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with other values, which are not checked."""
        return self.model_copy(update=changes)


class Settings(Record):
    """Fields, ranges and help texts drive the form and `--set`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
