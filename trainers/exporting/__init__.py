"""Taking a model with you."""

import shutil
from pathlib import Path
from typing import Literal, get_args

from trainers.errors import UserError
from trainers.exporting.archive import zip_model
from trainers.exporting.portable import write_portable
from trainers.exporting.space import write_space
from trainers.storage import scratch_beside

Format = Literal["onnx", "mindir", "space", "zip"]


def export_model(folder: Path, kind: str, target: Path, title: str) -> None:
    """Fill the new or empty folder `target`. A failure leaves nothing there."""
    if kind not in get_args(Format):
        raise UserError(f"There is no format called {kind}. Choose from {', '.join(get_args(Format))}.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} is not empty. Choose a new folder, so that nothing is overwritten.")
    with scratch_beside(target) as scratch:
        scratch.mkdir()
        if kind == "zip":
            zip_model(folder, scratch / f"{folder.name}.zip")
        elif kind == "space":
            write_space(folder, scratch, title)
        else:
            write_portable(folder, scratch, title, kind)
        target.mkdir(exist_ok=True)
        for path in scratch.iterdir():
            shutil.move(path, target)
