"""Arrays that are slow to make, kept on disk under a digest of what they were made from."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from trainers.storage import home, replacing

Arrays = dict[str, np.ndarray]


def digest(parts: Iterable[object]) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part.tobytes() if isinstance(part, np.ndarray) else str(part).encode(errors="replace"))
        hasher.update(b"\0")
    return hasher.hexdigest()


def fingerprint(path: Path) -> str:
    """Changes whenever the file, or any file in the folder, does. Reads no contents."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return digest((file.resolve(), (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files)


def code_in(module_file: str) -> str:
    """The code is part of what a cached result was made from."""
    return digest([Path(module_file).read_text(encoding="utf-8")])


def cached(kind: str, made_from: Iterable[object], make: Callable[[], Arrays]) -> Arrays:
    path = home() / "cache" / f"{kind}-{digest(made_from)[:24]}.npz"
    with suppress(OSError, BadZipFile, EOFError, ValueError), np.load(path) as stored:
        return dict(stored)
    arrays = make()
    # A cache is only a shortcut: a disk too full to hold it must not stop the work.
    with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
    return arrays


def pack(strings: Sequence[str]) -> np.ndarray:
    """Strings as one byte array, so that storing them needs no pickle. UTF-8 never holds 0xFF."""
    return np.frombuffer(b"".join(string.encode() + b"\xff" for string in strings), np.uint8)


def unpack(packed: np.ndarray) -> list[str]:
    return [part.decode() for part in packed.tobytes().split(b"\xff")[:-1]]
