"""Many files as one table: a folder or a file for each class, or tables that have the same columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import PurePosixPath
from statistics import median
from typing import NamedTuple

from trainers.data.tables.limits import Limits
from trainers.data.tables.names import SPLITS, split_in
from trainers.data.tables.table import Notice, Origin, Row, Table, is_blank
from trainers.errors import UserError

from .marked_lines import find_marks
from .separators import SEPARATORS, split_outside_prose
from .source import Source


class _Placed(NamedTuple):
    source: Source
    split: str
    place: list[str]  # The path below the wrapper and split folders.


def read_folders(name: str, texts: list[Source], others: list[Source], limits: Limits) -> Table:
    """`texts` are the text files, named by their paths. `others` are only reported."""
    placed, wrapper = _place(texts)
    by_folder = any(len(file.place) > 1 for file in placed)
    by_line = not by_folder and len(placed) <= 3 * limits.classes and _hold_many_lines(placed)
    labels = (
        _file_labels(name, placed)
        if by_line
        else [file.place[0] if by_folder else wrapper for file in placed]
    )
    has_splits = bool(placed[0].split)

    def records() -> Iterator[Row]:
        for (source, split, _), label in zip(placed, labels, strict=True):
            rest = [label, source.name, split] if has_splits else [label, source.name]
            if not by_line and source.size > 4 * limits.text_characters + 4:  # At most 4 bytes a character.
                raise limits.too_long(source.name)
            for number, text in enumerate(source.lines() if by_line else ["".join(source.lines())], 1):
                if len(text := text.strip()) > limits.text_characters:
                    raise limits.too_long(f"{source.name}, line {number}")
                if text or not by_line:
                    yield Row(number, [text, *rest])

    read = {file.source.name for file in placed}
    notices = [Notice(0, "dropped", f"{file.name} is not a text file") for file in others]
    notices += [
        Notice(0, "dropped", f"{file.name} is in no class") for file in texts if file.name not in read
    ]
    header = ["text", "label", "file", "split"] if has_splits else ["text", "label", "file"]
    origin = _origin(file.source.encoding for file in placed)
    return Table(name, Row(0, header), records, limits, notices, is_folder=True, origin=origin)


def split_of(file: Source) -> str | None:
    """The split that a file such as `train.csv`, `news.dev.txt` or `news.test` is named after."""
    return split_in(PurePosixPath(file.name).name)


def join_tables(
    name: str, tables: list[tuple[Table, str | None]], others: list[Source], limits: Limits
) -> Table:
    """Tables one below the other, each with its split if they have any. `others` are only reported."""
    first, has_splits = tables[0]
    for table, _ in tables:
        if len(table.columns) == 1 and has_splits:
            raise _named_after_splits(name)
        if len(table.columns) == 1 or set(table.columns) != set(first.columns):
            other = tables[1][0] if table is first else table
            raise UserError(
                f"{name} holds several files that may be the table, such as {first.name!r} and "
                f"{other.name!r}, and their columns do not make one. Give them one at a time."
            )

    def records() -> Iterator[Row]:
        for table, split in tables:
            order = list(map(table.columns.index, first.columns))
            rest = [table.name, split] if split else [table.name]
            for line, cells in table.rows():
                yield Row(line, cells if is_blank(cells) else [*(cells[index] for index in order), *rest])

    notices = [Notice(0, "dropped", f"{file.name} was not read") for file in others]
    for table, _ in tables:
        notices += [notice._replace(reason=f"{notice.reason} ({table.name})") for notice in table.notices]
    header = Row(0, [*first.columns, "file", "split"] if has_splits else [*first.columns, "file"])
    origin = _origin(table.origin.encoding for table, _ in tables)
    return Table(name, header, records, limits, notices, is_folder=True, origin=origin)


def _origin(encodings: Iterable[str]) -> Origin:
    return Origin(", ".join(sorted(set(encodings) - {""})))


def _named_after_splits(name: str) -> UserError:
    return UserError(f"The files in {name} are named after splits, not classes. Give them one at a time.")


def _place(texts: list[Source]) -> tuple[list[_Placed], str]:
    """The files that belong to the layout, and the name of the innermost folder around them all."""
    paths = [file.name.split("/") for file in texts]
    # Stray files lie beside the class folders, so they are higher up than most.
    depth = max(Counter(map(len, paths)).items(), key=lambda pair: (pair[1], pair[0]))[0]
    levels = map(set, zip(*(path[:-1] for path in paths if len(path) == depth), strict=True))
    wrapper = [names.pop() for names in takewhile(lambda names: len(names) == 1, levels)]
    start = len(wrapper)
    inside = [
        (file, path[start:])
        for file, path in zip(texts, paths, strict=True)
        if path[:start] == wrapper and (len(path) == depth or len(path) > start + 1 < depth)
    ]
    if all(len(path) > 1 and path[0].casefold() in SPLITS for _, path in inside):
        return [_Placed(file, SPLITS[path[0].casefold()], path[1:]) for file, path in inside], ""
    return [_Placed(file, "", path) for file, path in inside], wrapper[-1] if wrapper else ""


def _hold_many_lines(placed: list[_Placed]) -> bool:
    """Tells files of examples from a single folder of documents."""
    return median(len(list(islice(filter(str.strip, file.source.lines()), 2))) for file in placed[:20]) > 1


def has_own_labels(file: Source) -> bool:
    """Whether a text file's lines mark their labels, or have a column of a few recurring values."""
    lines = [line.strip() for line in islice(filter(str.strip, file.lines()), 100)]
    for separator in SEPARATORS:
        rows = [split_outside_prose(line, separator) for line in lines]
        width = min(map(len, rows), default=0)
        if width > 1 and any(
            1 < len({cells[place] for cells in rows}) <= len(rows) / 2 for place in range(-1, min(width, 20))
        ):
            return True
    return find_marks(lines) is not None


def _file_labels(name: str, placed: list[_Placed]) -> list[str]:
    paths = [PurePosixPath(file.place[0]) for file in placed]
    if all(split_of(file.source) for file in placed):
        raise _named_after_splits(name)
    if len({path.stem for path in paths}) == 1 < len({path.suffix for path in paths}):
        return [path.suffix[1:] for path in paths]  # reviews.pos and reviews.neg
    return [path.stem for path in paths]
