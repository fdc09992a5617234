"""Labelling a table, a piece at a time: the user's rows come back in order, with our columns added."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from trainers.data.progress import Progress, part_of, silent
from trainers.data.table_dataset import column_to_use
from trainers.data.tables import Limits, Table, choose_text_column, open_table, write_table
from trainers.insight.explanation import explain, in_short
from trainers.model.classifier import Classifier

_PREVIEW_ROWS = 8
_PIECE_CHARACTERS = 16_000_000  # enough for a second process to pay
_PIECE_VALUES = 2_000_000  # rows times classes


def text_column_for(classifier: Classifier, table: Table, wanted: str = "") -> str:
    return choose_text_column(table, column_to_use(table, wanted, classifier.card.columns[0]))


def pieces(
    classifier: Classifier, table: Table, column: str, progress: Progress, most_rows: int = 20_000
) -> Iterator[tuple[list, list[str]]]:
    """Rows and their texts, in pieces that are large enough to batch well and small enough to hold."""
    place = table.columns.index(column)
    most_rows = min(most_rows, _PIECE_VALUES // max(len(task.labels) for task in classifier.card.tasks))
    rows: list[list[str]] = []
    characters = done = 0
    progress("Labelling", 0, table.row_count)
    for row in table.rows():
        rows.append(row.cells)
        characters += sum(map(len, row.cells))
        if len(rows) == most_rows or characters > _PIECE_CHARACTERS:
            yield rows, [cells[place] for cells in rows]
            done, rows, characters = done + len(rows), [], 0
            progress("Labelling", done, table.row_count)
    if rows:
        yield rows, [cells[place] for cells in rows]


def label_file(
    classifier: Classifier,
    path: Path,
    limits: Limits,
    target: Path,
    column: str,
    explained: bool,
    progress: Progress,
) -> tuple[list[str], list[list]]:
    """`label_table` for a caller in another process, from which an open table cannot be sent."""
    return label_table(classifier, open_table(path, limits), target, column, None, explained, progress)


def label_table(
    classifier: Classifier,
    table: Table,
    target: Path | TextIO,
    text_column: str = "",
    task: str | None = None,
    explained: bool = False,
    progress: Progress = silent,
) -> tuple[list[str], list[list]]:
    """Write `table` with a label and its probability for each task, or the one named, and a note added.

    Returns the columns and the first few rows, as a preview.
    """
    column = text_column_for(classifier, table, text_column)
    tasks = classifier.tasks(task)
    prefixes = [f"{card.name} " for card in tasks] if len(tasks) > 1 else [""]
    columns, added = list(table.columns), ["label", "probability", *["why"] * explained]
    for name in [*(prefix + name for prefix in prefixes for name in added), "note"]:
        while name.casefold() in map(str.casefold, columns):  # the user's own column stays as it is
            name = f"predicted {name}"
        columns.append(name)

    def labelled() -> Iterator[list]:
        done = 0.0
        for rows, texts in pieces(classifier, table, column, silent, 50 if explained else 20_000):
            for card in tasks:
                share = len(rows) / len(tasks)
                answers = classifier.answer(
                    texts, card.name, part_of(progress, "Labelling", done, share, table.row_count)
                )
                done += share
                best, chances = answers.probabilities.argmax(1), answers.probabilities.max(1).round(4)
                for cells, judged, label, chance in zip(
                    rows, answers.judged, best, chances.tolist(), strict=True
                ):
                    cells += [card.labels[label], chance] if judged else [None, None]
                for cells, text in zip(rows, texts, strict=True) if explained else ():
                    cells.append(in_short(explain(classifier, text, card.name)))
            for cells, text, note in zip(rows, texts, answers.notes, strict=True):
                yield [*cells, note if text.strip() else "No text in this row."]

    output = labelled()
    first_rows = list(islice(output, _PREVIEW_ROWS))
    write_table(target, columns, chain(first_rows, output))
    return columns, first_rows
