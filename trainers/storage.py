"""Where TextLab keeps its files, and how it writes them so that a crash leaves none half done."""

import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_data_path

Result = TypeVar("Result")

ASSETS = Path(__file__).resolve().parent.parent / "assets"


def home() -> Path:
    """The folder for runs, downloads and caches."""
    return Path(os.environ.get("TEXTLAB_HOME") or user_data_path("textlab")).expanduser().resolve()


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yield an unused path on `target`'s disk. Whatever is there afterwards is removed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        yield scratch
    finally:
        remove(scratch)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path that takes `target`'s place in one rename, if the block succeeds."""
    with scratch_beside(target) as scratch:
        yield scratch
        patiently(lambda: scratch.replace(target))


def patiently(action: Callable[[], Result]) -> Result:
    """Windows refuses to replace a file while it is being read, and to open it while it is being replaced."""
    for attempt in range(8):
        with suppress(PermissionError):
            return action()
        time.sleep(0.005 * 2**attempt)
    return action()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def bytes_in(*folders: Path) -> int:
    """A file with two names counts once."""
    sizes = {}
    for folder in folders:
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):  # a live run replaces its files
                    found = Path(parent, name).stat()
                    sizes[found.st_dev, found.st_ino] = found.st_size
    return sum(sizes.values())


def write_atomically(target: Path, content: bytes) -> None:
    with replacing(target) as scratch:
        scratch.write_bytes(content)
