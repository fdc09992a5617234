"""Picks the reader for a file, a zip or a folder."""

import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from trainers.errors import UserError

from .delimited import read_delimited
from .folders import read_folders
from .json_lines import read_json_lines
from .limits import Limits
from .source import Source, encoding_of
from .table import Table

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".json"}
_TEXT_SUFFIX = re.compile(r"(\.(txt|text|md|eml|html?|pos|neg|\d\w*))?")
_OTHER_FORMATS = re.compile(r"\.(xlsb?|ods|numbers|docx?|pdf|parquet|t?gz|tar|bz2|xz|7z|rar|png|jpe?g)")
_CLUTTER = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|unsup/)"
    r"|(^|/)(readme[^/]*|licen[cs]e(\.\w+)?|urls(_\w+)?\.txt|thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # Flags of a zip's member.


def open_table(path: Path, limits: Limits = Limits()) -> Table:
    """Open a CSV, TSV, text, xlsx or JSON Lines file, or a zip or folder of classes, and check every row."""
    name = path.name or path.resolve().name
    try:
        if path.is_dir():
            return _read_files(name, _folder_files(path, name, limits), limits)
        source = Source.on_disk(name, path)
        if not path.is_file():
            raise UserError(f"{name} is a pipe or a device. Save the table to a file first.")
        limits.check_file(name, source.size)
        if source.suffix == ".zip":
            return _read_files(name, _zip_files(path, limits), limits)
        return _reader_for(source)(source, limits)
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise UserError(f"{name} is damaged, or is not an ordinary zip. Pack it again.") from None


def _reader_for(source: Source) -> Callable[[Source, Limits], Table]:
    if _OTHER_FORMATS.fullmatch(source.suffix):
        raise UserError(
            f"{source.name} is in a format that is not read. Use CSV, TSV, xlsx, JSON Lines or zip."
        )
    with source.open() as file:
        start = file.read(4)
    if source.suffix in (".xlsx", ".xlsm") or start == b"PK\x03\x04":
        from .workbook import read_workbook

        return read_workbook
    is_json = source.suffix in (".jsonl", ".ndjson", ".json") or start.startswith(b'{"')
    return read_json_lines if is_json else read_delimited


def _read_files(name: str, files: list[Source], limits: Limits) -> Table:
    limits.check_unpacked(name, sum(file.size for file in files))
    files.sort(key=lambda file: file.name)
    tables = [file for file in files if file.suffix in _TABLE_SUFFIXES]
    texts = [file for file in files if _TEXT_SUFFIX.fullmatch(file.suffix)]
    in_many_folders = len({PurePosixPath(file.name).parent for file in texts}) > 1
    if len(texts) > max(1, len(tables)) and (in_many_folders or not tables):
        others = [file for file in files if not _TEXT_SUFFIX.fullmatch(file.suffix)]
        return read_folders(name, texts, others, limits)
    candidates = tables + texts if len(texts) > 1 else tables or texts
    if not candidates:
        raise UserError(f"{name} holds no table and no text files.")
    if len(candidates) > 1:
        first, second = (repr(file.name) for file in candidates[:2])
        raise UserError(
            f"{name} holds several files that may be the table, such as {first} and {second}. Give one."
        )
    limits.check_file(candidates[0].name, candidates[0].size)
    return _reader_for(candidates[0])(candidates[0], limits)


def _folder_files(folder: Path, name: str, limits: Limits) -> list[Source]:
    files = []
    for path in folder.rglob("*"):
        place = path.relative_to(folder).as_posix()
        if not _CLUTTER.search(place) and path.is_file():
            files.append(Source.on_disk(place, path))
            if len(files) > limits.rows:
                raise limits.too_many_rows(name)
    return files


def _zip_files(path: Path, limits: Limits) -> list[Source]:
    # Left open for the table to read from; it closes when the table is let go.
    archive = zipfile.ZipFile(path)
    members = [member for member in archive.infolist() if not member.is_dir()]
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise UserError(f"{path.name} has a password. Pack it again without one.")
    # Windows and macOS do not say what their names are encoded in, and here the names are labels.
    raw = {member: member.filename.encode("cp437") for member in members if not member.flag_bits & _UTF8_NAME}
    encoding = encoding_of(
        b"\n".join(name for name in raw.values() if not name.isascii()),
        ("utf-8", "gb18030", "cp850"),
        ("cp866", "cp932", "cp949", "big5"),
    )
    files = []
    for member in members:
        name = raw[member].decode(encoding, "replace") if member in raw else member.filename
        name = name.replace("\\", "/").removeprefix("./")
        if not _CLUTTER.search(name):
            files.append(Source(name, member.file_size, partial(archive.open, member)))
    if len(files) > limits.rows:
        raise limits.too_many_rows(path.name)
    return files
