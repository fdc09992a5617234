"""A table with columns added keeps what it had."""

import csv
import datetime
import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from trainers.data.tables import open_table, own_suffix, write_with_columns

SHEET = "xl/worksheets/sheet2.xml"


def extended(path, label="=good <&>"):
    table = open_table(path)
    target = path.with_name(f"out{own_suffix(table)}")
    rows = ((row, [label, 0.5]) for row in table.rows())
    return target, write_with_columns(target, table, ["label", "p"], rows)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def values(path, sheet="Data"):
    return CalamineWorkbook.from_path(path).get_sheet_by_name(sheet, load_merged_cells=False).to_python()


@pytest.fixture
def book(workbook):
    def decorate(book):
        sheet = book.get_worksheet_by_name("Data")
        sheet.write(2, 2, 0.15, book.add_format({"num_format": "0%"}))
        sheet.write(4, 2, 502, book.add_format({"num_format": "00000"}))
        sheet.write_formula(2, 3, "=C3*2", None, 0.3)
        sheet.write_url(4, 3, "https://example.org", string="link")
        for column in (4, 5, 7):
            sheet.write_blank(2, column, None, book.add_format({"bold": True}))
        sheet.autofilter(1, 0, 4, 3)

    day = datetime.date(2024, 5, 1)
    rows = [["Spring"], ["text", "date", "share", "more"], ["Cold soup", day], [], ["Lovely", day]]
    return workbook(change=decorate, About=[["Exported in May"]], Data=rows)


def test_a_workbook_comes_back_with_its_own_cells_and_parts(book):
    target, _ = extended(book)
    added = [["", ""], ["label", "p"], ["=good <&>", 0.5], ["", ""], ["=good <&>", 0.5]]
    assert values(target) == [own + new for own, new in zip(values(book), added, strict=True)]
    before, after = parts(book), parts(target)
    assert before | {SHEET: b""} == after | {SHEET: b""}

    def cells(xml):
        found = ElementTree.fromstring(xml).iterfind(".//{*}c")
        return [(cell.get("r"), ElementTree.tostring(cell)) for cell in found]

    assert {name for name, _ in set(cells(before[SHEET])) - set(cells(after[SHEET]))} == {"E3", "F3"}
    assert [name for name, _ in cells(after[SHEET]) if name[1] == "3"] == [f"{x}3" for x in "ABCDEFH"]
    assert after[SHEET].count(b"<f>") == 1 and b"<hyperlink " in after[SHEET]
    assert b'<autoFilter ref="A2:F5"' in after[SHEET] and b'<dimension ref="A1:H5"' in after[SHEET]


def test_a_range_formatted_as_a_table_takes_in_the_new_columns(workbook):
    def as_table(book):
        book.worksheets()[0].add_table("B2:C3", {"columns": [{"header": "id"}, {"header": "text"}]})

    target, _ = extended(workbook((1, 1), as_table, Data=[["id", "text"], [1, "Cold soup"]]))
    table = ElementTree.fromstring(parts(target)["xl/tables/table1.xml"])
    assert (table.get("ref"), table.find("{*}autoFilter").get("ref")) == ("B2:E3", "B2:E3")
    assert [column.get("name") for column in table.find("{*}tableColumns")] == values(target)[0]
    assert table.find("{*}tableColumns").get("count") == "4"


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b'xmlns="', b'xmlns:x="'),
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
    ],
    ids=["prefixed tags", "no cell names"],
)
def test_sheets_as_other_programs_write_them(workbook, rewrite):
    path = workbook(Data=[["text"], ["Cold soup"]])
    content = parts(path)
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in content.items():
            archive.writestr(name, rewrite(part) if name.endswith("sheet1.xml") else part)
    label = "好\x01_x0041_"
    assert values(extended(path, label)[0]) == [["text", "label", "p"], ["Cold soup", label, 0.5]]


def test_json_lines_keep_their_types_and_keys(save):
    records = [{"id": 7, "ok": True, "x": None, "tags": ["a"], "text": "cut \ud83d"}, {"Text": "=1"}]
    target, _ = extended(save("\n".join(map(json.dumps, records)), "rows.jsonl"), "good")
    written = list(map(json.loads, target.read_text("utf-8").splitlines()))
    assert written == [record | {"label": "good", "p": 0.5} for record in records]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def as_csv(rows):
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def test_csv_cells_come_back_and_formulas_are_counted(save):
    cells = ["+44 20 7946 0000", "+1 (555) 010-0100", "@name", "@bob12", "-1,200.50", "- Help", " x", "-1e+5"]
    rows = [["", "text", "Text "], *([cell, cell, " a, b"] for cell in cells)]
    target, formulas = extended(save(as_csv([*rows, ["=A1", "-SUM(B1)", ""]])), "good")
    assert [row[:3] for row in read_csv(target)] == [*rows, ["'=A1", "'-SUM(B1)", ""]]
    assert formulas == 2


@settings(suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.text(' a1é,;"\n'), min_size=2, max_size=2), min_size=1, max_size=6))
def test_any_csv_comes_back(save, pairs):
    rows = [["id", "text", "about"], *([f"n{number}", *pair] for number, pair in enumerate(pairs))]
    assert [row[:3] for row in read_csv(extended(save(as_csv(rows)))[0])] == rows


@pytest.mark.skipif(sys.platform == "win32", reason="has no limit on the size of files")
@pytest.mark.parametrize("source", ["table.csv", "book.xlsx"])
@pytest.mark.parametrize("room", [2_000, 20_000])
def test_a_full_disk_is_a_plain_error(save, workbook, tmp_path, source, room):
    rows = [["text"], *([f"text {number**7}"] for number in range(room // 20))]
    save(as_csv(rows))
    workbook(Data=rows)
    program = f"""
import resource, sys
from pathlib import Path
from trainers.data.tables import open_table, write_with_columns
from trainers.errors import UserError
table = open_table(Path(sys.argv[1], {source!r}))
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
try:
    write_with_columns(Path(sys.argv[1], "out.xlsx"), table, ["p"], ((row, [1]) for row in table.rows()))
except UserError as error:
    print(error)
"""
    root = Path(__file__).parents[3]
    done = subprocess.run(
        [sys.executable, "-Bc", program, tmp_path], cwd=root, capture_output=True, text=True
    )
    assert (done.stdout[:27], done.stderr) == ("out.xlsx cannot be written:", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["book.xlsx", "table.csv"]
