"""Which column holds the texts, and which the labels."""

import re
import unicodedata

from trainers.errors import UserError

from .labels import label_key
from .names import is_number_or_date, role_of
from .table import Table

# An address, or a code such as TCK-1042 or a hash: many letters, but nobody's words.
_CODE = re.compile(r"https?://\S+|\S+@\S+|[A-Za-z_#/.:-]*[0-9][!-~]*")
_TEXT_WEIGHTS = {"text": 5.0, "": 1.0, "label": 0.2, "rating": 0.2, "bookkeeping": 0.1}
_LABEL_RANKS = {"label": 3, "rating": 2, "": 1, "text": 1, "bookkeeping": 0}


def choose_text_column(table: Table, wanted: str = "") -> str:
    """The column that the user named, or else the one with the most varied words, helped by its name."""
    if wanted.strip():
        return _find(table, wanted)
    if len(table.columns) == 1:
        return table.columns[0]

    def merit(column: str) -> tuple[bool, float]:
        values = set(_values(table, column))
        letters = sum(_letters(value) * (0.05 if _CODE.fullmatch(value) else 1) for value in values)
        role = role_of(column)
        return column.casefold() == "text", (letters + (role == "text")) * _TEXT_WEIGHTS[role]

    best = max(table.columns, key=merit)
    values = _values(table, best)
    is_label = role_of(best) == "label" and len(set(values)) <= len(values) / 2
    if is_label or not any(merit(best)):
        raise UserError(f"No column of {table.name} holds text. {_listing(table)}")
    return best


def choose_label_column(table: Table, text_column: str, wanted: str = "") -> str:
    """The column that the user named, or else one whose name or repeating values suggest labels."""
    text_column = _find(table, text_column)
    if wanted.strip():
        if (column := _find(table, wanted)) == text_column:
            raise UserError(f"The column {column!r} cannot be both the text and the label.")
        return column

    def merit(column: str) -> tuple[bool, bool, int, bool, bool, float]:
        values = _values(table, column)
        distinct = len(set(map(label_key, values)))
        rank = _LABEL_RANKS[role_of(column)]
        repeats = 1 < distinct <= 0.8 * len(values)
        is_named = rank > 1 and (repeats or (distinct > 1 and len(values) < 20))
        return (
            column.casefold() in ("label", "labels", "标签"),
            is_named or (repeats and rank > 0),
            rank,
            len(values) > len(table.sample) / 2,
            not all(map(is_number_or_date, values)),
            -distinct if distinct > 1 else -len(table.sample) - 1,
        )

    # Reversed, because among equals the label is usually the column added last.
    others = [column for column in reversed(table.columns) if column != text_column]
    if not others:
        raise UserError(
            f"{table.name} has only one column, so there are no labels. "
            "Each row needs a text and a label, with the same separator between them."
        )
    others = [column for column in others if not _only_identifies(table, column)]
    if not others:
        raise UserError(f"No column of {table.name} looks like labels. {_listing(table)}")
    return max(others, key=merit)


def _only_identifies(table: Table, column: str) -> bool:
    if role_of(column) != "bookkeeping":
        return False
    return not any(role_of(word) == "label" for word in re.split(r"[\s_]|(?=I[dD]$)", column))  # label_id


def _find(table: Table, wanted: str) -> str:
    def fold(name: str) -> str:
        return " ".join(unicodedata.normalize("NFC", name).casefold().split())

    for column in table.columns:
        if fold(column) == fold(wanted):
            return column
    raise UserError(f"{table.name} has no column {wanted.strip()!r}. {_listing(table)}")


def _listing(table: Table) -> str:
    more = f" and {len(table.columns) - 30} more" if len(table.columns) > 30 else ""
    return f"Its columns are {', '.join(map(repr, table.columns[:30]))}{more}."


def _values(table: Table, column: str) -> list[str]:
    index = table.columns.index(column)
    return [cells[index].strip()[:300] for cells in table.sample if cells[index].strip()]


def _letters(value: str) -> int:
    # Counted in UTF-8 bytes, since a Chinese character says about as much as three Latin letters.
    return 0 if is_number_or_date(value) else len("".join(filter(str.isalpha, value)).encode())
