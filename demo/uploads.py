"""Files on their way in from the browser, and out to it."""

import tempfile
from functools import lru_cache
from pathlib import Path

from gradio.utils import get_upload_folder

from trainers.data.tables import Table, open_table
from trainers.errors import UserError

FORMATS = "CSV, TSV, xlsx, JSON Lines or zip"


def open_upload(path: str | None) -> Table:
    if not path:
        raise UserError("Upload a file first.")
    return _opened(path)


def download_path(name: str) -> Path:
    """In Gradio's own folder under a random name, so that it is served, and cleared away, like an upload."""
    Path(get_upload_folder()).mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=get_upload_folder())) / name


@lru_cache(maxsize=2)  # opening reads every row; an upload's path names its contents, so it cannot go stale
def _opened(path: str) -> Table:
    return open_table(Path(path))
