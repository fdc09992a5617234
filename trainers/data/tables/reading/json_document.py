"""One JSON value that holds a whole table.

Its lists of rows stay in the text, and are parsed a row at a time: as objects they would take many times
the file's size.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from trainers.data.tables.limits import Limits, check_width
from trainers.data.tables.names import role_of, split_in
from trainers.data.tables.table import AddedCells, Origin, Row, Table
from trainers.errors import UserError

from .header import table_from_grid
from .json_objects import Record, as_cell, is_labelling_task, table_of_objects
from .source import Source

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


@dataclass
class _Cursor:
    text: str
    place: int = 0

    def peek(self) -> str:
        self.place = _SPACE.match(self.text, self.place).end()  # type: ignore[union-attr]
        return self.text[self.place : self.place + 1]

    def expect(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise json.JSONDecodeError(f"Expecting {' or '.join(marks)}", self.text, self.place)
        self.place += 1
        return mark

    def value(self) -> Any:
        self.peek()
        value, self.place = _DECODER.raw_decode(self.text, self.place)
        return value

    def entries(self, opening: str, closing: str) -> Iterator[int]:
        """Stops before each entry of a list or an object, for the caller to read it. Counts from 1."""
        self.expect(opening)
        count = 0
        while (self.peek() != closing) if count == 0 else (self.expect("," + closing) == ","):
            count += 1
            yield count
        if count == 0:
            self.expect(closing)


@dataclass(frozen=True)
class _List:
    text: str
    start: int
    length: int
    kinds: frozenset[type]  # of its items, but for null

    def spans(self) -> Iterator[tuple[Any, int, int]]:
        """Each item, with where it starts and ends in the text."""
        cursor = _Cursor(self.text, self.start)
        for _ in cursor.entries("[", "]"):
            cursor.peek()
            start = cursor.place
            yield cursor.value(), start, cursor.place

    def __iter__(self) -> Iterator[Any]:
        return (item for item, _, _ in self.spans())


def read_json_document(source: Source, limits: Limits) -> Table:
    name, origin = source.name, Origin(source.encoding)
    try:
        whole = _outline(_Cursor(source.text()), name, limits)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{name}, line {error.lineno}: not whole JSON. {error.msg} at column {error.colno}."
        ) from None
    except (ValueError, RecursionError):
        raise UserError(
            f"{name} holds JSON that is nested too deeply, or a number that is too long."
        ) from None
    if isinstance(whole, _List):
        return _table_of_lists(name, {"": whole}, limits, origin)
    if (records := _whole_records(name, whole)) is not None:
        return table_of_objects(name, partial(enumerate, records, 1), limits, origin)
    return _table_of_lists(name, _lists_of_rows(name, whole), limits, origin)


def _outline(cursor: _Cursor, name: str, limits: Limits) -> _List | Record:
    """The file's list, or its object with a `_List` for each list in it."""

    def counted(opening: str, closing: str) -> Iterator[int]:
        for count in cursor.entries(opening, closing):
            if count > limits.rows + 1:  # a header may be one of them
                raise limits.too_many_rows(name)
            yield count

    def skip_list() -> _List:
        start, kinds = cursor.place, [type(cursor.value()) for _ in counted("[", "]")]
        return _List(cursor.text, start, len(kinds), frozenset(kinds) - {type(None)})

    whole: _List | Record
    if cursor.peek() == "[":
        whole = skip_list()
    else:
        whole = {}
        for _ in counted("{", "}"):
            key = str(cursor.value())
            cursor.expect(":")
            whole.pop(key, None)  # so that the lists stay in the order of the text
            whole[key] = skip_list() if cursor.peek() == "[" else cursor.value()
    if cursor.peek():
        raise json.JSONDecodeError("More follows the end", cursor.text, cursor.place)
    return whole


def _whole_records(name: str, whole: Record) -> list[Record] | None:
    """The rows of an object that is one row, or is laid out by columns or classes. None if it lists rows."""
    lists = {key: value for key, value in whole.items() if isinstance(value, _List)}
    if {"columns", "data"} <= lists.keys() and lists["data"].kinds == {list}:
        names = list(map(str, lists["columns"]))
        check_width(name, len(names))
        return [dict(zip(names, row or (), strict=False)) for row in lists["data"]]
    if all(isinstance(part, dict) for part in whole.values()):
        return list(whole.values()) if all(map(str.isdigit, whole)) else _by_row(name, whole)
    if len(lists) == len(whole) and not all(map(split_in, lists)):
        has_texts = [part.kinds == {str} for part in lists.values()]
        is_named = any(role_of(key) in ("text", "label") for key in lists)
        if any(has_texts) and len({part.length for part in lists.values()}) == 1:
            return _by_row(name, {key: dict(enumerate(part)) for key, part in lists.items()})
        if all(has_texts) and not is_named:
            return [{"text": text, "label": label} for label, texts in lists.items() for text in texts]
    if _is_one_row(whole, list(lists.values())):
        return [whole | {key: list(part) for key, part in lists.items()}]
    return None


def _is_one_row(whole: Record, lists: list[_List]) -> bool:
    """As a file of JSON Lines with one line is."""
    if is_labelling_task(whole):
        return True
    if any(role_of(key) == "text" and isinstance(value, str) for key, value in whole.items()):
        return not any(part.kinds == {dict} and part.length > 1 for part in lists)
    return len(lists) < len(whole) and not any(part.kinds & {dict, list} for part in lists)


def _by_row(name: str, columns: dict[str, dict]) -> list[Record]:
    check_width(name, len(columns))
    rows: dict[object, Record] = {}
    for column, values in columns.items():
        for index, value in values.items():
            rows.setdefault(index, {})[column] = value
    return list(rows.values())


def _lists_of_rows(name: str, whole: Record) -> dict[str, _List]:
    """The lists that are named after splits, or else the only one with rows in it."""
    lists = {key: part for key, part in whole.items() if isinstance(part, _List) and part.length}
    if splits := {key: part for key, part in lists.items() if split_in(key)}:
        return splits
    nested = {key: part for key, part in lists.items() if part.kinds & {dict, list}} or lists
    if len(nested) > 1:
        first, second, *_ = nested
        raise UserError(
            f"{name} has several lists that may be the table, such as {first!r} and {second!r}. Keep one."
        )
    if not nested:
        raise UserError(f"{name} is empty.")
    return nested


def _table_of_lists(name: str, lists: dict[str, _List], limits: Limits, origin: Origin) -> Table:
    """Of several `lists`, each is a split. A row's line is its place among all their items."""
    kinds = frozenset[type]().union(*(part.kinds for part in lists.values()))
    if not (kinds <= {dict, str} or kinds == {list}):
        raise UserError(f"The rows of {name} must be all objects, all lists or all texts.")
    origin = origin._replace(suffix=".json", extend=partial(_write_extended, list(lists.values())))

    def items() -> Iterator[tuple[int, tuple[Any, Record]]]:
        marks = {key: {"split": split_in(key)} if len(lists) > 1 else {} for key in lists}
        return enumerate(((item, marks[key]) for key, part in lists.items() for item in part), 1)

    def objects() -> Iterator[tuple[int, Record]]:
        return ((number, _as_object(item) | split) for number, (item, split) in items())

    def rows() -> Iterator[Row]:
        for number, (item, split) in items():
            yield Row(number, list(map(as_cell, [*split.values(), *item])) if item else [])

    if kinds != {list}:
        return table_of_objects(name, objects, limits, origin)
    table = (
        Table(name, None, rows, limits, origin=origin)
        if len(lists) > 1
        else table_from_grid(name, rows, limits, origin)
    )
    table.origin = origin._replace(
        objects=lambda: (dict(zip(table.columns, cells, strict=True)) for _, cells in table.rows())
    )
    return table


def _as_object(item: Record | str | None) -> Record:
    return {"text": item} if isinstance(item, str) else item or {}


def _write_extended(
    lists: list[_List], path: Path, header_line: int, names: list[str], rows: AddedCells
) -> None:
    """The user's text, with the new cells at the end of each row."""
    text, done = lists[0].text, 0
    spans = enumerate((span for part in lists for span in part.spans()), 1)
    width = max((len(item) for part in lists if list in part.kinds for item in part if item), default=0)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for line, cells in chain([(header_line, names)] if header_line else [], rows):
            item, start, end = next(span for number, span in spans if number == line)
            if not item:
                continue
            pairs = dict(zip(names, cells, strict=True))
            if isinstance(item, str):
                file.write(text[done:start] + json.dumps(_as_object(item) | pairs, ensure_ascii=False))
                done = end
            else:
                added = pairs if isinstance(item, dict) else [*[None] * (width - len(item)), *cells]
                stop = start + len(text[start : end - 1].rstrip())
                file.write(f"{text[done:stop]}, {json.dumps(added, ensure_ascii=False)[1:-1]}")
                done = stop
        file.write(text[done:])
