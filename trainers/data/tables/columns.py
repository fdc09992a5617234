"""Finding columns by their names, telling which hold the texts, and reading a row's text."""

import re
from collections.abc import Callable, Sequence
from statistics import median

from trainers.errors import UserError

from .joined import known_parts
from .labels import FORMULA_ERRORS, normalized
from .names import is_column_name, is_number_or_date, is_title, role_of
from .table import Table

# An address, or a code such as TCK-1042 or a hash: many letters, but nobody's words.
_CODE = re.compile(r"https?://\S+|\S+@\S+|[A-Za-z_#/.:-]*[0-9][!-~]*")
_TEXT_WEIGHTS = {"text": 5.0, "label": 0.2, "rating": 0.2, "bookkeeping": 0.1}
_SENTENCE_LETTERS = 15


def choose_text_column(table: Table, wanted: str = "", label_column: str = "") -> str:
    """The columns that the user named, with commas between; or else a guess.

    That is the column with the most varied words, after its title if it has one other than `label_column`.
    """
    if wanted.strip():
        columns = columns_of(table, wanted)
    else:
        body = _guess_text_column(table)
        titles = [name for name in table.columns if folded(name) != folded(label_column)]
        columns = [*[name for name in titles if _is_title_of(table, name, body)][:1], body]
    if set(columns) <= set(table.empty_columns):
        raise _empty(table, columns[0])
    return ", ".join(columns)


def columns_of(table: Table, choice: str) -> list[str]:
    """The columns in a choice such as `subject,body`. A column whose own name holds the comma comes first."""
    names = {folded(column): column for column in table.columns}
    if folded(choice) in names:
        return [choice if choice in table.columns else names[folded(choice)]]
    if parts := known_parts(choice, ",", lambda part: folded(part) in names):
        return list(dict.fromkeys(names[folded(part)] for part in parts))
    missing = [part for part in choice.split(",") if folded(part) not in names]
    name = missing[0] if len(missing) == 1 else choice
    raise UserError(f"{table.name} has no column {name.strip()!r}. {listing(table)}")


def text_reader(table: Table, choice: str) -> Callable[[Sequence[str]], str]:
    """Gives the text in a row's cells: the chosen ones that are filled, a line each. "" if there is none."""
    indices = [table.columns.index(column) for column in columns_of(table, choice)]

    def text_of(cells: Sequence[str]) -> str:
        filled = [cell for index in indices if (cell := cells[index].strip()) and cell not in FORMULA_ERRORS]
        return normalized("NFC", "\n".join(filled)).replace("\xa0", " ")

    return text_of


def _is_title_of(table: Table, column: str, body: str) -> bool:
    """A `subject` may also be the class, and a `title` the film that many reviews share."""
    if column == body or not is_title(column) or role_of(body) != "text" or body in table.empty_columns:
        return False
    titles = set(values_of(table, column))
    if not any(map(_letters, titles)):
        return False
    place, body_place = table.columns.index(column), table.columns.index(body)
    variety = len(titles) / len({cells[body_place] for cells in table.sample if cells[place].strip()})
    has_other_labels = any(
        role_of(other) == "label" or 1 < len(set(values_of(table, other))) < len(titles) / 2
        for other in table.columns
        if other not in (column, body) and role_of(other) not in ("bookkeeping", "person")
    )
    return variety > 0.75 or (has_other_labels and (variety > 0.5 or "subject" in folded(column)))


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
            f"The column {best!r} of {table.name} holds nested JSON. Give the texts a column of their own."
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
