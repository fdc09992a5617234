"""Word vectors in GloVe's or word2vec's text format, and where to find GloVe 6B."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from trainers.data.cache import Arrays, cached, fingerprint
from trainers.data.progress import Progress
from trainers.data.public.archives import damaged
from trainers.data.public.download import fetch, find, search_folders
from trainers.data.public.sources import GLOVE
from trainers.errors import UserError

GLOVE_SIZES = (50, 100, 200, 300)


def find_glove(size: int) -> Path | None:
    unpacked = [
        folder / inner / _glove_name(size) for folder in search_folders() for inner in ("", "glove.6B")
    ]
    return next((path for path in unpacked if path.is_file()), None) or find(GLOVE)


def read_glove(size: int, words: list[str], progress: Progress) -> Arrays:
    if size not in GLOVE_SIZES:
        raise UserError(f"GloVe 6B has 50, 100, 200 or 300 dimensions, but embedding_size is {size}.")
    path = find_glove(size) or fetch(GLOVE, progress)
    return read_vectors(path, words, progress, _glove_name(size) if path.suffix == ".zip" else None)


def read_vectors(path: Path, words: list[str], progress: Progress, member: str | None = None) -> Arrays:
    """`rows`, the places in `words` that the file covers, and their `vectors`. Other lines are not parsed."""
    if not path.is_file():
        raise UserError(f"There is no word vector file at {path}.")

    def parse() -> Arrays:
        with ExitStack() as stack:
            if member is None:
                file, size = stack.enter_context(path.open("rb")), path.stat().st_size
                return _parse(file, size, path.name, words, progress)
            try:
                archive = stack.enter_context(ZipFile(path))
                lines, size = stack.enter_context(archive.open(member)), archive.getinfo(member).file_size
            except Exception as error:
                raise damaged(path, GLOVE, f"{member} cannot be unpacked") from error
            return _parse(lines, size, member, words, progress)

    return cached("vectors", [fingerprint(path), member, *words], parse)


def _parse(lines: Iterable[bytes], size: int, name: str, words: list[str], progress: Progress) -> Arrays:
    wanted = {word: row for row, word in enumerate(words)}
    found: dict[int, np.ndarray] = {}
    done = width = 0
    for number, line in enumerate(lines, 1):
        done += len(line)
        if number % 20_000 == 1:
            progress("Reading word vectors", done, size)
        fields = line.split(None, 1)
        if len(fields) < 2 or (number == 1 and len(fields[1].split()) == 1):  # word2vec's header
            continue
        width = width or len(fields[1].split())
        word = fields[0].decode(errors="replace").removeprefix("\ufeff")
        row = wanted.get(word.casefold())
        # A cased file may hold "Film" and "film": the lower-case one wins.
        if row is None or (row in found and word not in wanted):
            continue
        values = fields[1].split()
        if len(values) > width:  # an entry of several words, as GloVe 840B has
            continue
        try:
            found[row] = np.array(values, np.float32).reshape(width)
        except ValueError:
            raise UserError(f"Line {number:,} of {name} is not a word followed by {width} numbers.") from None
    if not found:
        raise UserError(f"{name} has none of the training words. Is it a GloVe or word2vec text file?")
    return {"rows": np.array(list(found)), "vectors": np.stack(list(found.values()))}


def _glove_name(size: int) -> str:
    return f"glove.6B.{size}d.txt"
