"""A file that can be read many times, from disk or from inside a zip, as bytes or as text."""

import io
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from trainers.errors import UserError

COMMON = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
RARE = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "cp932", "cp949", "big5")
# Names with a few accents fit several encodings about equally, so a rare one has to fit clearly best.
_HEAD_START = 0.04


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


def encoding_of(sample: bytes, common: tuple[str, ...] = COMMON, rare: tuple[str, ...] = RARE) -> str:
    import chardet

    fits = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=common + rare,
        compat_names=False,
        no_match_encoding="utf-8",
    )
    best = max(fits, key=lambda fit: fit["confidence"] + _HEAD_START * (fit["encoding"] in common))
    return best["encoding"] or "utf-8"
