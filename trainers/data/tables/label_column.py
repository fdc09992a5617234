"""Which column holds the labels, or which columns of 0 and 1 do; and which one holds the user's split."""

import re
from collections import Counter

from trainers.errors import UserError

from .columns import columns_of, folded, listing, values_of
from .joined import split_joined
from .labels import NO, YES, label_key
from .names import SPLITS, is_column_name, is_number_or_date, is_title, role_of
from .table import SAMPLE_ROWS, Table

_RANKS = {"label": 4, "rating": 3, "verdict": 3, "": 2, "text": 2, "person": 1, "bookkeeping": 0}
_UNNAMED = _RANKS[""]
_CORRECTED = re.compile(r"(correct(ed)?|true|gold|final|actual|fixed|checked)[ _]", re.IGNORECASE)
# The names that labelling gives its columns, after a task's name if the model has several.
_ADDED = re.compile(r"(?:.* )?(label|probability|needs a person|best guess|runner-up|why|note)")


class NoLabelsError(UserError):
    """The table has texts, and nobody has labelled them."""


def choose_label_column(table: Table, text_column: str, wanted: str = "") -> str:
    """The column that the user named, or else one whose name or repeating values suggest labels.

    Classes that each have a column of 0 and 1 are given as those columns' names, with commas between.
    """
    text_columns = columns_of(table, text_column)
    if wanted.strip():
        columns = columns_of(table, wanted)
        if both := [column for column in columns if column in text_columns]:
            raise UserError(f"The column {both[0]!r} cannot be both the text and the label.")
        return ", ".join(columns)
    if len(table.columns) == 1:
        raise NoLabelsError(
            f"{table.name} has only one column, so there are no labels. "
            "Each row needs a text and a label, with the same separator between them."
        )
    predicted = predicted_columns(table)
    passed_over = {*text_columns, split_column(table), *predicted}
    # Reversed, because among equals the label is usually the column added last.
    others = [
        column
        for column in reversed(table.columns)
        if column not in passed_over and not _only_identifies(column)
    ]
    best = max(others, key=lambda column: _merit(table, column), default=None)
    is_named = best is not None and _RANKS[role_of(best)] > _UNNAMED
    if predicted:
        is_added = best is not None and table.columns.index(best) > table.columns.index(predicted[0])
        if best is None or best in table.empty_columns or not (is_named or is_added):
            raise NoLabelsError(
                f"The column {predicted[0]!r} of {table.name} holds a model's own predictions. "
                f"If you have checked them, set label_column to it. {listing(table)}"
            )
    if best is None or (role_of(best) != "label" and _hardly_repeats(table, best, text_columns[-1])):
        raise NoLabelsError(
            f"No column of {table.name} looks like labels. {listing(table)} "
            "Add a column of labels, or set label_column."
        )
    flags = _flag_columns(table)
    if flags and not (is_named and best not in flags) and folded(best) not in ("label", "target", "class"):
        marks = [sum(map(YES.__contains__, row)) for row in zip(*flags.values(), strict=True)]
        is_a_guess = best in flags and not is_named
        if is_a_guess or (max(marks) == 1 and sum(marks) >= 0.9 * len(marks)):
            return ", ".join(flags)
    return best


def label_choices(table: Table) -> list[str]:
    flags = _flag_columns(table)
    return [*table.columns, ", ".join(flags)] if flags else table.columns


def split_column(table: Table) -> str | None:
    """The column that says which rows are for training and which for testing."""
    for column in reversed(table.columns):
        parts = {SPLITS.get(value.casefold()) for value in values_of(table, column)}
        if "train" in parts and (
            folded(column) == "split" or (None not in parts and role_of(column) != "label")
        ):
            return column
    return None


def predicted_columns(table: Table) -> list[str]:
    """The columns that labelling added, if this table is its result. The first holds the labels."""
    kinds = [match[1] if (match := _ADDED.fullmatch(column)) else "" for column in table.columns]
    added: list[str] = []
    for index, kind in enumerate(kinds):
        starts = kinds[index : index + 2] == ["label", "probability"] and "note" in kinds[index:]
        follows = added and kind not in ("", "label")
        if starts or follows or (kind and table.columns[index].startswith("predicted ")):
            added.append(table.columns[index])
    return added


def _merit(table: Table, column: str) -> tuple[float, ...]:
    values = values_of(table, column)
    distinct = len(set(map(label_key, values)))
    rank = _RANKS[role_of(column)]
    repeats = 1 < distinct <= 0.8 * len(values)
    is_named = rank > _UNNAMED and (repeats or (distinct > 1 and len(values) < 20))
    is_words = not all(map(is_number_or_date, values))
    if not table.has_header and all(re.fullmatch(r"[A-Za-z_-]+\d+", value) for value in values):
        is_words = False  # user7
    # With no names to go by, a few codes such as 0 and 4 are likelier labels than many topics.
    is_codes = not table.has_header and all(re.fullmatch(r"-?\d", value) for value in values)
    return (
        bool(_CORRECTED.match(column)) and is_named and len(values) > len(table.sample) / 2,
        column.casefold() in ("label", "labels", "标签"),
        is_named or (repeats and rank > 0),
        rank,
        len(values) > len(table.sample) / 2,
        is_words or is_codes,
        -(2 * distinct + 0.5 if is_codes else distinct) if distinct > 1 else -3 * len(table.sample),
    )


def _only_identifies(column: str) -> bool:
    if role_of(column) != "bookkeeping":
        return False
    return not any(role_of(word) == "label" for word in re.split(r"[\s_]|(?=I[dD]$)", column))  # label_id


def _hardly_repeats(table: Table, column: str, text_column: str) -> bool:
    """Whether most of a column's values stand beside one text only, as subjects and titles do."""
    index, text_index = table.columns.index(column), table.columns.index(text_column)
    filled = [cells for cells in table.sample if cells[index].strip()]
    parts = split_joined(cells[index][:300] for cells in filled)
    pairs = [(cells[text_index], label_key(part)) for cells in filled for part in parts[cells[index][:300]]]
    counts = Counter(value for _, value in (set(pairs) if is_title(column) else pairs))
    alone = sum(count == 1 for count in counts.values())
    is_familiar = is_column_name(column) and _RANKS[role_of(column)] <= _UNNAMED
    fewest = 2 if is_title(column) else 4 if is_familiar else 20
    # A sample of a longer table has fewer repeats, but with 1,000 classes still more than half.
    share = 0.55 if table.row_count > 5 * SAMPLE_ROWS else 0.75
    return counts.total() >= fewest and alone > share * counts.total()


def _flag_columns(table: Table) -> dict[str, list[str]]:
    """The columns of yes and no, with their values in the sample, where there are several."""
    flags = {}
    rows = [cells for cells in table.sample if cells != table.header]  # joined files repeat their header
    for index, column in enumerate(table.columns if table.has_header else ()):
        if len({cells[index] for cells in rows}) > len(YES | NO):
            continue
        keys = [label_key(cells[index]) for cells in rows]
        is_flag = set(keys) <= YES | NO and column not in table.empty_columns and not set(keys) <= YES
        if is_flag and role_of(column) != "bookkeeping":
            flags[column] = keys
    return flags if len(flags) > 1 else {}
