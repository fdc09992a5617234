"""A file that can be read many times, from disk or from inside a zip, as bytes or as text."""

import codecs
import io
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile

import chardet
from chardet.registry import lookup_encoding

from trainers.errors import UserError

# What reading a damaged zip raises, beside OSError.
ZIP_FAULTS = (BadZipFile, zlib.error, LZMAError, EOFError, NotImplementedError, UnicodeDecodeError)
_TELLING_LINES = 1_000


@dataclass
class Source:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    given_encoding: str = ""

    @classmethod
    def on_disk(cls, name: str, path: Path, encoding: str) -> "Source":
        return cls(name, path.stat().st_size, lambda: path.open("rb"), encoding)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @cached_property
    def encoding(self) -> str:
        return self.given_encoding or detect_encoding(self._telling_lines(), chardet.EncodingEra.MODERN_WEB)

    def lines(self) -> Iterator[str]:
        """Every line, with any kind of line end as a line feed."""
        encoding = self.encoding
        with io.TextIOWrapper(self.open(), encoding) as text:
            try:
                for line in text:
                    # Nulls pad fixed-width exports, and files that were joined keep their byte order marks.
                    yield line.replace("\0", "").removeprefix("\ufeff")
            except UnicodeError:
                raise self._not_text_in(encoding, self._first_undecodable_line()) from None

    def _first_undecodable_line(self) -> int:
        with io.TextIOWrapper(self.open(), self.encoding, "replace") as text:
            try:
                return next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
            except UnicodeError:  # UTF-16 with no byte order mark
                return 1

    def _telling_lines(self) -> bytes:
        """The first lines that are not ASCII, each with a little context, which more would drown out."""
        sample: list[bytes] = []
        context: deque[bytes] = deque(maxlen=2)
        is_utf_8: dict[int, bool] = {}
        with self.open() as file:
            for number, line in enumerate(file, 1):
                if line.isascii():
                    context.append(line)
                    continue
                sample += [*context, line]
                context.clear()
                is_utf_8[number] = line.decode(errors="ignore").encode() == line
                if len(is_utf_8) == _TELLING_LINES:
                    break
        # Any other encoding that fits a stray byte would garble the lines around it.
        strays = [number for number, fits in is_utf_8.items() if not fits]
        if 0 < len(strays) <= len(is_utf_8) / 2:
            raise self._not_text_in("utf-8", strays[0])
        return b"".join(sample)

    def _not_text_in(self, encoding: str, line: int) -> UserError:
        return UserError(
            f"{self.name}, line {line}: not text in {encoding}. "
            "Correct that line, or set encoding to the file's own, such as cp1252."
        )


def detect_encoding(sample: bytes, era: chardet.EncodingEra) -> str:
    found = chardet.detect(sample, encoding_era=era, prefer_superset=True, compat_names=False)
    return found["encoding"] or "utf-8"


def encoding_called(name: str) -> str:
    """Python's name for what the user typed. Codecs that are no character set, like punycode, are refused."""
    try:
        codec = codecs.lookup(name.strip()).name
    except (LookupError, ValueError):
        codec = ""
    if not lookup_encoding(codec) or codec == "utf-7":
        raise UserError(f"There is no encoding called {name[:40]!r}. Try utf-8, cp1252, cp1250 or gb18030.")
    return codec
