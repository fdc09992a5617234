import csv
import io
import json

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from trainers.data.tables import open_table, write_table
from trainers.errors import UserError

RISKY = ["=1+1", "\t=1", "＝1", "-1+1", "+A1", "@SUM(A1:A9)", "-2+3+cmd|' /C calc'!A0", '+HYPERLINK ("a")']


def test_csv_opens_as_text_in_a_spreadsheet(tmp_path):
    path = tmp_path / "out.csv"
    write_table(path, ["=name"], [[cell] for cell in [*RISKY, "-3.5", -2, "好\n评", None]])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["'=name", *(f"'{cell}" for cell in RISKY), "-3.5", "-2", "好\n评", ""]


def test_a_stream_has_no_byte_order_mark():
    stream = io.StringIO()
    write_table(stream, ["text", "p"], [["a, b", np.float32(0.9)], ["c", float("nan")]])
    assert stream.getvalue() == 'text,p\r\n"a, b",0.9\r\nc,\r\n'


def test_xlsx_keeps_strings_as_strings(tmp_path):
    texts = [*RISKY, "007", "https://example.org", "{=A1}", "<r>a & b</r>"]
    write_table(tmp_path / "out.xlsx", ["text", "p"], [[text, np.float32(0.9)] for text in texts])
    rows = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert rows.to_python() == [["text", "p"], *([text, 0.9] for text in texts)]


def test_json_lines_are_not_escaped(tmp_path):
    write_table(tmp_path / "out.jsonl", ["text", "p"], [["=好", np.float32(0.9)], ["", None]])
    lines = (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, lines)) == [{"text": "=好", "p": 0.9}, {"text": "", "p": None}]


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".xlsx", ".jsonl"])
def test_what_is_written_reads_back(tmp_path, suffix):
    rows = [['late, "again"\n好', "bad"], ["", ""], ["a\tb", "good"]]
    write_table(tmp_path / f"out{suffix}", ["text", "label"], iter(rows))
    assert [row.cells for row in open_table(tmp_path / f"out{suffix}").rows()] == rows


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_an_error_leaves_the_old_file_alone(save, tmp_path, suffix):
    def rows():
        yield ["fine"]
        raise UserError("stopped")

    path = save("old", f"out{suffix}")
    with pytest.raises(UserError, match="stopped"):
        write_table(path, ["text"], rows())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_refusals(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="row 2, which is over 32,767"):
        write_table(tmp_path / "out.xlsx", ["text"], [["x" * 40_000]])
    monkeypatch.setattr("trainers.data.tables.writing.EXCEL_ROWS", 3)
    with pytest.raises(UserError, match="more than 3 rows"):
        write_table(tmp_path / "out.xlsx", ["text"], [["x"]] * 3)
    with pytest.raises(UserError, match=r"^out\.csv cannot be written"):
        write_table(tmp_path / "missing" / "out.csv", ["text"], [])
