"""Labelling a table, a piece at a time: the user's rows come back in order, with our columns added."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from trainers.data.progress import Progress, part_of, silent
from trainers.data.table_dataset import column_to_use, read_as, summarize
from trainers.data.tables import (
    Cell,
    Limits,
    Row,
    Table,
    choose_text_column,
    open_table,
    own_suffix,
    text_reader,
    write_with_columns,
)
from trainers.insight.explanation import in_short, influences_on
from trainers.model.classifier import Classifier, Prediction

_PREVIEW_ROWS = 8
_PIECE_CHARACTERS = 16_000_000  # enough for a second process to pay
_PIECE_VALUES = 2_000_000  # rows times classes


@dataclass(frozen=True)
class Labelled:
    rows: int
    columns: list[str]
    first_rows: list[list[Cell]]
    remarks: list[str]


def text_column_for(classifier: Classifier, table: Table, wanted: str = "") -> str:
    return choose_text_column(table, column_to_use(table, wanted, classifier.card.columns[0]))


def pieces(
    classifier: Classifier, table: Table, column: str, progress: Progress, most_rows: int = 20_000
) -> Iterator[tuple[list[Row], list[str]]]:
    """Rows and their texts, in pieces that are large enough to batch well and small enough to hold."""
    text_of = text_reader(table, column)
    most_rows = min(most_rows, _PIECE_VALUES // max(len(task.labels) for task in classifier.card.tasks))
    rows: list[Row] = []
    characters = done = 0
    progress("Labelling", 0, table.row_count)
    for row in table.rows():
        rows.append(row)
        characters += sum(map(len, row.cells))
        if len(rows) == most_rows or characters > _PIECE_CHARACTERS:
            yield rows, [text_of(cells) for _, cells in rows]
            done, rows, characters = done + len(rows), [], 0
            progress("Labelling", done, table.row_count)
    if rows:
        yield rows, [text_of(cells) for _, cells in rows]


def label_file(
    classifier: Classifier,
    path: Path,
    limits: Limits,
    folder: Path,
    column: str,
    encoding: str,
    explained: bool,
    progress: Progress,
) -> tuple[Path, Labelled]:
    """`label_table` into `folder`, in the file's own format. No open table can leave its process."""
    table = open_table(path, limits, encoding).expecting(column, classifier.card.columns[0])
    target = folder / f"{Path(table.name).stem}-labelled{own_suffix(table)}"
    return target, label_table(classifier, table, target, column, None, explained, progress)


def label_table(
    classifier: Classifier,
    table: Table,
    target: Path | TextIO,
    text_column: str = "",
    task: str | None = None,
    explained: bool = False,
    progress: Progress = silent,
) -> Labelled:
    """Write `table` with a label and its probability for each task, or the one named, and a note added."""
    column = text_column_for(classifier, table, text_column)
    tasks = classifier.tasks(task)
    names = _added_names(table, [card.name for card in tasks], explained)

    def labelled() -> Iterator[tuple[Row, list[Cell]]]:
        done = 0.0
        for rows, texts in pieces(classifier, table, column, silent, 50 if explained else 20_000):
            added: list[list[Cell]] = [[] for _ in rows]
            for card in tasks:
                share = len(rows) / len(tasks)
                answers = classifier.answer(
                    texts, card.name, part_of(progress, "Labelling", done, share, table.row_count)
                )
                done += share
                best, chances = answers.predicted, answers.confidence.round(4)
                for cells, text, judged, number, chance in zip(
                    added, texts, answers.judged, best, chances.tolist(), strict=True
                ):
                    label = card.labels[number] if judged else None
                    cells += [label, chance if judged else None]
                    if explained:
                        answer = Prediction(text, label, {}, None)
                        cells.append(in_short(influences_on(classifier, answer, card.name)))
            for row, cells, text, note in zip(rows, added, texts, answers.notes, strict=True):
                yield row, [*cells, note if text.strip() else "No text in this row."]

    output = labelled()
    first = list(islice(output, _PREVIEW_ROWS))
    formulas = write_with_columns(target, table, names, chain(first, output))
    remarks = read_as(table.name, table.origin.encoding)
    if not (isinstance(target, Path) and table.origin.workbook and target.suffix == own_suffix(table)):
        remarks += summarize(table.notices)  # a workbook keeps its titles and its other sheets
    if formulas:
        remarks.append(
            f"{formulas:,} {'cell' if formulas == 1 else 'cells'} that a spreadsheet would run as a formula "
            "got an apostrophe in front."
        )
    preview = [[*row.cells, *added] for row, added in first]
    return Labelled(table.row_count, [*table.columns, *names], preview, remarks)


def _added_names(table: Table, tasks: list[str], explained: bool) -> list[str]:
    prefixes = [f"{task} " for task in tasks] if len(tasks) > 1 else [""]
    kinds = ["label", "probability", "why"] if explained else ["label", "probability"]
    names: list[str] = []
    for name in [*(prefix + kind for prefix in prefixes for kind in kinds), "note"]:
        while name.casefold() in map(str.casefold, table.columns + names):  # the user's own stays as it is
            name = f"predicted {name}"
        names.append(name)
    return names
