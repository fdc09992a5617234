"""From a table to texts and classes, with an account of every row that was dropped or merged."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from trainers.errors import UserError

from .columns import choose_text_column, columns_of, text_reader
from .joined import split_joined
from .label_cells import Given, has_several, label_reader, stops_labelling
from .label_column import NoLabelsError, choose_label_column, split_column
from .labels import label_key, label_order, normalized
from .limits import Limits
from .names import SPLITS
from .table import Notice, Table, is_blank

FEWEST_ROWS = 4


@dataclass(frozen=True)
class LabelledRows:
    texts: list[str]
    labels: np.ndarray  # int32 [rows] of indices into label_names; for several a row, bool [rows, classes].
    label_names: list[str]
    lines: np.ndarray
    notices: list[Notice]
    text_column: str
    label_column: str
    is_test: np.ndarray | None = None  # Only where a column, or a folder's layout, gives a split.
    encoding: str = ""
    unlabelled: list[str] = field(default_factory=list)  # The texts of the rows with no label.
    remarks: list[str] = field(default_factory=list)  # On those rows, and on how many labels a row has.
    written: list[tuple[str, ...]] = field(default_factory=list)  # Each row's labels, with `a#b` unsplit.

    @property
    def has_several_labels(self) -> bool:
        return self.labels.ndim == 2

    def names_of(self, row: int) -> list[str]:
        numbers = np.flatnonzero(self.labels[row]) if self.has_several_labels else [self.labels[row]]
        return [self.label_names[number] for number in numbers]

    def class_sizes(self) -> np.ndarray:
        if self.has_several_labels:
            return self.labels.sum(0)
        return np.bincount(self.labels, minlength=len(self.label_names))


class _TextRow(NamedTuple):
    line: int
    text: str
    written: Given
    file: str  # for notices, in a folder's table
    in_test: bool


def read_labelled(
    table: Table, text_column: str = "", label_column: str = "", whole_cells: bool = False
) -> LabelledRows:
    """The rows that have a text, with their labels. Columns that are not named are guessed.

    With `whole_cells`, a cell is one label whatever it holds.
    Raises `NoLabelsError` for a table that has texts only.
    """
    text_column = choose_text_column(table, text_column, label_column)
    label_column = choose_label_column(table, text_column, label_column)
    found, dropped = _rows_with_text(table, text_column, label_column, whole_cells)
    written = [row.written for row in found]
    given = written if whole_cells else _split(written)
    if not any(given):
        raise (NoLabelsError if found else UserError)(
            f"No row of {table.name} has both a text in {text_column!r} and a label in {label_column!r}."
        )
    is_zeros_and_ones = len(columns_of(table, label_column)) > 1
    several = has_several(given, is_zeros_and_ones)
    keeps_empty = several and (is_zeros_and_ones or not stops_labelling(given))

    rows, spellings, unlabelled = [], [], []
    notices = [*table.notices, *dropped]
    doubles = 0
    for row, own in zip(found, given, strict=True):
        if own is None or not (own or keeps_empty):
            unlabelled.append(row.text)
            continue
        if len(own) > 1 and not several:
            doubles, own = doubles + 1, own[:1]
            notices.append(Notice(row.line, "kept", f"only the first of its labels is used{row.file}"))
        rows.append(row)
        spellings.append(own)

    names, number_of, commonest = _classes(chain.from_iterable(spellings))
    if several:
        _check_classes(label_column, len(names), table.limits)  # before a column is made for each
    sizes = Counter(map(number_of.get, chain.from_iterable(spellings)))
    for row, own in zip(rows, spellings, strict=True):
        for spelling in own:
            name = names[number_of[spelling]]
            if spelling not in commonest:
                notices.append(Notice(row.line, "merged", f"label {spelling!r} read as {name!r}{row.file}"))
            elif sizes[number_of[spelling]] == 1:
                notices.append(Notice(row.line, "kept", f"the only row of the class {name!r}{row.file}"))
    notices.sort(key=lambda notice: notice.line)
    in_test = np.array([row.in_test for row in rows])
    return LabelledRows(
        [row.text for row in rows],
        label_array(spellings, number_of, len(names), several),
        names,
        np.array([row.line for row in rows]),
        notices,
        text_column,
        label_column,
        in_test if in_test.any() and not in_test.all() else None,
        table.origin.encoding,
        unlabelled,
        _remarks(spellings, several, doubles, len(unlabelled)),
        [row.written or () for row in rows],
    )


def label_array(
    rows: Sequence[Sequence[str]], number_of: dict[str, int], classes: int, several: bool
) -> np.ndarray:
    """int32 [rows] of each row's first label, or bool [rows, classes] of all its labels."""
    if not several:
        return np.array([number_of[row[0]] for row in rows], np.int32)
    labels = np.zeros((len(rows), classes), bool)
    numbers = np.array([number_of[label] for row in rows for label in row], int)
    labels[np.repeat(np.arange(len(rows)), list(map(len, rows))), numbers] = True
    return labels


def _rows_with_text(
    table: Table, text_column: str, label_column: str, whole_cells: bool
) -> tuple[list[_TextRow], list[Notice]]:
    label_columns = columns_of(table, label_column)
    text_of, labels_of = text_reader(table, text_column), label_reader(table, label_columns, whole_cells)
    header_text, label_index = text_of(table.columns), table.columns.index(label_columns[0])
    split = split_column(table)
    split_index = table.columns.index(split) if split and split not in (text_column, label_column) else None
    file_index = len(table.columns) - (2 if table.columns[-1] == "split" else 1)  # in a folder's table
    key_of = cache(label_key)
    rows, dropped = [], []
    for row in table.rows():
        line, cells = row
        file = f" ({cells[file_index]})" if table.is_folder else ""
        if not (text := text_of(cells)):
            if not is_blank(cells):
                dropped.append(Notice(line, "dropped", f"no text{file}"))
        elif text == header_text and cells[label_index].strip() == label_columns[0]:
            dropped.append(Notice(line, "dropped", f"repeats the header{file}"))
        else:
            in_test = split_index is not None and SPLITS.get(key_of(cells[split_index])) == "test"
            rows.append(_TextRow(line, text, labels_of(row), file, in_test))
    return rows, dropped


def _split(written: list[Given]) -> list[Given]:
    """With `late#rude` as two labels, and no label twice in a row."""
    distinct = set(filter(None, written))
    parts = split_joined(chain.from_iterable(distinct))
    split = {
        labels: tuple({label_key(part): part for label in labels for part in parts[label]}.values())
        for labels in distinct
    }
    return [labels and split[labels] for labels in written]


def _classes(spellings: Iterable[str]) -> tuple[list[str], dict[str, int], set[str]]:
    """The classes' names in order, the class of each spelling, and the spellings that gave the names."""
    keys = {spelling: label_key(spelling) for spelling, _ in Counter(spellings).most_common()}
    commonest = {key: spelling for spelling, key in reversed(keys.items())}
    numbers = {key: number for number, key in enumerate(sorted(commonest, key=label_order))}
    names = [" ".join(normalized("NFC", commonest[key]).split()) for key in numbers]
    return names, {spelling: numbers[key] for spelling, key in keys.items()}, set(commonest.values())


def _remarks(labels: list[tuple[str, ...]], several: bool, doubles: int, unlabelled: int) -> list[str]:
    def rows_have(count: int) -> str:
        return "1 row has" if count == 1 else f"{count:,} rows have"

    remarks = []
    if several:
        more = sum(len(own) > 1 for own in labels)
        remarks.append(f"A row can have several labels: {rows_have(more)} more than one.")
    if empty := labels.count(()):
        remarks.append(f"{rows_have(empty)} only zeros or an empty list, read as “none of these labels”.")
    if doubles:
        remarks.append(f"Only {rows_have(doubles)} more than one label, so each row is given one: its first.")
    if unlabelled:
        remarks.append(f"{rows_have(unlabelled)} a text and no label.")
    return remarks


def check_trainable(rows: LabelledRows, limits: Limits = Limits()) -> None:
    """Refuse rows that nothing can be learned from. Scoring a model on them is still fine."""
    count, classes, column = len(rows.texts), len(rows.label_names), repr(rows.label_column)
    recurs = rows.class_sizes() > 1
    if rows.has_several_labels:
        alone = int((rows.labels.any(1) & ~rows.labels[:, recurs].any(1)).sum())
    else:
        alone = int((~recurs[rows.labels]).sum())
    if classes == 1:
        raise UserError(
            f"There is only one class: every label in {column} is {rows.label_names[0]!r}. "
            "Training needs at least two."
        )
    if count < FEWEST_ROWS:
        raise UserError(f"Too few rows: {count} have a text and a label, and training needs {FEWEST_ROWS}.")
    if alone > 0.75 * count:
        raise UserError(
            f"{'Every' if alone == count else 'Nearly every'} label in {column} is different "
            f"({classes:,} labels in {count:,} rows). Choose the column that holds the classes."
        )
    if rows.has_several_labels and rows.labels.all():
        raise UserError(f"Every row has the same labels in {column}. Training needs rows that differ.")
    _check_classes(rows.label_column, classes, limits)


def _check_classes(column: str, classes: int, limits: Limits) -> None:
    if classes > limits.classes:
        raise UserError(f"The column {column!r} has {classes:,} classes; the limit is {limits.classes:,}.")
