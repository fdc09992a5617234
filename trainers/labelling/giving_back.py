"""A user's own file, in its own format, with the labels that people gave. It holds no guess."""

import json
from collections.abc import Iterator
from pathlib import Path

from trainers.data.tables import Cell, Row, Table, open_table, own_suffix, write_table, write_with_columns
from trainers.data.tables.names import role_of
from trainers.errors import UserError
from trainers.labelling.ledger import Classes
from trainers.labelling.work import TYPED, SourceFile, Work

ADDED_LABELS = "checked label"  # the column that is added where a file's own cannot take the labels


def give_back(work: Work, number: int, folder: Path) -> Path:
    """Write the work's file of this number into `folder`."""
    work = Work(work.folder)  # one of our own, which stays as it is while labelling goes on
    labels, rows = work.ledger.labels, [row for row in work.rows() if row.file == number]
    if number == TYPED:
        typed = {row.key: [row.text, _cell(labels[row.key].classes)] for row in rows if row.key in labels}
        write_table(target := folder / "examples.csv", ["text", "label"], typed.values())
        return target
    if not (source := work.files.get(number)):
        raise UserError("That file is not part of this table.")
    table = open_table(work.path_of(number), encoding=source.encoding)
    cells_of = {"label": {row.line: _cell(work.classes_of(row)) for row in rows}}
    if any(label.source in ("drawn", "picked") for label in labels.values()):
        # So that, wherever the file goes next, no row that the model picked is scored.
        held_out = {row.line: labels[row.key].held_out for row in rows if row.key in labels}
        cells_of["split"] = {line: "test" if is_held else "train" for line, is_held in held_out.items()}
    changed = {row.line for row in rows if work.classes_of(row) != row.classes}
    own = {kind: place for kind, place in _own_columns(table, source).items() if kind in cells_of}
    added = [kind for kind in cells_of if kind not in own]

    def with_labels() -> Iterator[tuple[Row, list[Cell]]]:
        for line, cells in table.rows():
            new = {place: cells_of[kind].get(line) or "" for kind, place in own.items() if line in changed}
            row = Row(line, [new.get(place, cell) for place, cell in enumerate(cells)])
            yield row, [cells_of[kind].get(line) for kind in added]

    target = folder / f"{Path(source.name).stem.removesuffix('-labelled')}-labelled{own_suffix(table)}"
    write_with_columns(target, table, [_free_name(table, kind, source) for kind in added], with_labels())
    return target


def _own_columns(table: Table, source: SourceFile) -> dict[str, int]:
    """The places of the columns that can be filled in. A workbook's and JSON's values are never replaced."""
    if table.origin.workbook or table.origin.objects:
        return {}
    names = {
        "label": source.label_column or next((n for n in table.empty_columns if role_of(n) == "label"), "")
    }
    names["split"] = "split" if source.has_split else ""
    return {kind: table.columns.index(name) for kind, name in names.items() if name in table.columns}


def _free_name(table: Table, name: str, source: SourceFile) -> str:
    taken = {column.casefold() for column in table.columns} | ({"label"} if source.label_column else set())
    while name in taken:
        name = f"checked {name}"
    return name


def _cell(classes: Classes | None) -> str | None:
    """Several are a JSON list: `a; b` could be read back as the name of one class."""
    if classes is None:
        return None
    return classes[0] if len(classes) == 1 else json.dumps(classes, ensure_ascii=False)
