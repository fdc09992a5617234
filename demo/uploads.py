"""Tables that users upload."""

from functools import lru_cache
from pathlib import Path

from trainers.data.tables import Table, open_table
from trainers.errors import UserError

FORMATS = "CSV, TSV, xlsx, JSON Lines or zip"


def open_upload(path: str | None) -> Table:
    if not path:
        raise UserError("Upload a file first.")
    return _opened(path)


@lru_cache(maxsize=2)  # opening reads every row; an upload's path names its contents, so it cannot go stale
def _opened(path: str) -> Table:
    return open_table(Path(path))
