"""Where TextLab keeps its files, and how it writes them so that a crash leaves none half done."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

ASSETS = Path(__file__).resolve().parent.parent / "assets"


def home() -> Path:
    """The folder for runs, downloads and caches."""
    return Path(os.environ.get("TEXTLAB_HOME") or user_data_path("textlab")).expanduser().resolve()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path that takes `target`'s place in one rename, if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(target: Path, content: bytes) -> None:
    with replacing(target) as scratch:
        scratch.write_bytes(content)
