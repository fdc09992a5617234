"""Labelling a table, a piece at a time: the user's rows come back in order, with our columns added."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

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
    remarks_on_format,
    text_reader,
    write_with_columns,
)
from trainers.insight.explanation import in_short, influences_on
from trainers.model.card import TaskCard
from trainers.model.classifier import Answers, Classifier, Prediction
from trainers.phrasing import percent

_FOR_A_PERSON = ["needs a person", "best guess", "runner-up"]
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
    precision: float | None,
    progress: Progress,
) -> tuple[Path, Labelled]:
    """`label_table` into `folder`, in the file's own format. No open table can leave its process."""
    table = open_table(path, limits, encoding).expecting(column, classifier.card.columns[0])
    target = folder / f"{Path(table.name).stem}-labelled{own_suffix(table)}"
    return target, label_table(classifier, table, target, column, None, explained, progress, precision)


def label_table(
    classifier: Classifier,
    table: Table,
    target: Path | TextIO,
    text_column: str = "",
    task: str | None = None,
    explained: bool = False,
    progress: Progress = silent,
    precision: float | None = None,
) -> Labelled:
    """Write `table` with a label and its probability for each task, or the one named, and a note added.

    With `precision`, the rows that the model cannot answer so well get no label, and are marked for a person.
    """
    column = text_column_for(classifier, table, text_column)
    tasks = classifier.tasks(task)
    remarks = [] if precision is None else [promise_of(card, precision) for card in tasks]
    kinds = ["label", "probability", *(_FOR_A_PERSON if precision else []), *(["why"] if explained else [])]
    names, marked = _added_names(table, [card.name for card in tasks], kinds), 0

    def labelled() -> Iterator[tuple[Row, list[Cell]]]:
        nonlocal marked
        done = 0.0
        for rows, texts in pieces(classifier, table, column, silent, 50 if explained else 20_000):
            added: list[list[Cell]] = [[] for _ in rows]
            answered = np.ones(len(rows), bool)
            for card in tasks:
                share = len(rows) / len(tasks)
                part = part_of(progress, "Labelling", done, share, table.row_count)
                answers = classifier.answer(texts, card.name, part, precision)
                done += share
                answered &= answers.answered
                for cells, more in zip(added, _cells(card, answers, bool(precision)), strict=True):
                    cells += more
                for number, text in enumerate(texts if explained else []):
                    label = (
                        card.labels[answers.probabilities[number].argmax()]
                        if answers.judged[number]
                        else None
                    )
                    added[number].append(
                        in_short(influences_on(classifier, Prediction(text, label, {}, None), card.name))
                    )
            marked += int((~answered).sum())
            for row, cells, text, note in zip(rows, added, texts, answers.notes, strict=True):
                yield row, [*cells, note if text.strip() else "No text in this row."]

    output = labelled()
    first = list(islice(output, _PREVIEW_ROWS))
    formulas = write_with_columns(target, table, names, chain(first, output))
    remarks += [*read_as(table.name, table.origin.encoding), *remarks_on_format(table, target)]
    if not (isinstance(target, Path) and table.origin.workbook and target.suffix == own_suffix(table)):
        remarks += summarize(table.notices)  # a workbook keeps its titles and its other sheets
    if precision:
        remarks.append(f"{marked:,} of {table.row_count:,} rows are marked for a person.")
    if formulas:
        remarks.append(
            f"{formulas:,} {'cell' if formulas == 1 else 'cells'} that a spreadsheet would run as a formula "
            "got an apostrophe in front."
        )
    preview = [[*row.cells, *added] for row, added in first]
    return Labelled(table.row_count, [*table.columns, *names], preview, remarks)


def _cells(card: TaskCard, answers: Answers, is_marked: bool) -> Iterator[list[Cell]]:
    """For each row, the label and its probability; if `is_marked`, then the cells that are for a person."""
    for row, chance in enumerate(answers.confidence.round(4).tolist()):
        chosen, is_judged, is_answered = answers.labels(row), answers.judged[row], answers.answered[row]
        guess = "; ".join(card.labels[number] for number in chosen)
        cells: list[Cell] = [guess if is_answered else None, chance if is_judged else None]
        if is_marked and is_judged and not is_answered:
            others = (card.labels[n] for n in np.argsort(-answers.probabilities[row]) if n not in chosen)
            cells += ["yes", guess, next(others, None)]
        elif is_marked:
            cells += [None if is_answered else "yes", None, None]
        yield cells


def promise_of(card: TaskCard, precision: float) -> str:
    if not (cut := card.cut_for(precision)):
        return card.why_no_cut(precision)
    return (
        f"For {100 * precision:g}% precision it answers from a confidence of {percent(cut.confidence)}, "
        f"which {percent(cut.share)} of its validation rows reached."
    )


def _added_names(table: Table, tasks: list[str], kinds: list[str]) -> list[str]:
    prefixes = [f"{task} " for task in tasks] if len(tasks) > 1 else [""]
    names: list[str] = []
    for name in [*(prefix + kind for prefix in prefixes for kind in kinds), "note"]:
        while name.casefold() in map(str.casefold, table.columns + names):  # the user's own stays as it is
            name = f"predicted {name}"
        names.append(name)
    return names
