"""The one shape that every format is read into."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from trainers.errors import UserError

from .limits import Limits, check_width

SAMPLE_ROWS = 1_000


class Row(NamedTuple):
    line: int  # Where the row starts in the user's file, from 1.
    cells: list[str]


class Notice(NamedTuple):
    line: int  # 0 when it concerns a whole sheet or file.
    action: str  # "dropped", "merged" or "kept".
    reason: str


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
        header: list[str] | None,
        records: Callable[[], Iterator[Row]],
        limits: Limits,
        notices: Iterable[Notice] = (),
        is_folder: bool = False,
    ) -> None:
        self.name = name
        self.has_header = header is not None
        self.limits = limits
        self.notices = list(notices)  # What was left out: titles, other sheets, stray files.
        self.is_folder = is_folder
        self.row_count = 0
        self._records = records

        names = [" ".join(cell.split()) for cell in header or []]
        sample, self._kept = self._survey({index for index, name in enumerate(names) if name})
        self.columns = _unique(names[index] if index < len(names) else "" for index in self._kept)
        # Drawn from the whole table, because many are sorted by label.
        self.sample = [self._fit(cells) for cells in sample]

    def rows(self) -> Iterator[Row]:
        """The data rows in order, with the blank rows between them."""
        width = len(self._kept)
        has_gaps = self._kept[-1] != width - 1
        for _, row in zip(range(self.row_count), self._records(), strict=False):
            yield Row(row.line, self._fit(row.cells)) if has_gaps or len(row.cells) != width else row

    def _fit(self, cells: list[str]) -> list[str]:
        return [cells[index] if index < len(cells) else "" for index in self._kept]

    def _survey(self, used: set[int]) -> tuple[list[list[str]], list[int]]:
        """Count and check the rows. Returns a sample, and the columns that have a name or a value."""
        sample: list[list[str]] = []
        chance = random.Random(0).random
        width, unused = 0, set[int]()
        for count, (line, cells) in enumerate(self._records(), 1):
            joined = "".join(cells)
            if not joined.strip():
                continue
            if count > self.limits.rows:
                raise self.limits.too_many_rows(self.name)
            if len(joined) > self.limits.text_characters < max(map(len, cells)):
                raise self.limits.too_long(f"{self.name}, line {line}")
            self.row_count = count
            if len(cells) > width:
                width = len(cells)
                unused = set(range(width)) - used
            if unused:
                used |= {index for index in unused if index < len(cells) and cells[index].strip()}
                unused -= used
                check_width(self.name, len(used))
            if len(sample) < SAMPLE_ROWS:
                sample.append(cells)
            elif (slot := int(chance() * count)) < SAMPLE_ROWS:
                sample[slot] = cells
        if not sample:
            raise UserError(f"{self.name} has a header but no rows." if used else f"{self.name} is empty.")
        check_width(self.name, len(used))
        return sample, sorted(used)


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
