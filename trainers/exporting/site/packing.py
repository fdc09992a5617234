"""A site's data files. download.js undoes this."""

import gzip
import hashlib
from pathlib import Path
from typing import TypedDict

_PART_BYTES = 20_000_000  # GitHub takes a file of 25 MB from a browser, and 100 MB from git


class Part(TypedDict):
    path: str
    size: int


def pack(site: Path, name: str, content: bytes) -> list[Part]:
    """Gzipped, under a digest, so that no cache can mix two versions of a site.

    A name that ended in `.gz` would have some servers unpack it on the way.
    """
    packed, parts = gzip.compress(content, 6, mtime=0), []
    stem = f"data/{name}-{hashlib.sha256(packed).hexdigest()[:12]}"
    (site / "data").mkdir(exist_ok=True)
    for number, start in enumerate(range(0, len(packed), _PART_BYTES)):
        path = f"{stem}-{number}.bin"
        parts.append(Part(path=path, size=(site / path).write_bytes(packed[start : start + _PART_BYTES])))
    return parts
