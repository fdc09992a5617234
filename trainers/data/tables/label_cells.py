"""The labels that each row was given, and whether the table has one label a row or several."""

from collections.abc import Callable, Sequence
from functools import cache

from trainers.errors import UserError

from .labels import FORMULA_ERRORS, NO, YES, label_key, labels_in
from .table import Row, Table

# None is a blank. () is `[]` or a row of zeros, which may say that no label applies.
Given = tuple[str, ...] | None
STRAY_SHARE = 0.02


def label_reader(table: Table, columns: list[str], whole_cells: bool) -> Callable[[Row], Given]:
    """For one column of labels, or several of 0 and 1."""
    indices = {name: table.columns.index(name) for name in columns}
    key_of = cache(label_key)

    @cache
    def in_cell(cell: str) -> Given:
        if not label_key(cell) or cell.strip() in FORMULA_ERRORS:
            return None
        return (cell,) if whole_cells else tuple(filter(label_key, labels_in(cell)))

    def marked(row: Row) -> Given:
        marks = {name: key_of(row.cells[index]) for name, index in indices.items()}
        for name, mark in marks.items():
            if mark not in YES and mark not in NO:
                raise UserError(f"{table.name}, line {row.line}: {name!r} is neither 0 nor 1.")
        return tuple(name for name, mark in marks.items() if mark in YES) if any(marks.values()) else None

    first = indices[columns[0]]
    return marked if len(columns) > 1 else lambda row: in_cell(row.cells[first])


def are_strays(count: int, rows: int) -> bool:
    """Whether so few rows with two labels are slips, in a table that is meant to have one a row."""
    return count <= STRAY_SHARE * rows


def has_several(given: Sequence[Given], is_zeros_and_ones: bool) -> bool:
    sizes = [len(labels) for labels in given if labels or (is_zeros_and_ones and labels is not None)]
    return not are_strays(len(sizes) - sizes.count(1), len(sizes))


def stops_labelling(given: Sequence[Given]) -> bool:
    """Whether most `[]` follow the last label, as a labelling tool writes the rows that nobody reached."""
    last = max(row for row, labels in enumerate(given) if labels)
    return given[last:].count(()) > given[:last].count(())
