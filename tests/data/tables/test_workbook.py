import datetime

import pytest

from trainers.data.tables import Limits, open_table, read_labelled
from trainers.errors import UserError

ROWS = [["text", "label"], ["Cold soup", "bad"], ["Lovely", "good"], ["Late", "bad"]]


def test_cells_read_as_typed_on_their_sheet_rows(workbook):
    rows = [
        ["Spring"],
        [],
        ["text", "label", "date"],
        ["None", 1.0, datetime.date(2024, 5, 1)],
        [],
        [0.5, True],
    ]
    table = open_table(workbook(corner=(2, 1), Data=rows))
    assert table.columns == ["text", "label", "date"]
    assert list(table.rows()) == [
        (6, ["None", "1", "2024-05-01"]),
        (7, ["", "", ""]),
        (8, ["0.5", "TRUE", ""]),
    ]


def test_notes_and_empty_sheets_are_passed_over(workbook):
    table = open_table(workbook(Empty=[], About=[["Exported in May"], ["By the shop"]], Data=ROWS))
    assert [row.cells for row in table.rows()] == ROWS[1:]
    assert "'About' was not read" in table.notices[0].reason


def test_two_tables_are_refused_until_one_is_hidden(workbook):
    with pytest.raises(UserError, match="'May' and 'June'"):
        open_table(workbook(May=ROWS, June=ROWS))
    path = workbook(May=ROWS, June=ROWS, change=lambda book: book.worksheets()[1].hide())
    assert open_table(path).row_count == 3


def test_a_label_merged_down_covers_its_rows(workbook):
    rows = [["text", "label"], ["Cold"], ["Late"], ["Unsure"], ["Lovely", "good"]]
    path = workbook((0, 1), lambda book: book.worksheets()[0].merge_range("C2:C3", "bad"), Data=rows)
    read = read_labelled(open_table(path))
    assert (read.texts, read.labels.tolist()) == (["Cold", "Late", "Lovely"], [0, 0, 1])


def test_refusals(workbook, save):
    with pytest.raises(UserError, match="unpacked"):
        open_table(workbook(Data=ROWS), Limits(unpacked_bytes=1_000))
    with pytest.raises(UserError, match="stray cells"):
        open_table(workbook(Data=ROWS, change=lambda book: book.worksheets()[0].write("XFD1000000", "x")))
    with pytest.raises(UserError, match="not a workbook"):
        open_table(save("text,label\n", "renamed.xlsx"))
    with pytest.raises(UserError, match="is empty"):
        open_table(workbook(Data=[]))
