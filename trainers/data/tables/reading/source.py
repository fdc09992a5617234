"""A file that can be read many times, from disk or from inside a zip, as bytes or as text."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile

import chardet
from chardet.registry import lookup_encoding

from trainers.data.tables.limits import Limits
from trainers.errors import UserError

# What reading a damaged zip raises, beside OSError.
ZIP_FAULTS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, UnicodeDecodeError)
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TELLING_LINES = 1_000
_CONTEXT_BYTES = 20_000
_ASCII = bytes(range(128))


@dataclass
class Source:
    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    given_encoding: str = ""

    @classmethod
    def on_disk(cls, name: str, path: Path, encoding: str) -> "Source":
        return cls(name, path.stat().st_size, lambda: path.open("rb"), encoding)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def inner_suffix(self) -> str:
        """.csv for both `a.csv` and `a.csv.gz`."""
        path = PurePosixPath(self.name.lower())
        return PurePosixPath(path.stem).suffix if self.suffix in COMPRESSIONS else self.suffix

    def decompressed(self, limits: Limits) -> "Source":
        """Its size is counted, because what a compressed file says of it may be wrong."""

        @contextmanager
        def opened() -> Iterator[IO[bytes]]:
            with self.open() as packed, COMPRESSIONS[self.suffix](packed) as file:
                yield file

        size = 0
        try:
            with opened() as file:
                while block := file.read(1 << 20):
                    size += len(block)
                    limits.check_unpacked(self.name, size, is_whole=False)
        except (OSError, *ZIP_FAULTS):
            raise UserError(
                f"{self.name} is damaged, or is not a {self.suffix} file. Pack it again."
            ) from None
        return Source(self.name[: -len(self.suffix)], size, opened, self.given_encoding)

    @cached_property
    def encoding(self) -> str:
        return self.given_encoding or detect_encoding(self._telling_lines(), chardet.EncodingEra.MODERN_WEB)

    def lines(self) -> Iterator[str]:
        """Every line, with any kind of line end as a line feed."""
        with self._decoded() as text:
            yield from map(_cleaned, text)

    def text(self) -> str:
        with self._decoded() as text:
            return _cleaned(text.read())

    @contextmanager
    def _decoded(self) -> Iterator[IO[str]]:
        encoding = self.encoding
        with self.open() as file, io.TextIOWrapper(file, encoding) as text:
            try:
                yield text
            except UnicodeError:
                raise self._not_text_in(encoding, self._first_undecodable_line()) from None

    def _first_undecodable_line(self) -> int:
        with self.open() as file, io.TextIOWrapper(file, self.encoding, "replace") as text:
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
                    context.append(line[-_CONTEXT_BYTES:])
                    continue
                first = len(line) - len(line.lstrip(_ASCII))  # JSON may be all one line
                sample += [*context, line[max(0, first - _CONTEXT_BYTES) :]]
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


def _cleaned(text: str) -> str:
    """Nulls pad fixed-width exports, and files that were joined keep their byte order marks."""
    return text.replace("\0", "").removeprefix("\ufeff")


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
