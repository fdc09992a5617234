"""Parquet files, read a batch of rows at a time."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path

import pyarrow as arrow
from pyarrow import compute, parquet

from trainers.data.tables.limits import Limits, check_width
from trainers.data.tables.table import AddedCells, Origin, Table
from trainers.errors import UserError

from .json_objects import Record, table_of_objects
from .source import Source

_BATCH_ROWS = 1_024
_VALUE_BYTES = 8  # at least, once a value is in memory


def read_parquet(source: Source, limits: Limits) -> Table:
    with source.open() as file:
        content = file.read()  # a zip's member cannot be read out of order at any speed

    def numbered() -> Iterator[tuple[int, Record]]:
        with _plain_errors(source.name):
            rows = (row for batch in _batches(content) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield number, {key: _as_typed(value) for key, value in row.items()}

    with _plain_errors(source.name):
        _check_size(source.name, content, limits)
    origin = Origin(suffix=".parquet", extend=partial(_write_extended, content))
    return table_of_objects(source.name, numbered, limits, origin)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (arrow.ArrowException, OSError, LookupError, ValueError, OverflowError):
        raise UserError(
            f"{name} is damaged, or is not a Parquet file that can be read. Save it again."
        ) from None


def _batches(content: bytes, as_dictionaries: list[str] | None = None) -> Iterator[arrow.RecordBatch]:
    file = parquet.ParquetFile(arrow.BufferReader(content), read_dictionary=as_dictionaries)
    for group in range(file.num_row_groups):
        yield from file.iter_batches(_BATCH_ROWS, [group], use_threads=False)


def _check_size(name: str, content: bytes, limits: Limits) -> None:
    """First by the footer. That counts a repeated text once, so then by the texts, still left unrepeated."""
    file = parquet.ParquetFile(arrow.BufferReader(content))
    footer = file.metadata
    check_width(name, footer.num_columns)
    groups = [footer.row_group(group) for group in range(footer.num_row_groups)]
    if sum(group.num_rows for group in groups) > limits.rows:
        raise limits.too_many_rows(name)
    limits.check_unpacked(name, sum(group.total_byte_size for group in groups))
    # This finds a damaged column and raises. Asking the footer for such a column would abort the process.
    file.scan_contents()
    chunks = [group.column(column) for group in groups for column in range(group.num_columns)]
    limits.check_unpacked(
        name, sum(max(chunk.total_uncompressed_size, _VALUE_BYTES * chunk.num_values) for chunk in chunks)
    )
    coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    coded -= {chunk.path_in_schema for chunk in chunks if any("DELTA" in kind for kind in chunk.encodings)}
    size = 0
    for batch in _batches(content, sorted(coded)):
        size += sum(map(_unpacked_bytes, batch.columns))
        limits.check_unpacked(name, size, is_whole=False)


def _unpacked_bytes(array: arrow.Array) -> int:
    if isinstance(array, arrow.DictionaryArray):
        return compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, arrow.StructArray):
        return sum(map(_unpacked_bytes, array.flatten()))
    return _unpacked_bytes(array.values) if arrow.types.is_nested(array.type) else array.nbytes


def _as_typed(value: object) -> object:
    if isinstance(value, bytes):  # some programs do not mark their texts as texts
        return value.decode(errors="replace")
    return (
        str(value)
        if isinstance(value, datetime.date | datetime.time | datetime.timedelta | Decimal)
        else value
    )


def _write_extended(content: bytes, path: Path, header_line: int, names: list[str], rows: AddedCells) -> None:
    """The user's columns with their types, and the new ones after them."""
    table = parquet.ParquetFile(arrow.BufferReader(content)).read()
    added = dict(rows)
    for index, name in enumerate(names):
        cells = [added[line][index] if line in added else None for line in range(1, len(table) + 1)]
        table = table.append_column(name, arrow.array(cells))
    parquet.write_table(table, path)
