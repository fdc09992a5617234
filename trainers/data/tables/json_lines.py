"""JSON Lines: one object a line, whose keys are the columns."""

import json
from collections.abc import Iterator

from trainers.errors import UserError

from .limits import Limits, check_width
from .source import Source
from .table import Row, Table


def read_json_lines(source: Source, limits: Limits) -> Table:
    positions: dict[str, int] = {}
    spellings: dict[str, str] = {}
    for number, record in _objects(source):
        if record and number > limits.rows:
            raise limits.too_many_rows(source.name)
        for key in record:
            if key not in positions:
                # "Label" on one line and "label" on another are one column, unless a line has both.
                twin = spellings.setdefault(key.strip().casefold(), key)
                positions[key] = len(set(positions.values())) if twin in record else positions[twin]
                check_width(source.name, len(positions))
    names = {position: key for key, position in reversed(positions.items())}

    def records() -> Iterator[Row]:
        for number, record in _objects(source):
            cells = [""] * len(names)
            for key, value in record.items():
                cells[positions[key]] = _as_cell(value)
            yield Row(number, cells)

    return Table(source.name, [names[position] for position in sorted(names)], records, limits)


def _objects(source: Source) -> Iterator[tuple[int, dict[str, object]]]:
    for number, line in enumerate(source.lines(), 1):
        try:
            record = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, str):
            record = {"text": record}
        if not isinstance(record, dict):
            raise UserError(
                f"{source.name}, line {number}: not a whole JSON object. "
                'JSON Lines has one on each line, like {"text": "Lovely", "label": "good"}.'
            )
        yield number, record


def _as_cell(value: object) -> str:
    if value is None or value != value:  # Python's json writes a missing number as NaN.
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # A text cut off in the middle of an emoji leaves half a surrogate pair, which cannot be saved.
    return text if text.isascii() else text.encode(errors="replace").decode()
