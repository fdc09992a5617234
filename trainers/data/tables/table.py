"""The one shape that every format is read into."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

from trainers.errors import UserError

from .limits import Limits, check_width

SAMPLE_ROWS = 1_000
Cell = str | float | None
AddedCells = Iterable[tuple[int, Sequence[Cell]]]  # by their rows' lines, in order


class Row(NamedTuple):
    line: int  # Where the row starts in the user's file, from 1.
    cells: list[str]


class Notice(NamedTuple):
    line: int  # 0 when it concerns a whole sheet or file.
    action: str  # "dropped", "merged" or "kept".
    reason: str


class Origin(NamedTuple):
    """What a file held beyond its cells' texts, so that it can be given back."""

    encoding: str = ""  # A workbook has none.
    workbook: bytes = b""  # Only one that can be given back.
    objects: Callable[[], Iterator[dict[str, Any]]] | None = None  # In JSON, one for each row.
    suffix: str = ""  # Of the format that it goes back in, unless that is CSV, TSV or JSON Lines.
    # Writes the file itself to a path, given the header's line, and the names and cells of new columns.
    extend: Callable[[Path, int, list[str], AddedCells], None] | None = None
    compression: str = ""  # Such as .gz.


NO_ORIGIN = Origin()


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


class Table:
    """Named columns over rows that are read afresh each time they are asked for.

    Making one reads the rows through once, so that a fault on the last line is reported before any
    long job has started on the first.
    """

    def __init__(
        self,
        name: str,
        header: Row | None,
        records: Callable[[], Iterator[Row]],
        limits: Limits,
        notices: Iterable[Notice] = (),
        is_folder: bool = False,
        origin: Origin = NO_ORIGIN,
    ) -> None:
        self.name = name
        self.has_header = header is not None
        self.header_line = header.line if header else 0
        self.limits, self.origin = limits, origin
        self.notices = list(notices)  # What was left out: titles, other sheets, stray files.
        self.is_folder = is_folder
        self.row_count = 0
        self._records = records

        names = [" ".join(cell.split()) for cell in header.cells] if header else []
        if max(map(len, names), default=0) > limits.text_characters:
            raise limits.too_long(f"The header of {name}")
        sample, filled = self._survey()
        self._kept = sorted(filled | {index for index, name in enumerate(names) if name})
        if not sample:
            raise UserError(f"{name} has a header but no rows." if self._kept else f"{name} is empty.")
        check_width(name, len(self._kept))
        self.columns = _unique(names[index] if index < len(names) else "" for index in self._kept)
        self.header = self._fit(header.cells) if header else self.columns  # As it was typed.
        self.empty_columns = [
            column for column, index in zip(self.columns, self._kept, strict=True) if index not in filled
        ]
        # Drawn from the whole table, because many are sorted by label.
        self.sample = [self._fit(cells) for cells in sample]

    def rows(self) -> Iterator[Row]:
        """The data rows in order, with the blank rows between them."""
        width = len(self._kept)
        has_gaps = self._kept[-1] != width - 1
        for _, row in zip(range(self.row_count), self._records(), strict=False):
            yield Row(row.line, self._fit(row.cells)) if has_gaps or len(row.cells) != width else row

    def expecting(self, *names: str) -> "Table":
        """This table, with its first row as the header if no other was found and it has one of `names`."""
        first = next(row for row in self._records() if not is_blank(row.cells))
        wanted = {part.strip().casefold() for name in names for part in (name, *name.split(","))} - {""}
        if self.has_header or wanted.isdisjoint(cell.strip().casefold() for cell in first.cells):
            return self
        records = rows_below(first.line, self._records)
        return Table(self.name, first, records, self.limits, self.notices, origin=self.origin)

    def _fit(self, cells: list[str]) -> list[str]:
        return [cells[index] if index < len(cells) else "" for index in self._kept]

    def _survey(self) -> tuple[list[list[str]], set[int]]:
        """Count and check the rows. Returns a sample, and the columns that have a value."""
        sample: list[list[str]] = []
        chance = random.Random(0).random
        filled, first_empty = set[int](), 0
        for count, (line, cells) in enumerate(self._records(), 1):
            joined = "".join(cells)
            if not joined.strip():
                continue
            if count > self.limits.rows:
                raise self.limits.too_many_rows(self.name)
            if len(joined) > self.limits.text_characters < max(map(len, cells)):
                raise self.limits.too_long(f"{self.name}, line {line}")
            self.row_count = count
            if len(cells) > first_empty:
                filled.update(index for index in range(first_empty, len(cells)) if cells[index].strip())
                check_width(self.name, len(filled))
                while first_empty in filled:
                    first_empty += 1
            if len(sample) < SAMPLE_ROWS:
                sample.append(cells)
            elif (slot := int(chance() * count)) < SAMPLE_ROWS:
                sample[slot] = cells
        return sample, filled


def rows_below(line: int, records: Callable[[], Iterator[Row]]) -> Callable[[], Iterator[Row]]:
    return lambda: dropwhile(lambda row: row.line <= line, records())


def _unique(names: Iterable[str]) -> list[str]:
    """Names that differ even when case is ignored, which is how users choose them."""
    taken: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        candidate = stem = name or f"column {position}"
        copy = 1
        while candidate.casefold() in taken:
            copy += 1
            candidate = f"{stem} ({copy})"
        taken[candidate.casefold()] = candidate
    return list(taken.values())
