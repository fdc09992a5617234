"""Workbooks: xlsx, xls and ods."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from trainers.data.tables.limits import Limits
from trainers.data.tables.sheet_columns import write_workbook_with_columns
from trainers.data.tables.table import Notice, Origin, Row, Table
from trainers.errors import UserError

from .header import find_named_header, first_rows, table_from_grid
from .open_document import OpenDocumentSurvey, Range
from .source import ZIP_FAULTS, Source

_MOST_CELLS = 100_000_000  # calamine's own limit for xlsx
_FILLED_CELL = re.compile(
    rb"""[<:]c\s[^<>]{0,200}?\br\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})[^<>]{0,200}(?<!/)>"""
)


def read_workbook(source: Source, limits: Limits) -> Table:
    with source.open() as file:
        content = io.BytesIO(file.read())
    is_xlsx, survey = False, None
    try:
        if content.getvalue().startswith(b"PK"):
            with zipfile.ZipFile(content) as archive:
                is_xlsx = "content.xml" not in archive.namelist()
                survey = _check_size(source.name, archive, is_xlsx, limits)
        content.seek(0)
        with CalamineWorkbook.from_filelike(content) as book:
            sheets = [
                book.get_sheet_by_name(sheet.name, load_merged_cells=not survey)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
    except BaseException as error:
        # Where a damaged xls makes calamine panic, the exception has no class that can be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (
            is_panic or isinstance(error, (CalamineError, ExpatError, ValueError, RuntimeError, *ZIP_FAULTS))
        ):
            raise
        if "Cell limit" in str(error):
            raise _too_wide(source.name) from None
        raise UserError(
            f"{source.name} is damaged, has a password, or is not a workbook. Save it again as xlsx."
        ) from None
    sheets = [sheet for sheet in sheets if sheet.start is not None]
    if not sheets:
        raise UserError(f"{source.name} is empty.")
    if limits.cells and sum(sheet.height * sheet.width for sheet in sheets) > limits.cells:
        raise _too_wide(source.name)
    chosen = _choose_sheet(source.name, sheets)
    notices = [
        Notice(0, "dropped", f"sheet {sheet.name!r} was not read; the table is on {chosen.name!r}")
        for sheet in sheets
        if sheet is not chosen
    ]
    origin = Origin(suffix=".xlsx")
    if is_xlsx:
        book_bytes = content.getvalue()
        origin = Origin(
            workbook=book_bytes,
            suffix=".xlsm" if source.suffix == ".xlsm" else ".xlsx",
            extend=partial(write_workbook_with_columns, book_bytes, chosen.name),
        )
    merged = survey.merged[chosen.name] if survey else chosen.merged_cell_ranges
    return table_from_grid(source.name, partial(_records, chosen, merged), limits, origin, notices)


def _check_size(
    name: str, archive: zipfile.ZipFile, is_xlsx: bool, limits: Limits
) -> OpenDocumentSurvey | None:
    """Before calamine sets memory aside. Returns what was learned of an ods file."""
    limits.check_unpacked(name, sum(member.file_size for member in archive.infolist()))
    if archive.testzip():  # Parts that are not read here are copied when it is labelled.
        raise zipfile.BadZipFile
    if is_xlsx:
        if limits.cells and _cells_spanned(archive) > limits.cells:
            raise _too_wide(name)
        return None
    with archive.open("content.xml") as content:
        survey = OpenDocumentSurvey(content)
    if survey.cells > (limits.cells or _MOST_CELLS):
        raise _too_wide(name)
    limits.check_unpacked(name, survey.characters)
    return survey


def _cells_spanned(archive: zipfile.ZipFile) -> int:
    """Calamine sets memory aside for every cell between a sheet's first and its farthest."""
    total = 0
    for name in archive.namelist():
        rows = columns = 0
        for cell in _FILLED_CELL.finditer(archive.read(name)):
            width = sum(26**place * (letter - 64) for place, letter in enumerate(cell[1].upper()[::-1]))
            rows, columns = max(rows, int(cell[2])), max(columns, width)
        total += rows * columns
    return total


def _too_wide(name: str) -> UserError:
    return UserError(f"{name} spans too many cells. Delete any stray cells far from the table.")


def _choose_sheet(name: str, sheets: list[CalamineSheet]) -> CalamineSheet:
    """The sheet with the data, where the others are plainly notes or summaries."""
    if len(sheets) == 1:
        return sheets[0]

    def weight(sheet: CalamineSheet) -> int:
        is_named = find_named_header(first_rows(_records(sheet, []))) is not None
        return sheet.height * min(sheet.width, 2) * (4 if is_named else 1)

    (most, first), (next_most, second), *_ = sorted(
        ((weight(sheet), sheet) for sheet in sheets), key=lambda pair: -pair[0]
    )
    if most <= 3 * next_most:
        raise UserError(
            f"{name} has tables on the sheets {first.name!r} and {second.name!r}. "
            "Hide or delete the sheets that should not be read."
        )
    return first


def _records(sheet: CalamineSheet, merged_ranges: list[Range]) -> Iterator[Row]:
    _, left = sheet.start or (0, 0)
    # A label merged down several rows is stored in the first of them only.
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, right) in merged_ranges:
        if bottom > top and column == right and 0 <= column - left < sheet.width:
            merged.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[str, int]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells = [value if type(value) is str else _as_typed(value) for value in values]
        for column, (cell, bottom) in carried.items():
            if index <= bottom:
                cells[column] = cell
        for column, bottom in merged.get(index, ()):
            carried[column] = cells[column], bottom
        yield Row(index + 1, cells)


def _as_typed(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)
