"""Objects as rows and their keys as columns, with what labelling tools nest in them brought up."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from trainers.data.tables.limits import Limits, check_width
from trainers.data.tables.names import role_of
from trainers.data.tables.table import NO_ORIGIN, Origin, Row, Table

Record = dict[str, Any]
_role_of = lru_cache(10_000)(role_of)


def table_of_objects(
    name: str,
    numbered: Callable[[], Iterator[tuple[int, Record]]],
    limits: Limits,
    origin: Origin = NO_ORIGIN,
) -> Table:
    """A row for each numbered object, and a column for each key."""
    positions: dict[str, int] = {}
    spellings: dict[str, str] = {}
    for number, nested in numbered():
        if (record := _flat(nested)) and number > limits.rows:
            raise limits.too_many_rows(name)
        for key in record:
            if key not in positions:
                # "Label" on one line and "label" on another are one column, unless a line has both.
                replica = spellings.setdefault(key.strip().casefold(), key)
                positions[key] = len(set(positions.values())) if replica in record else positions[replica]
                check_width(name, len(positions))
    names = {position: as_cell(key) for key, position in reversed(positions.items())}

    def records() -> Iterator[Row]:
        for number, record in numbered():
            cells = [""] * len(names)
            for key, value in _flat(record).items():
                cells[positions[key]] = as_cell(value)
            yield Row(number, cells)

    origin = origin._replace(objects=lambda: (record for _, record in numbered()))
    return Table(
        name, Row(0, [names[position] for position in sorted(names)]), records, limits, origin=origin
    )


def as_cell(value: object) -> str:
    if value is None or value != value:  # Python's json writes a missing number as NaN.
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    # A text cut off in the middle of an emoji leaves half a surrogate pair, which cannot be saved.
    return text if text.isascii() else text.encode(errors="replace").decode()


def is_labelling_task(record: Record) -> bool:
    """Whether it is one of Label Studio's. Its early releases called annotations completions."""
    return isinstance(record.get("data"), dict) and ("annotations" in record or "completions" in record)


def _flat(record: Record) -> Record:
    """An inner object that holds a text or a label gives columns such as `fields.body`."""
    if dict not in map(type, record.values()):
        return record
    if is_labelling_task(record):
        return {"id": record.get("id")} | record["data"] | _choices(record)
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and _role_of(key) != "label" and _holds_text_or_label(value):
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    return flat


def _holds_text_or_label(record: Record) -> bool:
    return any(isinstance(value, str) and _role_of(key) in ("text", "label") for key, value in record.items())


def _choices(task: Record) -> Record:
    """A column for each question: its answer in the ground truth, or else in the last annotation."""
    given = task.get("annotations", task.get("completions"))
    annotations = [
        annotation
        for annotation in (given if isinstance(given, list) else [])
        if isinstance(annotation, dict) and not annotation.get("was_cancelled")
    ]
    chosen = max(
        reversed(annotations), key=lambda annotation: bool(annotation.get("ground_truth")), default={}
    )
    columns = {}
    for result in chosen["result"] if isinstance(chosen.get("result"), list) else []:
        match result:
            case {"value": {"choices": answer} | {"rating": answer}}:
                pass
            case {"value": {"taxonomy": list(paths)}} if all(isinstance(path, list) for path in paths):
                answer = [" > ".join(map(str, path)) for path in paths]
            case _:
                continue
        question = str(result.get("from_name", "label"))
        is_plain = _role_of(question) == "label" and question not in task["data"]
        columns[question if is_plain else f"{question} label"] = answer
    return columns
