"""Taking a model with you."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from trainers.errors import UserError
from trainers.exporting.archive import zip_model
from trainers.exporting.portable import write_portable
from trainers.exporting.request import Exported, ExportOptions
from trainers.exporting.space import write_space
from trainers.storage import scratch_beside

Format = Literal["site", "onnx", "mindir", "space", "zip"]
_FORMATS_WITH = {
    "description": ("site", "space"),
    "examples": ("site", "space"),
    "tabs": ("site",),
    "data": ("site",),
    "precision": ("site", "onnx", "mindir"),
}


def export_models(models: Sequence[Exported], kind: str, target: Path, options: ExportOptions) -> None:
    """Fill the new or empty folder `target`. A failure leaves nothing there."""
    _check(len(models), kind, options)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} is not empty. Choose a new folder, so that nothing is overwritten.")
    folder = models[0].folder
    options = replace(options, title=options.title or (models[0].title if len(models) == 1 else "TextLab"))
    with scratch_beside(target) as scratch:
        scratch.mkdir()
        if kind == "site":
            from trainers.exporting.site import write_site  # slow to import

            write_site(models, scratch, options)
        elif kind == "zip":
            zip_model(folder, scratch / f"{folder.name}.zip")
        elif kind == "space":
            write_space(folder, scratch, options)
        else:
            write_portable(folder, scratch, kind, options)
        target.mkdir(exist_ok=True)
        for path in scratch.iterdir():
            shutil.move(path, target)


def _check(models: int, kind: str, options: ExportOptions) -> None:
    if kind not in get_args(Format):
        raise UserError(f"There is no format called {kind}. Choose from {', '.join(get_args(Format))}.")
    if not models:
        raise UserError("Give a model to export.")
    if models > 1 and kind != "site":
        raise UserError(f"Only a site holds several models. Export each as {kind} by itself.")
    for name, formats in _FORMATS_WITH.items():
        if getattr(options, name) not in (None, "", (), []) and kind not in formats:
            raise UserError(f"The format {kind} has no use for {name}, which is for {', '.join(formats)}.")
