"""Picks the reader for a file, a zip or a folder."""

import codecs
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from chardet import EncodingEra

from trainers.data.tables.limits import Limits
from trainers.data.tables.table import Table
from trainers.errors import UserError

from .delimited import read_delimited
from .folders import join_splits, read_folders, split_of
from .json_lines import read_json_lines
from .source import ZIP_FAULTS, Source, detect_encoding, encoding_called

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".json"}
_TEXT_SUFFIX = re.compile(r"(\.(txt|text|md|eml|html?|pos|neg|\d\w*))?")
_OTHER_FORMATS = re.compile(r"\.(xlsb?|ods|numbers|docx?|pdf|parquet|t?gz|tar|bz2|xz|7z|rar|png|jpe?g)")
_CLUTTER = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|unsup/)"
    r"|(^|/)(readme[^/]*|licen[cs]e(\.\w+)?|urls(_\w+)?\.txt|thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # Flags of a zip's member.


def open_table(path: Path, limits: Limits = Limits(), encoding: str = "") -> Table:
    """Open a CSV, TSV, text, xlsx or JSON Lines file, or a zip or folder of classes, and check every row.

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
        if source.suffix == ".zip":
            limits.check_file(name, source.size)
            return _read_files(name, _zip_files(path, limits, encoding), limits)
        return _read_file(source, limits)
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror or error}.") from None
    except ZIP_FAULTS:
        raise UserError(f"{name} is damaged, or is not an ordinary zip. Pack it again.") from None


def _reader_for(source: Source) -> Callable[[Source, Limits], Table]:
    if _OTHER_FORMATS.fullmatch(source.suffix):
        raise UserError(
            f"{source.name} is in a format that is not read. Use CSV, TSV, xlsx, JSON Lines or zip."
        )
    with source.open() as file:
        start = file.read(7)
    if source.suffix in (".xlsx", ".xlsm") or start.startswith(b"PK\x03\x04"):
        from .workbook import read_workbook

        return read_workbook
    starts_as_json = start.removeprefix(codecs.BOM_UTF8).startswith((b'{"', b'[{"'))
    is_json = source.suffix in (".jsonl", ".ndjson", ".json") or starts_as_json
    return read_json_lines if is_json else read_delimited


def _read_files(name: str, files: list[Source], limits: Limits) -> Table:
    limits.check_unpacked(name, sum(file.size for file in files))
    files.sort(key=lambda file: file.name)
    tables = [file for file in files if file.suffix in _TABLE_SUFFIXES]
    texts = [file for file in files if _TEXT_SUFFIX.fullmatch(file.suffix)]
    if splits := _split_files(tables + texts):
        parts = {split: _read_file(file, limits) for split, file in splits.items()}
        return join_splits(name, parts, [file for file in files if file not in splits.values()], limits)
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
    return _read_file(candidates[0], limits)


def _read_file(file: Source, limits: Limits) -> Table:
    limits.check_file(file.name, file.size)
    return _reader_for(file)(file, limits)


def _split_files(files: list[Source]) -> dict[str, Source]:
    """The file of each split, where a training file lies beside a test or validation file and few others."""
    named = [(split, file) for file in files if (split := split_of(file))]
    splits = dict(sorted(named, key=lambda pair: pair[0] != "train"))
    is_one_folder = len({PurePosixPath(file.name).parent for _, file in named}) == 1
    is_one_each = "train" in splits and 1 < len(splits) == len(named)
    return splits if is_one_each and is_one_folder and len(files) <= len(named) + 3 else {}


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
