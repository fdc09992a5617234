"""What a visitor to a public page may use."""

from collections.abc import Sequence
from typing import Self

from pydantic import PositiveFloat, PositiveInt, ValidationError

from trainers.data.tables import Limits
from trainers.errors import UserError
from trainers.model.classifier import MAX_CHARACTERS
from trainers.phrasing import duration
from trainers.runs.jobs import Allowance
from trainers.settings import Settings
from trainers.training.configuration import parse_changes

MB = 1_000_000


class PublicLimits(Settings):
    training_minutes: PositiveFloat = 15
    memory_mb: PositiveInt = 4000
    model_mb: PositiveFloat = 60
    queue: PositiveInt = 10
    upload_mb: PositiveFloat = 50
    rows: PositiveInt = 200_000
    file_seconds: PositiveFloat = 120
    visitor_mb: PositiveFloat = 600
    disk_mb: PositiveFloat = 10_000
    run_hours: PositiveFloat = 48
    file_hours: PositiveFloat = 2

    @classmethod
    def changed(cls, pairs: Sequence[str]) -> Self:
        try:
            return cls.model_validate(parse_changes(pairs))
        except ValidationError as invalid:
            raise UserError(
                f"--limit cannot take this {invalid.errors()[0]['loc'][0]}. "
                f"It takes numbers above 0 for {', '.join(cls.model_fields)}."
            ) from None

    @property
    def tables(self) -> Limits:
        upload = int(self.upload_mb * MB)
        return Limits(file_bytes=upload, unpacked_bytes=4 * upload, rows=self.rows, cells=50 * self.rows)

    @property
    def allowance(self) -> Allowance:
        return Allowance(
            60 * self.training_minutes, self.memory_mb * MB, self.model_mb * MB, self.visitor_mb * MB
        )

    def described(self, training: bool) -> list[tuple[str, str]]:
        of_runs = [
            ("Training time", f"{duration(60 * self.training_minutes)} a run"),
            ("Queue", f"one run trains at a time; {self.queue} places, one for each visitor"),
            ("Memory", f"{self.memory_mb:,} MB a run"),
            ("Model size", f"{self.model_mb:,g} MB"),
            ("Runs", f"deleted {self.run_hours:g} hours after they end, so export what you want to keep"),
            ("Labels", f"deleted with their table {self.run_hours:g} hours after you last label or train"),
        ]
        of_all = [
            ("Text", f"{MAX_CHARACTERS:,} characters"),
            ("Upload", f"{self.upload_mb:,g} MB and {self.rows:,} rows"),
            ("Work on a file", f"{duration(self.file_seconds)} to label, score or export"),
            ("Your files", f"uploads and downloads are deleted after {self.file_hours:g} hours"),
            ("Disk", f"{self.visitor_mb:,g} MB a visitor, {self.disk_mb:,g} MB for all"),
        ]
        return of_all + of_runs if training else of_all
