"""Read a source's files out of a tar, a zip or an unpacked folder. No path in it is ever written."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

from trainers.data.public.sources import Source
from trainers.errors import UserError

Opener = Callable[[], IO[bytes]]


def members(path: Path, source: Source) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and open file of each of `source`'s members, then check that none was missing."""
    pattern = re.compile(rf"(?:^|/)({source.members})$")
    count = 0
    with _unpacking(path, source):
        for name, opener in _entries(path):
            if match := pattern.search(name):
                count += 1
                with opener() as file:
                    yield match[1], file
    if count != source.member_count:
        raise damaged(path, source, f"it holds {count:,} of the {source.member_count:,} expected files")


def contents(path: Path, source: Source) -> Iterator[tuple[str, bytes]]:
    with _unpacking(path, source):
        for name, file in members(path, source):
            yield name, file.read()


@contextmanager
def _unpacking(path: Path, source: Source) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise damaged(path, source, "it cannot be unpacked") from error


def damaged(path: Path, source: Source, reason: str) -> UserError:
    return UserError(
        f"{path} is not a whole copy of {source.title}: {reason}. "
        f"Delete it, or replace it with {source.mirrors[0].address}"
    )


def _entries(path: Path) -> Iterator[tuple[str, Opener]]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            yield file.as_posix(), cast(Opener, partial(file.open, "rb"))
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                yield name, partial(archive.open, name)
    else:
        with tarfile.open(path, "r|*") as tar:
            for member in tar:
                if member.isfile():
                    yield member.name, cast(Opener, partial(tar.extractfile, member))
