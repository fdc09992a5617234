"""A user's table as a data set."""

from pathlib import Path

import numpy as np

from trainers.data.dataset import NO_EXAMPLES, Dataset, Examples, Task
from trainers.data.splits import hold_out, text_key
from trainers.data.tables import LabelledRows, Table, check_trainable, label_key, open_table, read_labelled
from trainers.errors import UserError

MOST_HELD_OUT = 10_000  # more rows than this would hardly narrow a score's interval


def load_tables(
    data: Path, test_data: Path | None, text_column: str, label_column: str, seed: int, encoding: str = ""
) -> Dataset:
    rows = read_labelled(open_table(data), text_column, label_column)
    check_trainable(rows)
    examples, test = Examples(rows.texts, rows.labels), NO_EXAMPLES
    remarks = [f"Text column “{rows.text_column}”, label column “{rows.label_column}”.", *summarize(rows)]
    columns = rows.text_column, rows.label_column
    if test_data:
        test = match_labels(read_for_scoring(test_data, ("", ""), columns), rows.label_names, test_data.name)
    elif rows.is_test is not None:
        examples, test = examples.where(~rows.is_test), examples.where(rows.is_test)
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


def summarize(rows: LabelledRows) -> list[str]:
    """The notices, one sentence for each reason, with the first few line numbers."""
    lines: dict[tuple[str, str], list[int]] = {}
    for notice in rows.notices:
        lines.setdefault((notice.action, notice.reason), []).append(notice.line)
    sentences = []
    for (action, reason), numbers in list(lines.items())[:50]:
        listed = ", ".join(map(str, numbers[:10])) + (
            f" and {len(numbers) - 10:,} more" * (len(numbers) > 10)
        )
        place = f" line{'s' * (len(numbers) > 1)} {listed}" if numbers[0] else ""
        sentences.append(f"{action.capitalize()}{place}: {reason.rstrip('.')}.")
    return sentences + [f"There are {len(lines) - 50:,} more such notices."] * (len(lines) > 50)


def column_to_use(table: Table, wanted: str, trained_on: str) -> str:
    """The column asked for; else the one that a model trained on, if this table has it; else "", to guess."""
    names = {name.casefold() for name in table.columns if table.has_header}
    return wanted or (trained_on if trained_on.casefold() in names else "")


def read_for_scoring(
    path: Path, wanted: tuple[str, str], trained_on: tuple[str, str], encoding: str = ""
) -> LabelledRows:
    """Each pair of columns is the text's, then the label's."""
    table = open_table(path)
    return read_labelled(
        table, *(column_to_use(table, *pair) for pair in zip(wanted, trained_on, strict=True))
    )


def match_labels(rows: LabelledRows, labels: list[str], filename: str) -> Examples:
    numbers = {label_key(label): number for number, label in enumerate(labels)}
    for number, name in enumerate(rows.label_names):
        if label_key(name) not in numbers:
            known = ", ".join(labels[:8]) + (", …" if len(labels) > 8 else "")
            line = rows.lines[np.argmax(rows.labels == number)]
            raise UserError(
                f"Line {line} of {filename} has the label “{name}” in column “{rows.label_column}”, "
                f"which is not one of the model's ({known})."
            )
    if not rows.texts:
        raise UserError(f"{filename} has no row with both a text and a label.")
    renumbered = np.array([numbers[label_key(name)] for name in rows.label_names], np.int32)
    return Examples(rows.texts, renumbered[rows.labels])
