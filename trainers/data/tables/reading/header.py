"""Finds where the data starts in a grid of cells: below a title, below a header, or on the first row."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from statistics import median, median_high

from trainers.data.tables.labels import label_key
from trainers.data.tables.limits import MOST_COLUMNS, Limits
from trainers.data.tables.names import is_column_name, is_number_or_date, role_of, words_of
from trainers.data.tables.table import SAMPLE_ROWS, Notice, Origin, Row, Table, is_blank, rows_below

HEADER_WITHIN = 20
# These mark a row as data even in a table too small for its labels to repeat.
_USUAL_LABELS = {"positive", "negative", "neutral", "pos", "neg", "good", "bad", "yes", "no", "true", "false"}
_USUAL_LABELS |= {"spam", "ham", "other", "n/a", "na", "nan", "null", "none", "unknown"}
_USUAL_LABELS |= {"好评", "中评", "差评", "正面", "负面", "中性", "其他"}


def table_from_grid(
    name: str,
    records: Callable[[], Iterator[Row]],
    limits: Limits,
    origin: Origin,
    notices: Iterable[Notice] = (),
) -> Table:
    head = first_rows(records())
    if (positions := _survey_header(head) or _plain_header(head)) is None:
        return Table(name, None, records, limits, notices, origin=origin)
    first, last = positions
    dropped = [Notice(row.line, "dropped", "above the header") for row in head[:first]]
    dropped += [Notice(row.line, "dropped", "part of the header") for row in head[first + 1 : last + 1]]
    below = rows_below(head[last].line, records)
    return Table(name, head[first], below, limits, [*notices, *dropped], origin=origin)


def _survey_header(head: list[Row]) -> tuple[int, int] | None:
    """The first and last rows of a header that Qualtrics or SurveyMonkey wrote."""
    for position, row in enumerate(head[1:HEADER_WITHIN], 1):
        cells = _filled(row)
        if all(cell.startswith('{"ImportId"') for cell in cells):
            has_questions = position > 1 and len(_filled(head[position - 2])) >= len(cells)
            return position - 2 if has_questions else position - 1, position
        if "Open-Ended Response" in cells or (position == 1 and cells[:2] == ["Response"] * 2):
            return position - 1, position
    return None


def _plain_header(head: list[Row]) -> tuple[int, int] | None:
    if (position := find_header(head)) is None:
        return None
    if len(head) > position + 2 and _continues_header(head[position + 1], head[position + 2 :]):
        return position, position + 1
    return position, position


def _continues_header(row: Row, below: list[Row]) -> bool:
    """Whether a row has words above several columns of numbers, as a survey's row of questions does."""
    columns = [_column(below, index) for index, cell in enumerate(row.cells) if len(cell.strip()) > 3]
    numeric = sum(bool(values) and all(map(is_number_or_date, values)) for values in columns)
    return numeric > 1 and not _reads_as_data(row, below)


def first_rows(records: Iterator[Row]) -> list[Row]:
    return list(islice((row for row in records if not is_blank(row.cells)), SAMPLE_ROWS))


def find_header(head: list[Row]) -> int | None:
    """The header's position among the first rows that are not blank."""
    if not head:
        return None
    named = find_named_header(head)
    if named is not None:
        return named
    usual = median_high(len(_filled(row)) for row in head)
    for position, row in enumerate(head[:HEADER_WITHIN]):
        is_full = max(2, usual - 1) <= len(_filled(row)) <= MOST_COLUMNS
        if is_full and _may_follow_title(head, position) and _stands_out(row, head[position + 1 :]):
            return position
    return None


def find_named_header(head: list[Row]) -> int | None:
    """The position of the row that has the most familiar column names, unless it reads as data."""
    one_column = all(len(_filled(row)) == 1 for row in head)
    best, most = None, 0
    for position, row in enumerate(head[:HEADER_WITHIN]):
        if len(cells := _filled(row)) > MOST_COLUMNS:
            continue
        names = {cell for cell in cells if is_column_name(cell)}
        if len(names) <= most or (len(cells) == 1 and not one_column and not _heads_column(head, position)):
            continue
        if not ({"text", "label"} <= set(map(role_of, names)) or _may_follow_title(head, position)):
            continue
        if len(cells) > 1:
            names -= _values_like_names(row, head[position + 1 :])
            if len(names) <= most:
                continue
        if len(names) == 1 and len(cells) > 1:
            # "question" or "complaint" beside a sentence is a label.
            is_label = role_of(*names) in ("text", "") and not all(map(_is_short, cells))
            # Files that were joined together repeat their header.
            below = [other for other in head[position + 1 :] if other.cells != row.cells]
            if (is_label or _reads_as_data(row, below)) and not _names_classes(row, below):
                continue
        best, most = position, len(names)
    return best


def _values_like_names(row: Row, below: list[Row]) -> set[str]:
    """Cells such as NO_QUERY or user7, which sound like names but come again in their columns."""
    has_number = any(map(is_number_or_date, row.cells))
    # Files that were joined together repeat their header, but not on most of their rows.
    others = [other for other in below if other.cells != row.cells]
    others = (others if len(others) >= len(below) / 2 else below)[:50]
    found = set()
    for index, cell in enumerate(row.cells):
        if is_column_name(cell):
            words = words_of(cell)
            again = sum(words_of(value) == words for value in _column(others, index) if len(value) < 40)
            if again > (0 if has_number else max(1, len(others) / 2)):
                found.add(cell.strip())
    return found


def _names_classes(row: Row, below: list[Row]) -> bool:
    """Whether a row has words above several columns of 0 and 1, as `text,good,bad` has."""
    flags = [cell for index, cell in enumerate(row.cells) if _is_zeros_and_ones(_column(below, index))]
    return len(flags) > 1 and all(cell.strip() and not is_number_or_date(cell) for cell in flags)


def _is_zeros_and_ones(values: list[str]) -> bool:
    return bool(values) and all(label_key(value) in ("0", "1") for value in values)


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells if cell.strip()]


def _is_short(cell: str) -> bool:
    return len(cell.split()) <= 3 and len(cell) <= (30 if cell.isascii() else 12)


def _column(rows: list[Row], index: int) -> list[str]:
    return [row.cells[index] for row in rows if index < len(row.cells) and row.cells[index].strip()]


def _heads_column(head: list[Row], position: int) -> bool:
    """Whether a lone name is the only one that its table has, as beside an unnamed index column."""
    return not head[position].cells[0].strip() and role_of(_filled(head[position])[0]) == "text"


def _may_follow_title(head: list[Row], position: int) -> bool:
    """Whether the rows above can be a title: they are narrower, or are a few lines set apart."""
    width = len(_filled(head[position]))
    if all(len(_filled(row)) < width for row in head[:position]):
        return True
    above = head[position - 1]
    above_ends = above.line + sum(cell.count("\n") for cell in above.cells)
    is_one_block = above.line - head[0].line == position - 1
    return position <= (8 if width > 1 else 2) and is_one_block and head[position].line > above_ends + 1


def _reads_as_data(row: Row, below: list[Row]) -> bool:
    return any(
        is_number_or_date(cell)
        or label_key(cell) in _USUAL_LABELS
        or label_key(cell) in map(label_key, _column(below, index))
        for index, cell in enumerate(row.cells)
        if cell.strip()
    )


def _stands_out(row: Row, below: list[Row]) -> bool:
    """Whether a row of unfamiliar words is unlike the values under it."""
    if _filled(row) == [str(index) for index in range(len(_filled(row)))]:
        return True  # What pandas writes for unnamed columns.
    if _reads_as_data(row, below):
        return False
    over_labels, all_like_names = False, True
    for index, cell in enumerate(row.cells):
        values = _column(below, index)
        if not cell.strip() or not values:
            continue
        if sum(map(is_number_or_date, values)) >= 0.9 * len(values):
            return True
        is_survey_question = cell.strip()[-1] in "?？:："
        counts = Counter(map(label_key, values))
        # Where few labels occur only once, a word that never comes again is unlikely to be one.
        if len(values) >= 4 and sum(count == 1 for count in counts.values()) <= 0.15 * len(values):
            over_labels = True
            all_like_names &= _is_short(cell.strip()) or is_survey_question
        else:
            is_brief = _is_short(cell.strip()) and (len(cell) < median(map(len, values)) or len(values) > 50)
            all_like_names &= is_brief or is_survey_question
    return over_labels and all_like_names
