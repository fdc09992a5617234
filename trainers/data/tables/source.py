"""A file that can be read many times, from disk or from inside a zip, as bytes or as text."""

import io
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from trainers.errors import UserError

# Each further candidate makes a file with only one or two accents more likely to be misread.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")


class Source(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def on_disk(cls, name: str, path: Path) -> "Source":
        return cls(name, path.stat().st_size, lambda: path.open("rb"))

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def lines(self) -> Iterator[str]:
        """Every line, with any kind of line end as a line feed."""
        with self.open() as file:
            # ASCII lines say nothing about the encoding, and would drown out the few that do.
            encoding = encoding_of(b"".join(islice((line for line in file if not line.isascii()), 1_000)))
            file.seek(0)
            try:
                with io.TextIOWrapper(file, encoding) as text:
                    for line in text:
                        yield line.replace("\0", "")  # Padding left by fixed-width exports.
            except UnicodeError:
                raise UserError(
                    f"{self.name} is not text in one encoding that can be read. Save it as UTF-8."
                ) from None


def encoding_of(sample: bytes, candidates: tuple[str, ...] = ENCODINGS) -> str:
    import chardet

    found = chardet.detect(
        sample, include_encodings=candidates, compat_names=False, no_match_encoding="utf-8"
    )
    return found["encoding"] or "utf-8"
