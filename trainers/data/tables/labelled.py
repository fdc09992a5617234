"""From a table to texts and classes, with an account of every row that was dropped or merged."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np

from trainers.errors import UserError

from .columns import choose_label_column, choose_text_column
from .labels import label_key, label_order
from .limits import Limits
from .table import Notice, Table, is_blank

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
    is_test: np.ndarray | None = None  # Only for folders with train and test levels.


def read_labelled(table: Table, text_column: str = "", label_column: str = "") -> LabelledRows:
    """The rows that have both a text and a label. Columns that are not named are guessed."""
    text_column = choose_text_column(table, text_column)
    label_column = choose_label_column(table, text_column, label_column)
    text_index, label_index = table.columns.index(text_column), table.columns.index(label_column)
    has_splits = table.is_folder and "split" in table.columns
    key_of = cache(label_key)

    texts, spellings, lines, files, in_test = [], [], [], [], []
    notices = list(table.notices)
    for line, cells in table.rows():
        text, spelling = cells[text_index].strip(), cells[label_index]
        file = f" ({cells[2]})" if table.is_folder else ""
        if not text or text in _FORMULA_ERRORS:
            fault = "no text"
        elif not key_of(spelling) or spelling in _FORMULA_ERRORS:
            fault = "no label"
        elif text == text_column and spelling.strip() == label_column:
            fault = "repeats the header"
        else:
            texts.append(unicodedata.normalize("NFC", text).replace("\xa0", " "))
            spellings.append(spelling)
            lines.append(line)
            files.append(file)
            in_test.append(has_splits and cells[3] == "test")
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
    keys = sorted(commonest, key=label_order)
    names = [" ".join(unicodedata.normalize("NFC", commonest[key]).split()) for key in keys]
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
        texts, np.array(labels, np.int32), names, np.array(lines), notices, text_column, label_column, is_test
    )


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
