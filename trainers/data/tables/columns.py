"""Finding a column by its name, and telling which one holds the texts."""

import re
from statistics import median

from trainers.errors import UserError

from .labels import normalized
from .names import is_column_name, is_number_or_date, role_of
from .table import Table

# An address, or a code such as TCK-1042 or a hash: many letters, but nobody's words.
_CODE = re.compile(r"https?://\S+|\S+@\S+|[A-Za-z_#/.:-]*[0-9][!-~]*")
_TEXT_WEIGHTS = {"text": 5.0, "label": 0.2, "rating": 0.2, "bookkeeping": 0.1}
_SENTENCE_LETTERS = 15


def choose_text_column(table: Table, wanted: str = "") -> str:
    """The column that the user named, or else the one with the most varied words, helped by its name."""
    column = find_column(table, wanted) if wanted.strip() else _guess_text_column(table)
    if column in table.empty_columns:
        raise _empty(table, column)
    return column


def _guess_text_column(table: Table) -> str:
    def merit(column: str) -> tuple[bool, float]:
        values = set(values_of(table, column))
        letters = sum(_letters(value) * (0.05 if _CODE.fullmatch(value) else 1) for value in values)
        role = role_of(column)
        return column.casefold() == "text", (letters + (role == "text")) * _TEXT_WEIGHTS.get(role, 1)

    best = max(table.columns, key=merit)
    values, role = values_of(table, best), role_of(best)
    if values and all(value.startswith(('{"', '[{"')) for value in values) and role != "text":
        raise UserError(
            f"The column {best!r} of {table.name} holds nested JSON, which is not read yet. "
            "Give the texts a column of their own."
        )
    if len(table.columns) == 1 or best in table.empty_columns:
        return best
    repeats = len(set(values)) <= len(values) / 2
    is_prose = bool(values) and median(map(_letters, values)) >= _SENTENCE_LETTERS
    for empty in table.empty_columns if role != "text" else ():
        if role_of(empty) == "text" and (is_column_name(best) or not is_prose):
            raise _empty(table, empty)
        if role_of(empty) == "" and not is_column_name(empty) and repeats and not is_prose:
            raise _empty(table, empty)
    is_a_few_words = len(set(values)) <= len(values) / 20 and all(len(v.split()) <= 2 for v in values)
    is_category = table.has_header and role != "text" and is_a_few_words and not is_prose
    if (role == "label" and repeats) or (is_category and len(table.columns) > 2) or not any(merit(best)):
        raise UserError(
            f"No column of {table.name} holds text. {listing(table)} If one does, set text_column."
        )
    return best


def _empty(table: Table, column: str) -> UserError:
    return UserError(
        f"The column {column!r} of {table.name} is empty. If the texts are in another, set text_column."
    )


def folded(name: str) -> str:
    return " ".join(normalized("NFC", name).casefold().split())


def find_column(table: Table, wanted: str) -> str:
    if wanted in table.columns:
        return wanted
    for column in table.columns:
        if folded(column) == folded(wanted):
            return column
    raise UserError(f"{table.name} has no column {wanted.strip()!r}. {listing(table)}")


def listing(table: Table) -> str:
    more = f" and {len(table.columns) - 30} more" if len(table.columns) > 30 else ""
    return f"Its columns are {', '.join(repr(name[:60]) for name in table.columns[:30])}{more}."


def values_of(table: Table, column: str) -> list[str]:
    """The beginnings of a column's filled cells in the sample."""
    index = table.columns.index(column)
    return [cells[index].strip()[:300] for cells in table.sample if cells[index].strip()]


def _letters(value: str) -> int:
    # Counted in UTF-8 bytes, since a Chinese character says about as much as three Latin letters.
    return 0 if is_number_or_date(value) else len("".join(filter(str.isalpha, value)).encode())
