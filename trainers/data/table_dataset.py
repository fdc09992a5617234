"""A user's table as a data set."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import chain, compress
from pathlib import Path

import numpy as np

from trainers.data.dataset import NO_EXAMPLES, Dataset, Examples, Task, hold_out, text_key
from trainers.data.tables import (
    LabelledRows,
    Notice,
    Table,
    are_strays,
    check_trainable,
    choose_text_column,
    columns_of,
    label_array,
    label_key,
    open_table,
    predicted_columns,
    read_labelled,
    split_as_known,
)
from trainers.errors import UserError

MOST_HELD_OUT = 10_000  # more rows than this would hardly narrow a score's interval


def load_tables(
    data: Path,
    test_data: Path | None,
    text_column: str,
    label_column: str,
    seed: int,
    encoding: str = "",
    own_split: bool = True,
) -> Dataset:
    table = open_table(data, encoding=encoding).expecting(text_column, label_column)
    # Runs of format 1 obeyed no split, and took each cell for one label.
    rows = read_labelled(table, text_column, label_column, whole_cells=not own_split)
    check_trainable(rows)
    rows = rows if own_split else replace(rows, is_test=None)
    examples, test = Examples(rows.texts, rows.labels), NO_EXAMPLES
    remarks = [f"Text column “{rows.text_column}”, label column “{rows.label_column}”."]
    remarks += [*rows.remarks, *summarize(rows.notices), *read_as(data.name, rows.encoding)]
    columns = rows.text_column, rows.label_column
    if test_data:
        test_rows = read_for_scoring(test_data, ("", ""), columns, encoding)
        test, _, unknown = match_labels(test_rows, rows.label_names, test_data.name, rows.has_several_labels)
        on_test = [*test_rows.remarks, *summarize([*unknown, *test_rows.notices])]
        remarks += [f"{test_data.name}: {remark}" for remark in on_test]
        remarks += read_as(test_data.name, test_rows.encoding)
    elif rows.is_test is not None:
        examples, test = examples.where(~rows.is_test), examples.where(rows.is_test)
        remarks.append(f"The table marks {len(test):,} rows for testing, and they are the test set.")
    repeats = None
    if len(test):
        seen = set(map(text_key, examples.texts))
        repeats = np.array([text_key(text) in seen for text in test.texts])
        if repeats.all():
            raise UserError("Every test text also stands in the training table, so none can give a score.")
        if repeats.any():
            remarks.append(
                f"{repeats.sum():,} of the {len(test):,} test texts also stand in the training table, "
                "and are not scored."
            )
    else:
        examples, test = hold_out(examples, max(6, len(examples) // MOST_HELD_OUT), seed)
    train, validation = hold_out(examples, max(8, len(examples) // MOST_HELD_OUT), seed)
    task = Task(
        data.name,
        rows.label_names,
        train,
        validation,
        test,
        given_test=bool(test_data) or rows.is_test is not None,
        seen_in_training=repeats,
    )
    # Cross-validation holds out the training rows too.
    labelled = set(map(text_key, task.everything().texts)) if rows.unlabelled else set()
    return Dataset(
        [task],
        data.name,
        tuple(remarks),
        columns=columns,
        notices=tuple(rows.notices),
        public=False,
        unlabelled=[text for text in rows.unlabelled if text_key(text) not in labelled],
    )


def read_as(filename: str, encoding: str) -> list[str]:
    """The remark on a file's encoding. A workbook has none."""
    return [f"{filename} was read as {encoding}."] if encoding else []


def summarize(notices: Iterable[Notice]) -> list[str]:
    """The notices, one sentence for each reason, with the first few line numbers."""
    lines: dict[tuple[str, str], list[int]] = {}
    for notice in notices:
        lines.setdefault((notice.action, notice.reason), []).append(notice.line)
    sentences = []
    for (action, reason), numbers in list(lines.items())[:50]:
        place = f" {'lines' if len(numbers) > 1 else 'line'} {', '.join(map(str, numbers[:10]))}"
        if len(numbers) > 10:
            place += f" and {len(numbers) - 10:,} more"
        sentences.append(f"{action.capitalize()}{place if numbers[0] else ''}: {reason.rstrip('.')}.")
    if len(lines) > 50:
        sentences.append(f"There are {len(lines) - 50:,} more such notices.")
    return sentences


def column_to_use(table: Table, wanted: str, trained_on: str) -> str:
    """The columns asked for; else those that a model trained on, if they are here; else "", to guess."""
    if wanted or not trained_on:
        return wanted
    try:
        columns = columns_of(table, trained_on)
        if table.has_header:
            is_here = set(columns).isdisjoint(predicted_columns(table))
        else:  # `column 2` may be anything in another file, but a guess would find only one of several
            is_here = len(columns) > 1 and choose_text_column(table) in columns
    except UserError:
        return ""
    return trained_on if is_here else ""


def read_for_scoring(
    path: Path, wanted: tuple[str, str], trained_on: tuple[str, str], encoding: str = ""
) -> LabelledRows:
    """Each pair of columns is the text's, then the label's."""
    table = open_table(path, encoding=encoding).expecting(*wanted, *trained_on)
    text, label = (column_to_use(table, *pair) for pair in zip(wanted, trained_on, strict=True))
    return read_labelled(table, text, label)


def match_labels(
    rows: LabelledRows, labels: list[str], filename: str, several: bool = False
) -> tuple[Examples, np.ndarray, list[Notice]]:
    """The rows whose labels a model has, numbered as it does; their lines; and a notice for each other row.

    A model that takes `several` labels a row gets bool [rows, classes], however many the file has.
    """
    numbers = {label_key(label): number for number, label in enumerate(labels)}

    @cache
    def keys_of(written: tuple[str, ...]) -> list[str]:
        keys: list[str] = []
        for label in written:
            is_whole = not several and label_key(label) in numbers
            keys += map(label_key, [label] if is_whole else split_as_known(label, numbers) or [label])
        return list(dict.fromkeys(keys))

    written = rows.written or [tuple(rows.names_of(row)) for row in range(len(rows.texts))]
    keys = list(map(keys_of, written))
    is_known = [all(key in numbers for key in own) and (several or bool(own)) for own in keys]
    if not any(chain.from_iterable(compress(keys, is_known))):
        raise UserError(
            f"No label in column “{rows.label_column}” of {filename} ({_first_few(rows.label_names)}) "
            f"is one of the model's ({_first_few(labels)})."
        )
    doubles = rows.lines[[len(own) > 1 for own in keys]]
    if not several and not are_strays(len(doubles), len(keys)):
        raise UserError(
            f"{filename} has several labels on {len(doubles):,} of its rows, first on line {doubles[0]}, "
            "but the model gives one label a row. Keep one on each, or train on a table that has several."
        )

    def left_out(row: int) -> Notice:
        lacking = [name for name in [*rows.names_of(row), *written[row]] if label_key(name) not in numbers]
        reason = f"the model has no label “{lacking[0][:80]}”" if lacking else "none of the labels applies"
        return Notice(int(rows.lines[row]), "dropped", reason)

    numbered = label_array(list(compress(keys, is_known)), numbers, len(labels), several)
    unknown = [left_out(row) for row, known in enumerate(is_known) if not known]
    return Examples(list(compress(rows.texts, is_known)), numbered), rows.lines[is_known], unknown


def _first_few(labels: list[str]) -> str:
    return ", ".join(label[:40] for label in labels[:8]) + (", …" if len(labels) > 8 else "")
