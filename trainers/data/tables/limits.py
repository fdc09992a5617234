"""How much input is accepted."""

from dataclasses import dataclass

from trainers.errors import UserError
from trainers.phrasing import megabytes

MOST_COLUMNS = 2_000
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767


@dataclass(frozen=True)
class Limits:
    """The defaults suit one person's own machine. A public host passes smaller ones."""

    file_bytes: int = 2_000_000_000
    unpacked_bytes: int = 4_000_000_000
    rows: int = 5_000_000
    cells: int | None = None  # that a workbook's sheets may span; checking costs a second pass
    classes: int = 1_000
    text_characters: int = 100_000

    def check_file(self, name: str, size: int) -> None:
        if size > self.file_bytes:
            raise UserError(f"{name} is {megabytes(size)}; the limit is {megabytes(self.file_bytes)}.")

    def check_unpacked(self, name: str, size: int, is_whole: bool = True) -> None:
        if size > self.unpacked_bytes:
            amount = megabytes(size) if is_whole else "too large"
            raise UserError(f"{name} is {amount} unpacked; the limit is {megabytes(self.unpacked_bytes)}.")

    def too_many_rows(self, name: str) -> UserError:
        return UserError(f"{name} has more than {self.rows:,} rows, which is the limit.")

    def too_long(self, place: str) -> UserError:
        return UserError(f"{place}: a text is longer than the limit of {self.text_characters:,} characters.")


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UserError(f"{name} has more than {MOST_COLUMNS:,} columns, which is the limit.")
