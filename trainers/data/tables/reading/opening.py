"""Picks the reader for a file, a zip or a folder."""

import codecs
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from chardet import EncodingEra

from trainers.data.tables.limits import Limits
from trainers.data.tables.table import Table
from trainers.errors import UserError

from .delimited import read_delimited
from .folders import has_own_labels, join_tables, read_folders, split_of
from .json_lines import read_json
from .source import COMPRESSIONS, ZIP_FAULTS, Source, detect_encoding, encoding_called

FORMATS = (
    "CSV",
    "TSV",
    "text",
    "xlsx",
    "xls",
    "ods",
    "JSON",
    "JSON Lines",
    "Parquet",
    "fastText",
    "gz",
    "zip",
)

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".ods"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".xls", ".parquet"} | _JSON_SUFFIXES | _WORKBOOK_SUFFIXES
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[\s*"')
_ZIP_START, _XLS_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_TEXT_SUFFIX = re.compile(r"(\.(txt|text|md|eml|html?|pos|neg|\d\w*))?")
_OTHER_FORMATS = re.compile(r"\.(xlsb|numbers|docx?|odt|pptx?|pdf|t?gz|tar|bz2|xz|zst|7z|rar|zip|png|jpe?g)")
_CLUTTER = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|unsup/)"
    r"|(^|/)(readme[^/]*|licen[cs]e(\.\w+)?|urls(_\w+)?\.txt|thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)
_MOST_TABLES = 1_000
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # Flags of a zip's member.


def open_table(path: Path, limits: Limits = Limits(), encoding: str = "") -> Table:
    """Open a file in one of the `FORMATS`, or a folder, and check every row.

    The `encoding` of text files is detected unless it is given.
    """
    encoding = encoding_called(encoding) if encoding.strip() else ""
    name = path.name or path.resolve().name
    try:
        if path.is_dir():
            return _read_files(name, _folder_files(path, name, limits, encoding), limits)
        source = Source.on_disk(name, path, encoding)
        if not path.is_file():
            raise UserError(f"{name} is a pipe or a device. Save the table to a file first.")
        if _is_zip_of_files(path, source):
            limits.check_file(name, source.size)
            return _read_files(name, _zip_files(path, limits, encoding), limits)
        return _read_file(source, limits)
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror or error}.") from None
    except ZIP_FAULTS:
        raise UserError(f"{name} is damaged, or is not an ordinary zip. Pack it again.") from None


def _is_zip_of_files(path: Path, source: Source) -> bool:
    if source.suffix == ".zip":
        return True
    if source.suffix in _WORKBOOK_SUFFIXES or _OTHER_FORMATS.fullmatch(source.suffix):
        return False
    if not _start_of(source).startswith(_ZIP_START):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def _start_of(source: Source) -> bytes:
    with source.open() as file:
        return file.read(200).removeprefix(codecs.BOM_UTF8)


def _reader_for(source: Source) -> Callable[[Source, Limits], Table]:
    start = _start_of(source)
    # Many programs give the name .xls to a web page, or to a text with tabs.
    is_web_page = source.suffix == ".xls" and start.lstrip().startswith((b"<", b"MIME-"))
    if _OTHER_FORMATS.fullmatch(source.suffix) or is_web_page:
        raise UserError(
            f"{source.name} is in a format that is not read. Save it as one of {', '.join(FORMATS)}."
        )
    if source.suffix in _WORKBOOK_SUFFIXES or start.startswith((_ZIP_START, _XLS_START)):
        from .workbook import read_workbook

        return read_workbook
    if source.suffix == ".parquet" or start.startswith(b"PAR1\x15"):
        from .parquet import read_parquet

        return read_parquet
    return read_json if source.suffix in _JSON_SUFFIXES or _JSON_START.match(start) else read_delimited


def _read_file(file: Source, limits: Limits) -> Table:
    source = _decompressed(file, limits)
    table = _reader_for(source)(source, limits)
    if source is not file:
        table.origin = table.origin._replace(compression=file.suffix)
    return table


def _decompressed(file: Source, limits: Limits) -> Source:
    """The file itself unless it is compressed. Either way it is within the limit of a file's size."""
    limits.check_file(file.name, file.size)
    if file.suffix not in COMPRESSIONS or _OTHER_FORMATS.fullmatch(file.inner_suffix):
        return file
    return file.decompressed(replace(limits, unpacked_bytes=min(limits.unpacked_bytes, limits.file_bytes)))


def _read_files(name: str, files: list[Source], limits: Limits) -> Table:
    limits.check_unpacked(name, sum(file.size for file in files))
    files.sort(key=lambda file: file.name)
    tables = [file for file in files if file.inner_suffix in _TABLE_SUFFIXES]
    texts = [file for file in files if _TEXT_SUFFIX.fullmatch(file.suffix)]
    # Such as rows.dat or news.train, where no file is plainly a table.
    unusual = [] if tables else [file for file in files if not _OTHER_FORMATS.fullmatch(file.inner_suffix)]
    if chosen := _split_files(tables + texts) or _split_files(unusual):
        return _join(name, chosen, files, limits, has_splits=True)
    in_many_folders = len({PurePosixPath(file.name).parent for file in texts}) > 1
    if len(texts) > max(1, len(tables)) and (in_many_folders or not tables):
        if not in_many_folders and all(map(has_own_labels, texts)):
            return _join(name, texts, files, limits)
        others = [file for file in files if not _TEXT_SUFFIX.fullmatch(file.suffix)]
        return read_folders(name, texts, others, limits)
    chosen = tables + texts if len(texts) > 1 else tables or texts or unusual
    if not chosen:
        raise UserError(f"{name} holds no table and no text files.")
    return _read_file(chosen[0], limits) if len(chosen) == 1 else _join(name, chosen, files, limits)


def _join(
    name: str, chosen: list[Source], files: list[Source], limits: Limits, has_splits: bool = False
) -> Table:
    if len(chosen) > _MOST_TABLES:
        raise UserError(f"{name} holds {len(chosen):,} tables; the limit is {_MOST_TABLES:,}.")
    if not has_splits and {"train", "test"} <= set(map(split_of, chosen)):
        raise UserError(
            f"It is not clear which files of {name} are for training and testing. Give them one at a time."
        )
    tables, size, rows = [], 0, 0
    for file in chosen:
        # Files in a zip may be compressed themselves, and the limits hold for them all together.
        source = _decompressed(file, limits)
        limits.check_unpacked(name, size := size + source.size, is_whole=False)
        table = _read_file(source, limits)
        if (rows := rows + table.row_count) > limits.rows:
            raise limits.too_many_rows(name)
        tables.append((table, split_of(file) if has_splits else None))
    return join_tables(name, tables, [file for file in files if file not in chosen], limits)


def _split_files(files: list[Source]) -> list[Source]:
    """The files of each split, where a training file lies beside a test or validation file and few others."""
    named = sorted(filter(split_of, files), key=lambda file: split_of(file) != "train")
    splits = set(map(split_of, named))
    is_one_folder = len({PurePosixPath(file.name).parent for file in named}) == 1
    are_shards = all(
        re.search(r"\d", PurePosixPath(file.name).name) and file.inner_suffix in _TABLE_SUFFIXES
        for file in named
    )
    is_split = "train" in splits and len(splits) > 1 and (len(splits) == len(named) or are_shards)
    return named if is_split and is_one_folder and len(files) <= len(named) + 3 else []


def _folder_files(folder: Path, name: str, limits: Limits, encoding: str) -> list[Source]:
    files = []
    for path in folder.rglob("*"):
        place = path.relative_to(folder).as_posix()
        if not _CLUTTER.search(place) and path.is_file():
            files.append(Source.on_disk(place, path, encoding))
            if len(files) > limits.rows:
                raise limits.too_many_rows(name)
    return files


def _zip_files(path: Path, limits: Limits, encoding: str) -> list[Source]:
    # Left open for the table to read from; it closes when the table is let go.
    archive = zipfile.ZipFile(path)
    members = [member for member in archive.infolist() if not member.is_dir()]
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise UserError(f"{path.name} has a password. Pack it again without one.")
    # Windows and macOS do not say what their names are encoded in, and here the names are labels.
    raw = {member: member.filename.encode("cp437") for member in members if not member.flag_bits & _UTF8_NAME}
    unusual = b"\n".join(name for name in raw.values() if not name.isascii())
    names_encoding = detect_encoding(unusual, EncodingEra.MODERN_WEB | EncodingEra.DOS)
    files = []
    for member in members:
        name = raw[member].decode(names_encoding, "replace") if member in raw else member.filename
        name = name.replace("\\", "/").removeprefix("./")
        if not _CLUTTER.search(name):
            files.append(Source(name, member.file_size, partial(archive.open, member), encoding))
    if len(files) > limits.rows:
        raise limits.too_many_rows(path.name)
    return files
