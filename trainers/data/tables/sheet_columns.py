"""Adds columns to a sheet of the user's own workbook.

The new cells are spliced into the sheet's XML and all else is copied. Libraries that load and save a
workbook lose the values of its formulas, and its charts.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from trainers.errors import UserError

from .limits import EXCEL_CHARACTERS, EXCEL_COLUMNS

# What XML cannot hold, and text that Excel would take for its own way of writing that.
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(slots=True)
class _RowPlace:
    """Offsets into the sheet's XML."""

    start: int
    end: int = 0  # of the last cell
    style: str = ""  # of the last filled cell
    blanks: list[tuple[int, int]] = field(default_factory=list)  # formatted cells after it: column, offset

    def start_of(self, column: int) -> int:
        return next((offset for blank, offset in self.blanks if blank >= column), self.end)


class _SheetMap:
    """Where the filled rows of a sheet lie in its XML, and how many columns are taken."""

    def __init__(self, xml: bytes, first_line: int) -> None:
        self.rows: dict[int, _RowPlace] = {}
        self.width = 0
        self.prefix = ""  # of the sheet's tags, which some programs write as x:row
        self._first_line = first_line
        self._row, self._line, self._column, self._style = _RowPlace(0), 0, -1, ""
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.Parse(xml, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.removeprefix(self.prefix)
        if name == "c":
            self._column = xl_cell_to_rowcol(attributes["r"])[1] if "r" in attributes else self._column + 1
            self._style = attributes.get("s", "")
            self._row.blanks.append((self._column, self._parser.CurrentByteIndex))
        elif name in ("v", "f", "is"):
            self.rows[self._line] = self._row
            self._row.blanks.clear()
            self._row.style = self._style
            self.width = max(self.width, self._column + 1)
        elif name == "row":
            self._row, self._column = _RowPlace(self._parser.CurrentByteIndex), -1
            self._line = int(attributes.get("r", self._line + 1))
        elif name == "mergeCell":
            bottom, right = xl_cell_to_rowcol(attributes["ref"].split(":")[-1])
            if bottom + 1 >= self._first_line:
                self.width = max(self.width, right + 1)
        elif tag.endswith("worksheet"):
            self.prefix = tag.removesuffix("worksheet")

    def _end(self, tag: str) -> None:
        if tag == self.prefix + "row":
            self._row.end = self._parser.CurrentByteIndex


def write_workbook_with_columns(
    workbook: bytes,
    sheet: str,
    path: Path,
    header_line: int,
    names: list[str],
    rows: Iterable[tuple[int, Sequence[str | float | None]]],
) -> None:
    """`rows` are the new cells by their row numbers, in order. With no header, `header_line` is 0."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as source:
        try:
            part = _sheet_part(source, sheet)
            layout = _SheetMap(xml := source.read(part), header_line)
            tables = {name for name in _related(source, part).values() if "/tables/" in name}
        except (LookupError, ValueError, AttributeError, expat.ExpatError, ElementTree.ParseError):
            raise UserError(
                "Columns cannot be added to this workbook. Save it again in a spreadsheet."
            ) from None
        if layout.width + len(names) > EXCEL_COLUMNS:
            raise UserError(
                "The sheet has no room for more columns. Delete any stray cells far from the table."
            )
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
            for name in dict.fromkeys(source.namelist()):
                if name == part:
                    file = target.open(name, "w", force_zip64=len(xml) > 500_000_000)
                    with io.BufferedWriter(file) as buffered:
                        buffered.writelines(_spliced(xml, layout, header_line, names, rows))
                elif name in tables:
                    target.writestr(name, _table_with_columns(source.read(name), layout, header_line, names))
                else:
                    target.writestr(name, source.read(name))


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    attributes = {entry.get("name"): entry.attrib for entry in sheets}[sheet]
    (relation,) = (value for key, value in attributes.items() if key.endswith("}id"))
    return _related(archive, "xl/workbook.xml")[relation]


def _related(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts that `part` refers to, by their ids."""
    folder, name = posixpath.split(part)
    if (listing := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    return {
        entry.attrib["Id"]: posixpath.normpath(posixpath.join(folder, entry.attrib["Target"])).lstrip("/")
        for entry in ElementTree.fromstring(archive.read(listing))
    }


def _spliced(
    xml: bytes,
    layout: _SheetMap,
    header_line: int,
    names: list[str],
    rows: Iterable[tuple[int, Sequence[str | float | None]]],
) -> Iterator[bytes]:
    first, stop = layout.width, layout.width + len(names)
    done = min((row.start for row in layout.rows.values()), default=0)
    # Some readers go no further than the dimension says.
    yield re.sub(
        rb'(dimension ref=")([A-Z]+\d+)(?::([A-Z]+))?(\d*)"',
        lambda found: (
            b'%s%s:%s%d"' % (found[1], found[2], _further(found[3], stop), max(layout.rows, default=1))
        ),
        xml[:done],
        count=1,
    )
    for line, values in chain([(header_line, names)], rows):
        if (row := layout.rows.get(line)) is None or row.start < done:
            continue
        style = f" s={quoteattr(row.style)}" if line == header_line and row.style else ""
        tag_end = xml.index(b">", row.start)
        yield xml[done : row.start] + re.sub(rb' spans="[^"]*"', b"", xml[row.start : tag_end])
        yield xml[tag_end : row.start_of(first)]
        for column, value in enumerate(values, first):
            yield _cell(layout.prefix, f'r="{xl_col_to_name(column)}{line}"{style}', value)
        done = row.start_of(stop)
    end = max((row.end for row in layout.rows.values()), default=0)
    yield xml[done:end]
    yield _widened(xml[max(done, end) :], rb"autoFilter", layout, header_line, len(names))


def _further(letters: bytes | None, columns: int) -> bytes:
    return max(letters or b"", xl_col_to_name(columns - 1).encode(), key=lambda name: (len(name), name))


def _cell(prefix: str, attributes: str, value: str | float | None) -> bytes:
    if value is None or value == "":
        return b""
    if isinstance(value, str):  # An inline string is never a formula.
        text = f'<{prefix}t xml:space="preserve">{escape(_writable(value))}</{prefix}t>'
        return f'<{prefix}c {attributes} t="inlineStr"><{prefix}is>{text}</{prefix}is></{prefix}c>'.encode()
    return f"<{prefix}c {attributes}><{prefix}v>{value}</{prefix}v></{prefix}c>".encode()


def _writable(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:EXCEL_CHARACTERS])


def _widened(xml: bytes, tags: bytes, layout: _SheetMap, header_line: int, added: int) -> bytes:
    """Takes the new columns into a filter on the table. Sorting would otherwise part rows from labels."""
    last, new_last = (xl_col_to_name(layout.width - 1 + more).encode() for more in (0, added))
    pattern = rb'(<(?:\w+:)?(?:%s)\s[^<>]*?\bref="[A-Z]+%d:)%s(?=\d)' % (tags, header_line, last)
    return re.sub(pattern, rb"\g<1>" + new_last, xml)


def _table_with_columns(xml: bytes, layout: _SheetMap, header_line: int, names: list[str]) -> bytes:
    """For a range that was formatted as a table, which lists its columns."""
    widened = _widened(xml, rb"table|autoFilter", layout, header_line, len(names))
    if widened == xml:
        return xml
    ids = [int(number) for number in re.findall(rb'tableColumn\s[^<>]*?\bid="(\d{1,9})"', xml)]
    columns = "".join(
        f'<{layout.prefix}tableColumn id="{number}" name={quoteattr(_writable(name))}/>'
        for number, name in enumerate(names, max(ids, default=0) + 1)
    )
    counted = re.sub(rb'(?<=tableColumns count=")\d+', b"%d" % (len(ids) + len(names)), widened)
    return re.sub(rb"</(\w+:)?tableColumns>", lambda end: columns.encode() + end[0], counted, count=1)
