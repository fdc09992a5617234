"""Result tables that open properly in a spreadsheet, and users' own tables with columns added."""

import csv
import io
import json
import math
import re
import shutil
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from trainers.errors import UserError
from trainers.storage import replacing

from .limits import EXCEL_CHARACTERS, EXCEL_COLUMNS, EXCEL_ROWS
from .reading.source import COMPRESSIONS
from .table import Cell, Row, Table

Rows = Iterable[Sequence[Cell]]

_FORMULA_START = re.compile(r"\s*([=＝+\-@＋－＠])")
# A function, a DDE command, or a reference to another sheet or file.
_REACHES_OUT = re.compile(r"[^\W\d]\d*\s*[(（]|[|｜]|![$\w]|'#")
_CELL_NAME = re.compile(r"\b[A-Za-z]{1,3}\$?\d+\b")
_OPERATOR = re.compile(r"[+*/^&=<>]")


def write_table(target: Path | TextIO, columns: list[str], rows: Rows) -> int:
    """Write rows as they come: xlsx, TSV, JSON, JSON Lines or Parquet by the suffix, and otherwise CSV.

    Returns how many cells got an apostrophe, so that a spreadsheet does not run them.
    """
    if not isinstance(target, Path):
        return _write_delimited(target, columns, rows, ",")
    suffix = target.suffix.lower()
    if suffix in COMPRESSIONS:
        return _write_compressed(target, lambda inner: write_table(inner, columns, rows))
    with _draft_of(target) as draft:
        if suffix == ".xlsx":
            _write_workbook(draft, columns, rows)
        elif suffix in _OBJECT_WRITERS:
            _OBJECT_WRITERS[suffix](
                draft, (dict(zip(columns, map(_plain, row), strict=True)) for row in rows)
            )
        else:
            # Without the byte order mark, Excel reads UTF-8 as the local code page.
            with draft.open("w", encoding="utf-8-sig", newline="") as file:
                return _write_delimited(file, columns, rows, "\t" if suffix == ".tsv" else ",")
    return 0


def own_suffix(table: Table) -> str:
    """The suffix under which `write_with_columns` gives a table back in its own format, or the nearest."""
    origin = table.origin
    delimited = ".tsv" if Path(table.name).suffix.lower() == ".tsv" else ".csv"
    return (origin.suffix or (".jsonl" if origin.objects else delimited)) + origin.compression


def remarks_on_format(table: Table, target: Path | TextIO) -> list[str]:
    """Says what was written, where a file could not go back in the format that it came in."""
    own = own_suffix(table)
    came_as = Path(table.name).suffix.lower() + table.origin.compression
    if (
        table.is_folder
        or came_as == own
        or not (isinstance(target, Path) and target.name.lower().endswith(own))
    ):
        return []
    kept = "" if table.origin.extend or table.origin.objects else ", with the table's cells as plain texts"
    return [f"{table.name} comes back as a {own} file{kept}."]


def write_with_columns(
    target: Path | TextIO, table: Table, names: list[str], rows: Iterable[tuple[Row, Sequence[Cell]]]
) -> int:
    """`write_table` for each of the table's own rows, with the cells to add to it under `names`."""
    origin = table.origin
    suffix = target.suffix.lower() if isinstance(target, Path) else ""
    if isinstance(target, Path):
        if suffix in COMPRESSIONS:
            return _write_compressed(target, lambda inner: write_with_columns(inner, table, names, rows))
        if origin.extend and suffix == origin.suffix:
            with _draft_of(target) as draft:
                cells = ((row.line, list(map(_plain, added))) for row, added in rows)
                origin.extend(draft, table.header_line, names, cells)
            return 0
        if origin.objects and suffix in (".json", ".jsonl"):
            with _draft_of(target) as draft:
                pairs = zip(rows, origin.objects(), strict=False)
                objects = (own | dict(zip(names, added, strict=True)) for (_, added), own in pairs)
                _OBJECT_WRITERS[suffix](draft, objects)
            return 0
    header = table.columns if suffix in _OBJECT_WRITERS else table.header  # Keys have to differ.
    return write_table(target, [*header, *names], ([*row.cells, *added] for row, added in rows))


def _write_compressed(target: Path, write: Callable[[Path], int]) -> int:
    with _draft_of(target) as draft, TemporaryDirectory(dir=draft.parent, prefix=".") as scratch:
        formulas = write(inner := Path(scratch, target.stem))
        compress = COMPRESSIONS[target.suffix.lower()]
        # gzip stores the name of the file that it writes to, and some programs unpack under that name.
        with inner.open("rb") as plain, compress(packed := Path(scratch, target.name), "wb") as file:
            shutil.copyfileobj(plain, file)
        packed.replace(draft)
    return formulas


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A path beside the target, so that the finished file takes its place in one step."""
    try:
        target.parent.stat()  # a mistyped folder is not made
        with replacing(target) as draft:
            yield draft
    except OSError as error:
        raise UserError(f"{target.name} cannot be written: {error.strerror}.") from None


def _plain(cell: Cell) -> Cell:
    """A cell as one of Python's own types, with NaN as nothing."""
    if cell is None or isinstance(cell, str | int):
        return cell
    # Through str, so that NumPy's float32 0.9 does not become 0.8999999761581421.
    return json.loads(str(cell)) if math.isfinite(cell) else None


def _is_formula(cell: str) -> bool:
    """After a sign or @, words, an amount or a phone number make no formula; a call or a sum does."""
    if not (start := _FORMULA_START.match(cell)):
        return False
    rest = cell[start.end() :]
    if start[1] in "=＝" or _REACHES_OUT.search(rest):
        return True
    operands, references = _CELL_NAME.subn("0", rest)
    if any(map(str.isalpha, operands)):
        return False
    return bool(_OPERATOR.search(operands) or (references and start[1] not in "@＠"))


def _write_delimited(file: TextIO, columns: list[str], rows: Rows, separator: str) -> int:
    formulas = 0

    def defused(cell: Cell) -> Cell:
        nonlocal formulas
        if not isinstance(cell, str):
            return cell if cell is None or math.isfinite(cell) else None
        if not _is_formula(cell):
            return cell
        formulas += 1
        return f"'{cell}"

    csv.writer(file, delimiter=separator).writerows(map(defused, row) for row in chain([columns], rows))
    return formulas


def write_json_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    # Half a surrogate pair goes back as the escape that it came as.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(_as_json(record) + "\n" for record in records)


def _write_json_list(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write("[")
        file.writelines((",\n" if index else "\n") + _as_json(record) for index, record in enumerate(records))
        file.write("\n]\n")


def _as_json(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False, default=str)  # a date from Parquet


def _write_parquet(path: Path, records: Iterable[dict[str, Any]]) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(records)), path)


_OBJECT_WRITERS = {".jsonl": write_json_lines, ".json": _write_json_list, ".parquet": _write_parquet}


def _write_workbook(path: Path, columns: list[str], rows: Rows) -> None:
    from xlsxwriter.exceptions import FileCreateError

    # Zipped in memory: XlsxWriter leaves a zip that it could not finish open, to fail again at exit.
    packed = io.BytesIO()
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            _pack_workbook(packed, Path(scratch), columns, rows)
    except FileCreateError as error:
        traceback.clear_frames(error.args[0].__traceback__)  # closes that zip now
        raise error.args[0] from None
    path.write_bytes(packed.getvalue())


def _pack_workbook(packed: io.BytesIO, scratch: Path, columns: list[str], rows: Rows) -> None:
    import xlsxwriter

    def refuse(what: str) -> UserError:
        return UserError(f"Excel cannot hold {what}. Save the result as CSV instead.")

    if len(columns) > EXCEL_COLUMNS:
        raise refuse(f"more than {EXCEL_COLUMNS:,} columns")
    options = {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True}
    with xlsxwriter.Workbook(packed, options) as book:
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
