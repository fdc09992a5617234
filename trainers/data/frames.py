"""Data that is given in Python: a pandas DataFrame, or texts and labels. pandas is never imported here."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from trainers.data.table_dataset import column_to_use
from trainers.data.tables import Limits, choose_text_column, table_of_objects, text_reader, write_json_lines
from trainers.errors import UserError
from trainers.storage import replacing


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "itertuples")


def save_as_table(folder: Path, data: Any, labels: Any = None, name: str = "data") -> Path:
    """Write a DataFrame, or texts and their `labels`, as `name`.jsonl in `folder`.

    A row's label is one value, a list of them, or None. `labels` may also be a matrix of 0 and 1.
    """
    if not is_frame(data):
        records = _paired(data, labels)
    elif labels is None:
        records = _records(data)
    else:
        raise UserError("A DataFrame holds its own labels: name their column with label_column.")
    if not records:
        raise UserError("The data has no rows.")
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(path := folder / f"{name}.jsonl") as draft:
        write_json_lines(draft, records)
    return path


def frame_texts(frame: Any, text_column: str = "", trained_on: str = "") -> list[str]:
    """A text for each row: from `text_column`, else the columns a model was `trained_on`, else a guess."""
    records = _records(frame)
    if all(value in (None, "") for record in records for value in record.values()):
        return [""] * len(records)
    table = table_of_objects("The DataFrame", lambda: enumerate(records, 1), Limits())
    text_of = text_reader(table, choose_text_column(table, column_to_use(table, text_column, trained_on)))
    return [text_of(row.cells) for row in table.rows()] + [""] * (len(records) - table.row_count)


def _records(frame: Any) -> list[dict[str, Any]]:
    names = list(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise UserError(f"The DataFrame has two columns called {max(names, key=names.count)!r}.")
    return [dict(zip(names, map(_plain, row), strict=True)) for row in frame.itertuples(False, None)]


def _paired(texts: Any, labels: Any) -> list[dict[str, Any]]:
    if not (_is_sequence(texts) and _is_sequence(labels)):
        raise UserError("Give a table's path, a DataFrame, or a list of texts with a list of their labels.")
    texts = list(map(_plain, texts))
    if is_frame(labels):
        labels = [next(iter(row.values())) if len(row) == 1 else row for row in _records(labels)]
    else:
        labels = list(map(_plain, labels))
    if len(texts) != len(labels):
        raise UserError(f"There are {len(texts):,} texts and {len(labels):,} labels. Each text needs one.")
    if wrong := [text for text in texts if isinstance(text, list | dict)]:
        raise UserError(f"Each text must be a string, and one is {json.dumps(wrong[0])[:60]}.")
    is_zeros_and_ones = all(isinstance(row, list) and all(mark in (0, 1) for mark in row) for row in labels)
    if is_zeros_and_ones and len(set(map(len, labels))) == 1 and len(labels[0]) > 1:
        labels = [dict(enumerate(row)) for row in labels]
    return [{"text": text, "label": label} for text, label in zip(texts, labels, strict=True)]


def _is_sequence(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)


def _plain(value: Any) -> Any:
    """As JSON can hold it, with every kind of missing value as None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    return value if isinstance(value, str | int | float) else str(value)
