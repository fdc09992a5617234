"""Text files whose places give their labels: a folder for each class, or a file for each class."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import PurePosixPath
from statistics import median
from typing import NamedTuple

from trainers.errors import UserError

from .limits import Limits
from .source import Source
from .table import Notice, Row, Table

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("dev", "val", "valid", "validation"), "validation")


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
    return Table(name, header, records, limits, notices, is_folder=True)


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
    if all(len(path) > 1 and path[0].casefold() in _SPLITS for _, path in inside):
        return [_Placed(file, _SPLITS[path[0].casefold()], path[1:]) for file, path in inside], ""
    return [_Placed(file, "", path) for file, path in inside], wrapper[-1] if wrapper else ""


def _hold_many_lines(placed: list[_Placed]) -> bool:
    """Tells files of examples from a single folder of documents."""
    return median(len(list(islice(filter(str.strip, file.source.lines()), 2))) for file in placed[:20]) > 1


def _file_labels(name: str, placed: list[_Placed]) -> list[str]:
    paths = [PurePosixPath(file.place[0]) for file in placed]
    if all(path.stem.casefold() in _SPLITS for path in paths):
        raise UserError(f"The files in {name} are named after splits, not classes. Give them one at a time.")
    if len({path.stem for path in paths}) == 1 < len({path.suffix for path in paths}):
        return [path.suffix[1:] for path in paths]  # reviews.pos and reviews.neg
    return [path.stem for path in paths]
