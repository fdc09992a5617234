"""Tells which character separates the cells of a text file, or that each line is one text."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from trainers.data.tables.names import is_number_or_date
from trainers.data.tables.table import Row

from .header import find_named_header, first_rows

# A tie goes to the earliest, which is the least likely to be part of a text.
SEPARATORS = "\t;|,"
_RUN_OF_MARKS = re.compile(r"[_!+$#*~@%|]{3,}")


class Layout(NamedTuple):
    separator: str
    width: int


def find_layout(lines: list[str], separators: str = SEPARATORS) -> Layout | None:
    """The layout that best fits a file's first lines. None means one column."""
    candidates = [(*_fit(lines, separator), separator) for separator in separators]
    fit, width, separator = max(candidates, key=lambda candidate: candidate[0])
    return Layout(separator, width) if fit > 0.5 else None


def find_long_separator(lines: list[str]) -> str | None:
    """A separator of several marks, such as `_!_`, that nearly every line has equally often."""
    filled = [line.strip() for line in lines if line.strip()]
    runs = Counter(run for line in filled[:20] for run in _RUN_OF_MARKS.findall(line[:1000]))
    for run, _ in runs.most_common(3):
        if run == run[::-1] and len(set(run)) > 1 and not any(line.startswith(run) for line in filled):
            times, agreeing = Counter(line.count(run) for line in filled).most_common(1)[0]
            if times and agreeing >= max(2, 0.9 * len(filled)):
                return run
    return None


def split_outside_prose(line: str, separator: str) -> list[str]:
    """Split a line, except where a space follows the separator as it does in a sentence."""
    return line.split(separator) if separator == "\t" else re.split(f"{re.escape(separator)}(?! )", line)


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """How well a separator fits, and the width that it gives. Only a familiar header scores above 1."""
    records = _join_quoted(lines, separator)
    rows = first_rows(
        Row(number, next(csv.reader([record], delimiter=separator, skipinitialspace=True), []))
        for number, record in records.items()
    )
    split = [row for row in rows if len(row.cells) > 1]
    if not split:
        return 0, 1
    header = find_named_header(rows)
    if header is not None and (width := len(rows[header].cells)) > 1:
        below = rows[header:]
        return 1 + sum(len(row.cells) == width for row in below) / len(below), width

    # A title has no separator, and should not count against a short table.
    counted = len(rows) - min(rows.index(split[0]), 2 if len(split) > 2 else 0)
    width, agreeing = Counter(len(row.cells) for row in split).most_common(1)[0]
    regular = [row for row in split if len(row.cells) == width]
    outside_prose = Counter(len(split_outside_prose(records[row.line], separator)) for row in split)
    tight_width, tight_agreeing = outside_prose.most_common(1)[0]
    if tight_width > 1 and tight_agreeing > agreeing:
        width, agreeing = tight_width, tight_agreeing
    share = agreeing / counted
    has_values = any(map(_holds_values, zip(*(row.cells for row in regular), strict=True)))
    is_table = (has_values and share > 0.6) or (
        tight_width > 1 and share >= (0.9 if separator == "," else 0.6)
    )
    return (0.99 * share if is_table else 0), width


def _join_quoted(lines: list[str], separator: str) -> dict[int, str]:
    """Records by their first line's number: several lines where they are properly quoted, else one."""
    records, start = {}, 0
    spare = 10 * len(lines)  # Lines to read twice, or a stray quote on each would take quadratic time.
    while start < len(lines):
        following = (lines[index] for index in range(start, len(lines) if spare > 0 else start + 1))
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            next(reader)
            records[start + 1] = "".join(lines[start : start + reader.line_num])
            start += reader.line_num
        except csv.Error:
            records[start + 1] = lines[start].replace('"', "")
            start, spare = start + 1, spare - reader.line_num
    return records


def _holds_values(column: tuple[str, ...]) -> bool:
    """Whether a column is of labels or numbers, which the halves of sentences are not."""
    values = [cell.strip() for cell in column if cell.strip()]
    repeats = len(set(values)) <= 0.67 * len(values)
    return len(values) > 1 and (
        repeats or all(map(is_number_or_date, values[1:] if len(values) > 2 else values))
    )
