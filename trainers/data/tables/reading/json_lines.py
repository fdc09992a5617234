"""JSON Lines: one object a line, whose keys are the columns."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import islice

from trainers.data.tables.limits import Limits
from trainers.data.tables.table import Origin, Table
from trainers.errors import UserError

from .json_document import read_json_document
from .json_objects import Record, table_of_objects
from .source import Source

_EXAMPLE = 'JSON Lines has one on each line, like {"text": "Lovely", "label": "good"}.'


def read_json(source: Source, limits: Limits) -> Table:
    """Files of lines are called .json too, so the first lines decide."""
    if _is_one_value(source):
        return read_json_document(source, limits)
    return table_of_objects(source.name, partial(_objects, source), limits, Origin(source.encoding))


def _is_one_value(source: Source) -> bool:
    start = list(islice(filter(str.strip, source.lines()), 2))
    if not start or not start[0].lstrip().startswith(("[", "{")):
        return False
    return len(start) == 1 or start[0].lstrip().startswith("[") or _parsed(start[0]) is None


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
