"""Works and acts for the tests."""

from itertools import count

from tests.made_up import write_table
from trainers.data.tables import Limits, open_table
from trainers.labelling.ledger import Act, key_of
from trainers.labelling.tables import Brought, add_table
from trainers.labelling.work import Work

_ids = count()


def act(do, **fields):
    return Act(id=str(next(_ids)), do=do, **fields)


def label(text, *classes, **fields):
    return act("label", key=key_of(text), classes=classes, **fields)


def add(work, path, text_column="text", label_column="label", **limits):
    table = open_table(path).expecting(text_column)
    label_column = label_column if label_column in table.columns else ""
    add_table(work, Brought.read(path, table, "", text_column, label_column), Limits(**limits))
    return work


def work_of(folder, rows):
    """`rows` are texts, or pairs of a text and its label."""
    rows = [(row, "") if isinstance(row, str) else row for row in rows]
    return add(Work.create(folder / "work"), write_table(folder / "rows.csv", rows))


def classes_of(work, text):
    found = work.ledger.labels.get(key_of(text))
    return found and found.classes
