"""Text files whose places give their labels: a folder for each class, or a file for each class."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import PurePosixPath
from statistics import median
from typing import NamedTuple

from trainers.data.tables.limits import Limits
from trainers.data.tables.names import SPLITS, words_of
from trainers.data.tables.table import Notice, Origin, Row, Table, is_blank
from trainers.errors import UserError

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
    """The split that a file such as `train.csv` or `news.dev.txt` is named after."""
    words = words_of(PurePosixPath(file.name).stem).split()
    return next((SPLITS[word] for word in words if word in SPLITS), None)


def join_splits(name: str, tables: dict[str, Table], others: list[Source], limits: Limits) -> Table:
    """The table of each split, one below the other. `others` are only reported."""
    first = tables["train"]
    for table in tables.values():
        if len(table.columns) == 1:
            raise _named_after_splits(name)
        if table.columns != first.columns:
            raise UserError(f"{table.name} has other columns than {first.name}. Give them one at a time.")

    def records() -> Iterator[Row]:
        for split, table in tables.items():
            for line, cells in table.rows():
                yield Row(line, cells if is_blank(cells) else [*cells, table.name, split])

    notices = [Notice(0, "dropped", f"{file.name} was not read") for file in others]
    for table in tables.values():
        notices += [notice._replace(reason=f"{notice.reason} ({table.name})") for notice in table.notices]
    header = Row(0, [*first.columns, "file", "split"])
    origin = _origin(table.origin.encoding for table in tables.values())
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


def _ends_in_labels(file: Source) -> bool:
    """Whether the lines have tabs, with a few recurring values before the first or after the last."""
    rows = [line.strip().split("\t") for line in islice(filter(str.strip, file.lines()), 100)]
    return all(len(cells) > 1 for cells in rows) and any(
        1 < len({cells[end] for cells in rows}) <= len(rows) / 2 for end in (0, -1)
    )


def _file_labels(name: str, placed: list[_Placed]) -> list[str]:
    paths = [PurePosixPath(file.place[0]) for file in placed]
    if all(split_of(file.source) for file in placed):
        raise _named_after_splits(name)
    if all(_ends_in_labels(file.source) for file in placed):
        raise UserError(f"The files in {name} are tables with labels of their own. Give them one at a time.")
    if len({path.stem for path in paths}) == 1 < len({path.suffix for path in paths}):
        return [path.suffix[1:] for path in paths]  # reviews.pos and reviews.neg
    return [path.stem for path in paths]
