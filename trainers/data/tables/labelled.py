"""From a table to texts and classes, with an account of every row that was dropped or merged."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from trainers.errors import UserError

from .columns import choose_text_column
from .label_column import choose_label_column, label_columns, split_column
from .labels import NO, YES, joined_label, label_key, label_order, labels_in, normalized, several_labels
from .limits import Limits
from .names import SPLITS
from .table import Notice, Row, Table, is_blank

FEWEST_ROWS = 4
# What a failed formula leaves in a CSV. In a workbook such a cell is read as empty.
_FORMULA_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}


@dataclass(frozen=True)
class LabelledRows:
    texts: list[str]
    labels: np.ndarray  # int32 indices into label_names.
    label_names: list[str]
    lines: np.ndarray
    notices: list[Notice]
    text_column: str
    label_column: str
    is_test: np.ndarray | None = None  # Only where a column, or a folder's layout, gives a split.
    encoding: str = ""


def read_labelled(table: Table, text_column: str = "", label_column: str = "") -> LabelledRows:
    """The rows that have both a text and a label. Columns that are not named are guessed."""
    text_column = choose_text_column(table, text_column)
    label_column = choose_label_column(table, text_column, label_column)
    text_index, label_of = table.columns.index(text_column), _label_reader(table, label_column)
    split = split_column(table)
    split_index = table.columns.index(split) if split and split not in (text_column, label_column) else None
    file_index = len(table.columns) - (2 if table.columns[-1] == "split" else 1)  # in a folder's table
    key_of = cache(label_key)

    texts, spellings, lines, files, in_test = [], [], [], [], []
    notices = list(table.notices)
    for row in table.rows():
        line, cells = row
        text, spelling = cells[text_index].strip(), label_of(row)
        file = f" ({cells[file_index]})" if table.is_folder else ""
        if not text or text in _FORMULA_ERRORS:
            fault = "no text"
        elif not key_of(spelling) or spelling.strip() in _FORMULA_ERRORS:
            fault = "no label"
        elif text == text_column and spelling.strip() == label_column:
            fault = "repeats the header"
        else:
            texts.append(normalized("NFC", text).replace("\xa0", " "))
            spellings.append(spelling)
            lines.append(line)
            files.append(file)
            in_test.append(split_index is not None and SPLITS.get(key_of(cells[split_index])) == "test")
            continue
        if not is_blank(cells):
            notices.append(Notice(line, "dropped", fault + file))
    if not texts:
        raise UserError(
            f"No row of {table.name} has both a text in {text_column!r} and a label in {label_column!r}."
        )

    commonest: dict[str, str] = {}
    for spelling, _ in Counter(spellings).most_common():
        commonest.setdefault(key_of(spelling), spelling)
    if joined := joined_label(commonest):
        raise several_labels(
            f"{table.name}, line {lines[spellings.index(commonest[joined])]}: {commonest[joined][:80]!r}",
            "Keep one label a row, or write a combination with + to make it a class of its own.",
        )
    keys = sorted(commonest, key=label_order)
    names = [" ".join(normalized("NFC", commonest[key]).split()) for key in keys]
    index_of = {key: index for index, key in enumerate(keys)}
    labels = [index_of[key_of(spelling)] for spelling in spellings]

    sizes = Counter(labels)
    for label, spelling, line, file in zip(labels, spellings, lines, files, strict=True):
        if spelling != commonest[keys[label]]:
            notices.append(Notice(line, "merged", f"label {spelling!r} read as {names[label]!r}{file}"))
        elif sizes[label] == 1:
            notices.append(Notice(line, "kept", f"the only row of the class {names[label]!r}{file}"))
    notices.sort(key=lambda notice: notice.line)
    is_test = np.array(in_test) if any(in_test) and not all(in_test) else None
    return LabelledRows(
        texts,
        np.array(labels, np.int32),
        names,
        np.array(lines),
        notices,
        text_column,
        label_column,
        is_test,
        table.origin.encoding,
    )


def _label_reader(table: Table, label_column: str) -> Callable[[Row], str]:
    """Gives a row's label, or "" for none."""
    indices = {name: table.columns.index(name) for name in label_columns(table, label_column)}
    key_of, unwrapped = cache(label_key), cache(labels_in)

    def label_of(row: Row) -> str:
        if len(indices) == 1:
            found = unwrapped(row.cells[indices[label_column]])
        else:
            marks = {name: key_of(row.cells[index]) for name, index in indices.items()}
            found = [name for name, mark in marks.items() if mark in YES]
            for name, mark in marks.items():
                if mark not in YES and mark not in NO and mark != key_of(name):  # a header may repeat
                    raise UserError(f"{table.name}, line {row.line}: {name!r} is neither 0 nor 1.")
        if len(found) > 1:
            raise several_labels(f"{table.name}, line {row.line}: {found[0][:40]!r} and {found[1][:40]!r}")
        return found[0] if found else ""

    return label_of


def check_trainable(rows: LabelledRows, limits: Limits = Limits()) -> None:
    """Refuse rows that nothing can be learned from. Scoring a model on them is still fine."""
    count, classes, column = len(rows.texts), len(rows.label_names), repr(rows.label_column)
    alone = int((np.bincount(rows.labels) == 1).sum())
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
    if classes > limits.classes:
        raise UserError(f"The column {column} has {classes:,} classes; the limit is {limits.classes:,}.")
