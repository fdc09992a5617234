"""Tables into a work, and the table that is trained on."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from trainers.data.tables import (
    LabelledRows,
    Limits,
    NoLabelsError,
    Table,
    choose_text_column,
    read_labelled,
    text_reader,
    write_json_lines,
)
from trainers.errors import UserError
from trainers.labelling.ledger import is_reserved, key_of
from trainers.labelling.work import TYPED, SourceFile, StoredRow, Work
from trainers.plans.budget import SMALL_TABLE

FEWEST_HELD_OUT = 5
_NEARLY_ALL = 0.95  # of the rows: with so many labelled, it hardly matters how they were picked


@dataclass(frozen=True)
class Brought:
    """A file, read as its owner says."""

    path: Path
    table: Table
    encoding: str
    text_column: str
    labelled: LabelledRows | None

    @classmethod
    def read(cls, path: Path, table: Table, encoding: str, text_column: str, label_column: str) -> "Brought":
        """With no `label_column`, the table has no labels."""
        text_column, labelled = choose_text_column(table, text_column, label_column), None
        with suppress(NoLabelsError):
            labelled = read_labelled(table, text_column, label_column) if label_column else None
        return cls(path, table, encoding, text_column, labelled)

    @property
    def is_labelled(self) -> bool:
        rows = self.labelled
        return rows is not None and len(rows.texts) >= _NEARLY_ALL * (len(rows.texts) + len(rows.unlabelled))

    def source(self) -> SourceFile:
        with self.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return SourceFile(
            name=self.path.name,
            digest=digest,
            text_column=self.text_column,
            label_column=self.labelled.label_column if self.labelled else "",
            encoding=self.encoding,
            has_split=self.labelled is not None and self.labelled.is_test is not None,
        )

    def rows(self) -> Iterator[StoredRow]:
        """Where only some have labels, nobody knows how those were picked, so none is held out."""
        labelled, text_of = self.labelled, text_reader(self.table, self.text_column)
        places = {line: place for place, line in enumerate(labelled.lines.tolist())} if labelled else {}
        header, is_fair = text_of(self.table.columns), self.is_labelled
        for line, cells in self.table.rows():
            text = text_of(cells)
            if labelled and line in places:
                place, key = places[line], key_of(text)
                held_out = (
                    is_fair and is_reserved(key) if labelled.is_test is None else labelled.is_test[place]
                )
                yield StoredRow(0, line, key, text, tuple(labelled.names_of(place)), bool(held_out))
            elif text and text != header:
                yield StoredRow(0, line, key_of(text), text, None, False)


def has_file(files: dict[int, SourceFile], source: SourceFile) -> bool:
    """Under any name."""
    return any(known.but(name=source.name) == source for known in files.values())


def add_table(work: Work, brought: Brought, limits: Limits) -> None:
    """New texts join the work, and a label that differs from an earlier file's corrects it."""
    source = brought.source()
    with work.lock:
        work.refresh()
        if has_file(work.files, source):
            return
        if work.row_count() + brought.table.row_count > limits.rows:
            raise limits.too_many_rows(f"{work.title} with {source.name}")
        names = brought.labelled.label_names if brought.labelled else []
        if len(work.ledger.classes) + sum(not work.ledger.present_name(n) for n in names) > limits.classes:
            raise UserError(f"That would make more than {limits.classes:,} classes, which is the limit.")
        with work.adding(source, brought.rows()) as place:
            shutil.copyfile(brought.path, place)


def training_settings(work: Work, folder: Path, has_test_table: bool = False) -> dict[str, str]:
    """The recipe's settings for training on the work as it stands. A table may be written into `folder`."""
    work = Work(work.folder)  # one of our own, which stays as it is while labelling goes on
    labels, sources = work.ledger.labels, Counter(label.source for label in work.ledger.labels.values())
    if len({label.classes for label in labels.values()}) < 2:
        raise UserError("Label some texts of at least two classes first.")
    is_picked = sources["picked"] > 0 and len(work.unlabelled()) > (1 - _NEARLY_ALL) * len(work.keys)
    held_out = sum(label.held_out for label in labels.values())
    if is_picked and held_out < FEWEST_HELD_OUT and not has_test_table:
        raise UserError(
            f"A score needs {FEWEST_HELD_OUT} rows that were drawn at random, and {held_out} have a label. "
            "Label a few more, one at a time."
        )
    # A small, fair sample is cross-validated: each row is then held out once, this week and next.
    is_small = len(labels) < SMALL_TABLE and sum(1 for _ in _training_rows(work)) < SMALL_TABLE
    has_split = any(source.has_split for source in work.files.values())
    is_split = held_out >= FEWEST_HELD_OUT and (is_picked or has_split or not is_small) and not has_test_table
    first = next(iter(work.files.values()), None)
    text_column = first.text_column if first else "text"
    if first and len(work.files) == 1 and work.ledger.is_as_filed and (has_split or not is_split):
        columns = {"text_column": text_column, "label_column": first.label_column, "encoding": first.encoding}
        return {"data_file": str(work.path_of(min(work.files))), **columns}
    label_column = first.label_column if first and first.label_column else "label"
    label_column = "class" if label_column.casefold() in (text_column.casefold(), "split") else label_column

    def records() -> Iterator[dict]:
        """Blank lines keep the first file's rows on their own line numbers."""
        written = 0
        for row in _training_rows(work, with_unlabelled=True):
            for _ in range(row.line - written - 1 if row.file == 1 else 0):
                yield {}
            written = max(written + 1, row.line if row.file == 1 else 0)
            split = {"split": "test" if row.held_out else "train"} if is_split else {}
            yield {text_column: row.text, label_column: row.classes} | split

    target = folder / f"{Path(first.name).stem if first else 'examples'}.jsonl"
    write_json_lines(target, records())
    return {
        "data_file": str(target),
        "text_column": text_column,
        "label_column": label_column,
        "encoding": "",
    }


def _training_rows(work: Work, with_unlabelled: bool = False) -> Iterator[StoredRow]:
    """With today's labels. A text comes once, unless its first file labelled several copies of it."""
    first_file: dict[int, int] = {}
    for row in work.rows():
        is_copy = row.key in first_file
        if first_file.setdefault(row.key, row.file) != row.file or (is_copy and row.classes is None):
            continue
        if label := work.ledger.labels.get(row.key):
            yield row._replace(classes=work.classes_of(row), held_out=label.held_out)
        elif with_unlabelled and row.file != TYPED:
            yield row._replace(classes=None)
