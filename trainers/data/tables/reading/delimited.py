"""CSV, TSV and plain text files."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from trainers.data.tables.limits import Limits, check_width
from trainers.data.tables.table import SAMPLE_ROWS, Origin, Row, Table, is_blank
from trainers.errors import UserError

from .header import table_from_grid
from .marked_lines import find_marks
from .separators import SEPARATORS, Layout, find_layout, find_long_separator, split_outside_prose
from .source import Source

_EXCEL_HINT = re.compile(r'"?sep=([^\s"]|\t)"?[,;\s]*', re.IGNORECASE)
# The unit separator is in no one's text, so a line stays whole while its quotes are still understood.
_ONE_COLUMN = Layout("\x1f", 1)
_LONGEST_RECORD = 10_000_000


def read_delimited(source: Source, limits: Limits) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _LONGEST_RECORD))
    head = list(islice(_lines(source), SAMPLE_ROWS))
    origin = Origin(source.encoding)
    if split := find_marks(head):

        def marked_lines() -> Iterator[Row]:
            return (Row(number, split(line)) for number, line in enumerate(_lines(source), 1))

        return Table(source.name, Row(0, ["text", "label"]), marked_lines, limits, origin=origin)
    if long := find_long_separator(head):  # It is chosen so that nothing needs quoting.

        def split_lines() -> Iterator[Row]:
            return (Row(n, line.rstrip("\n").split(long)) for n, line in enumerate(_lines(source), 1))

        return table_from_grid(source.name, split_lines, limits, origin)
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    skip = 1 if hint else 0
    layout = find_layout(head[skip:], hint[1] if hint else SEPARATORS) or _ONE_COLUMN
    check_width(source.name, layout.width)

    def records() -> Iterator[Row]:
        lines = islice(_lines(source), skip, None)
        if layout is _ONE_COLUMN and source.suffix == ".txt":
            return (Row(number, [line.rstrip("\n")]) for number, line in enumerate(lines, skip + 1))
        return _Parser(source.name, layout, head).parse(lines, skip + 1)

    return table_from_grid(source.name, records, limits, origin)


def _lines(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.lines(), 1):
        if len(line) > _LONGEST_RECORD:
            raise UserError(f"{source.name}, line {number}: longer than {_LONGEST_RECORD:,} characters.")
        yield line


class _Parser:
    """Standard CSV, and the hand-typed lines that break its rules but can be read in only one way."""

    def __init__(self, name: str, layout: Layout, head: list[str]) -> None:
        self.name = name
        self.separator, self.width = layout
        unquoted = (line.rstrip("\n").split(self.separator) for line in head if '"' not in line)
        self.usual_cells = {
            (index, cell)
            for cells in unquoted
            if len(cells) == self.width
            for index, cell in enumerate(cells)
        }
        self.head = head

    def parse(self, lines: Iterator[str], number: int) -> Iterator[Row]:
        taken: list[str] = []  # The lines of the record being read.
        again: deque[str] = deque()  # Lines that a stray quote ran over.
        repeated = furthest = 0

        def next_line() -> str:
            line = again.popleft() if again else next(lines)
            taken.append(line)
            return line

        while True:
            reader = csv.reader(
                iter(next_line, None), delimiter=self.separator, skipinitialspace=True, strict=True
            )
            try:
                for cells in reader:
                    if len(taken) > 1:
                        self._check_nothing_swallowed(number, taken)
                    cells = self._with_leading_spaces(cells, taken)
                    if len(cells) > self.width:
                        cells = self._narrow(number, cells, taken)
                    yield Row(number, cells)
                    number += len(taken)
                    taken.clear()
                return
            except csv.Error:
                # One stray quote may run to the end of the file. One on each line would take quadratic time.
                repeated, furthest = repeated + len(taken) - 1, max(furthest, number + len(taken))
                if repeated > 10 * furthest:
                    raise self._open_quote(number) from None
                yield Row(number, self._ignoring_quotes(number, taken[0]))
                again.extendleft(reversed(taken[1:]))
                number += 1
                taken.clear()

    def _with_leading_spaces(self, cells: list[str], lines: list[str]) -> list[str]:
        """Spaces are skipped to find the quote in `a, "b, c"`. Before an unquoted cell they are its own."""
        record = "".join(lines)
        if self.separator + " " not in record and not record.startswith(" "):
            return cells
        try:
            exact = next(csv.reader(lines, delimiter=self.separator))
        except csv.Error:
            return cells
        return (
            exact if [cell.lstrip(" ") for cell in exact] == [cell.lstrip(" ") for cell in cells] else cells
        )

    def _split_exactly(self, line: str) -> list[str] | None:
        line = line.rstrip("\n")
        readings = line.split(self.separator), split_outside_prose(line, self.separator)
        return next((cells for cells in readings if len(cells) == self.width), None)

    def _ignoring_quotes(self, number: int, line: str) -> list[str]:
        cells = self._split_exactly(line)
        if cells is None:
            raise self._open_quote(number)
        return [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", cell) for cell in cells]

    def _narrow(self, number: int, cells: list[str], lines: list[str]) -> list[str]:
        if is_blank(cells[self.width :]):
            return cells[: self.width]
        if len(lines) == 1 and '"' not in lines[0] and (mended := self._split_exactly(lines[0])):
            return mended
        if number <= self._first_full_line:
            return cells  # A title may hold any number of commas.
        raise UserError(
            f"{self.name}, line {number}: {len(cells)} cells where the table has {self.width}. "
            f"Put double quotes around a text that contains {self.separator!r}."
        )

    @cached_property
    def _first_full_line(self) -> int:
        """How many lines come before the first that has the table's width."""
        return next((index for index, line in enumerate(self.head) if self._split_exactly(line)), 0)

    def _check_nothing_swallowed(self, number: int, lines: list[str]) -> None:
        """Two stray quotes make valid CSV of the rows between them, but each line still looks like a row."""
        for line in filter(str.strip, lines):
            cells = self._split_exactly(line) or []
            if not any(
                cell.strip() and (index, cell) in self.usual_cells for index, cell in enumerate(cells)
            ):
                return
        raise self._open_quote(number)

    def _open_quote(self, number: int) -> UserError:
        return UserError(
            f"{self.name}, line {number}: a double quote is not closed where its cell ends. "
            "Close it or remove it, or save the table as xlsx."
        )
