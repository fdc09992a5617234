"""JSON Lines, with one object a line whose keys are the columns; and the JSON that pandas writes."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from trainers.data.tables.limits import Limits, check_width
from trainers.data.tables.names import role_of
from trainers.data.tables.table import Origin, Row, Table
from trainers.errors import UserError

from .source import Source

Record = dict[str, Any]
_EXAMPLE = 'JSON Lines has one on each line, like {"text": "Lovely", "label": "good"}.'


def read_json_lines(source: Source, limits: Limits) -> Table:
    frame = _data_frame(source)
    numbered = partial(enumerate, frame, 1) if frame is not None else partial(_objects, source)
    return table_of_objects(source.name, numbered, limits, source.encoding)


def table_of_objects(
    name: str, numbered: Callable[[], Iterator[tuple[int, Record]]], limits: Limits, encoding: str = ""
) -> Table:
    """A row for each numbered object, and a column for each key."""
    positions: dict[str, int] = {}
    spellings: dict[str, str] = {}
    for number, record in numbered():
        if record and number > limits.rows:
            raise limits.too_many_rows(name)
        for key in record:
            if key not in positions:
                # "Label" on one line and "label" on another are one column, unless a line has both.
                replica = spellings.setdefault(key.strip().casefold(), key)
                positions[key] = len(set(positions.values())) if replica in record else positions[replica]
                check_width(name, len(positions))
    names = {position: _as_cell(key) for key, position in reversed(positions.items())}

    def records() -> Iterator[Row]:
        for number, record in numbered():
            cells = [""] * len(names)
            for key, value in record.items():
                cells[positions[key]] = _as_cell(value)
            yield Row(number, cells)

    origin = Origin(encoding, objects=lambda: (record for _, record in numbered()))
    header = Row(0, [names[position] for position in sorted(names)])
    return Table(name, header, records, limits, origin=origin)


def _objects(source: Source) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(source.lines(), 1):
        record = _parsed(line) if line.strip() else {}
        if isinstance(record, str):
            record = {"text": record}
        if not isinstance(record, dict):
            raise UserError(f"{source.name}, line {number}: not a whole JSON object. {_EXAMPLE}")
        yield number, record


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _data_frame(source: Source) -> list[Record] | None:
    """The rows of a file that is one object holding a whole table. None where its lines are the rows."""
    start = list(islice(filter(str.strip, source.lines()), 2))
    is_one_value = len(start) == 1 or (start and start[0].strip() in ("{", "["))
    whole = _parsed("".join(source.lines())) if is_one_value else None
    match whole:
        case {"columns": list(names), "data": list(rows)} if all(
            isinstance(row, list) and len(row) == len(names) for row in rows
        ):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        case dict() if whole and all(isinstance(part, dict) for part in whole.values()):
            return list(whole.values()) if all(map(str.isdigit, whole)) else _by_row(source.name, whole)
        case dict() if whole and all(isinstance(part, list) for part in whole.values()):
            if len(set(map(len, whole.values()))) == 1 and not any(map(_is_nested, whole.values())):
                return _by_row(source.name, {name: dict(enumerate(part)) for name, part in whole.items()})
        case dict() if any(role_of(key) == "text" and isinstance(whole[key], str) for key in whole):
            return [whole]
    if isinstance(whole, list) or (isinstance(whole, dict) and any(map(_is_nested, whole.values()))):
        raise UserError(
            f"{source.name} keeps its rows in a JSON list, which is not read yet. "
            f"Save it as CSV, or as JSON objects: {_EXAMPLE}"
        )
    return None


def _is_nested(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, list | dict) for item in value)


def _by_row(name: str, columns: dict[str, dict]) -> list[Record]:
    check_width(name, len(columns))
    rows: dict[object, Record] = {}
    for column, values in columns.items():
        for index, value in values.items():
            rows.setdefault(index, {})[column] = value
    return list(rows.values())


def _as_cell(value: object) -> str:
    if value is None or value != value:  # Python's json writes a missing number as NaN.
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # A text cut off in the middle of an emoji leaves half a surrogate pair, which cannot be saved.
    return text if text.isascii() else text.encode(errors="replace").decode()
