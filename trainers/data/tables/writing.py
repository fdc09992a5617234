"""Result tables that open properly in a spreadsheet."""

import csv
import json
import math
import re
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from trainers.errors import UserError

Cell = str | float | None
Rows = Iterable[Sequence[Cell]]

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"\s*[-+]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?%?\s*")


def write_table(target: Path | TextIO, columns: list[str], rows: Rows) -> None:
    """Write rows as they come: xlsx, TSV or JSON Lines by the suffix, and otherwise CSV."""
    if not isinstance(target, Path):
        _write_delimited(target, columns, rows, ",")
        return
    suffix = target.suffix.lower()
    try:
        # Beside the target, so that the finished file takes its place in one step.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
            draft = Path(scratch, "draft")
            if suffix == ".xlsx":
                _write_workbook(draft, columns, rows)
            elif suffix == ".jsonl":
                _write_json_lines(draft, columns, rows)
            else:
                # Without the byte order mark, Excel reads UTF-8 as the local code page.
                with draft.open("w", encoding="utf-8-sig", newline="") as file:
                    _write_delimited(file, columns, rows, "\t" if suffix == ".tsv" else ",")
            draft.replace(target)
    except OSError as error:
        raise UserError(f"{target.name} cannot be written: {error.strerror}.") from None


def _plain(cell: Cell) -> Cell:
    """A cell as one of Python's own types, with NaN as nothing."""
    if cell is None or isinstance(cell, str | int):
        return cell
    # Through str, so that NumPy's float32 0.9 does not become 0.8999999761581421.
    return json.loads(str(cell)) if math.isfinite(cell) else None


def _defused(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    return cell if cell is None or math.isfinite(cell) else None


def _write_delimited(file: TextIO, columns: list[str], rows: Rows, separator: str) -> None:
    csv.writer(file, delimiter=separator).writerows(map(_defused, row) for row in chain([columns], rows))


def _write_json_lines(path: Path, columns: list[str], rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            record = dict(zip(columns, map(_plain, row), strict=True))
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _write_workbook(path: Path, columns: list[str], rows: Rows) -> None:
    import xlsxwriter

    def refuse(what: str) -> UserError:
        return UserError(f"Excel cannot hold {what}. Save the result as CSV instead.")

    if len(columns) > EXCEL_COLUMNS:
        raise refuse(f"more than {EXCEL_COLUMNS:,} columns")
    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    with xlsxwriter.Workbook(str(path), options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for index, row in enumerate(chain([columns], rows)):
            if index >= EXCEL_ROWS:
                raise refuse(f"more than {EXCEL_ROWS:,} rows")
            for column, cell in enumerate(map(_plain, row)):
                if not isinstance(cell, str):
                    sheet.write(index, column, cell)
                elif len(cell) > EXCEL_CHARACTERS:
                    raise refuse(
                        f"the text in row {index + 1:,}, which is over {EXCEL_CHARACTERS:,} characters"
                    )
                elif cell.startswith("<r>") and cell.endswith("</r>"):
                    # XlsxWriter would take this for its own markup; in pieces it is escaped.
                    sheet.write_rich_string(index, column, cell[0], cell[1], cell[2:])
                elif cell:
                    sheet.write_string(index, column, cell)
