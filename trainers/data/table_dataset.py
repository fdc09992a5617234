"""A user's table as a data set."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from trainers.data.dataset import NO_EXAMPLES, Dataset, Examples, Task, hold_out, text_key
from trainers.data.tables import (
    LabelledRows,
    Notice,
    Table,
    check_trainable,
    label_key,
    open_table,
    predicted_columns,
    read_labelled,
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
    rows = read_labelled(table, text_column, label_column)
    check_trainable(rows)
    rows = rows if own_split else replace(rows, is_test=None)
    examples, test = Examples(rows.texts, rows.labels), NO_EXAMPLES
    remarks = [f"Text column “{rows.text_column}”, label column “{rows.label_column}”."]
    remarks += [*summarize(rows.notices), *read_as(data.name, rows.encoding)]
    columns = rows.text_column, rows.label_column
    if test_data:
        test_rows = read_for_scoring(test_data, ("", ""), columns, encoding)
        test, unknown = match_labels(test_rows, rows.label_names, test_data.name)
        remarks += [f"{test_data.name}: {remark}" for remark in summarize([*unknown, *test_rows.notices])]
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
    return Dataset(
        [task], data.name, tuple(remarks), columns=columns, notices=tuple(rows.notices), public=False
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
    """The column asked for; else the one that a model trained on, if this table has it; else "", to guess."""
    own = set(table.columns) - set(predicted_columns(table)) if table.has_header else set()
    names = {name.casefold() for name in own}
    is_here = trained_on.casefold() in names or names.issuperset(trained_on.casefold().split(", "))
    return wanted or (trained_on if is_here else "")


def read_for_scoring(
    path: Path, wanted: tuple[str, str], trained_on: tuple[str, str], encoding: str = ""
) -> LabelledRows:
    """Each pair of columns is the text's, then the label's."""
    table = open_table(path, encoding=encoding).expecting(*wanted, *trained_on)
    return read_labelled(
        table, *(column_to_use(table, *pair) for pair in zip(wanted, trained_on, strict=True))
    )


def match_labels(rows: LabelledRows, labels: list[str], filename: str) -> tuple[Examples, list[Notice]]:
    """The rows that have one of a model's `labels`, numbered as it does, and a notice for each other row."""
    numbers = {label_key(label): number for number, label in enumerate(labels)}
    renumbered = np.array([numbers.get(label_key(name), -1) for name in rows.label_names], np.int32)
    examples = Examples(rows.texts, renumbered[rows.labels])
    is_known = examples.labels >= 0
    if not is_known.any():
        raise UserError(
            f"No label in column “{rows.label_column}” of {filename} ({_first_few(rows.label_names)}) "
            f"is one of the model's ({_first_few(labels)})."
        )
    unknown = [
        Notice(int(line), "dropped", f"the model has no label “{rows.label_names[label][:80]}”")
        for line, label in zip(rows.lines[~is_known], rows.labels[~is_known], strict=True)
    ]
    return examples.where(is_known), unknown


def _first_few(labels: list[str]) -> str:
    return ", ".join(label[:40] for label in labels[:8]) + (", …" if len(labels) > 8 else "")
