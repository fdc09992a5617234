"""A model as a zip, for another TextLab. It holds JSON and safetensors, so opening one runs no code."""

import shutil
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from trainers.data.progress import Progress, silent
from trainers.encoders.store import BUNDLED, resolve
from trainers.errors import UserError
from trainers.exporting.privacy import shareable
from trainers.model.classifier import Classifier
from trainers.model.folder import CARD, DATA_FILE, read_card
from trainers.phrasing import megabytes
from trainers.runs.run import Run
from trainers.storage import scratch_beside
from trainers.training.recipe import Recipe

MOST_BYTES = 2_000_000_000  # unpacked; a public host allows less
_MOST_JSON_BYTES = 20_000_000
_MOST_FILES = 1000


def zip_model(folder: Path, target: Path) -> None:
    """The model alone: a run's events and its copy of the data stay behind."""
    with shareable(folder) as copy, ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for path in sorted(copy.iterdir()):
            archive.write(path, f"{target.stem}/{path.name}")


def import_model(
    archive: Path,
    folder: Path,
    recipes: dict[str, Recipe],
    most_bytes: float = MOST_BYTES,
    encoders: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Run:
    """Make the new `folder` a finished run with the archive's model, once that is seen to work.

    With `encoders`, it may use no other, and bring none along.
    """
    with scratch_beside(folder) as scratch:
        unpacked = scratch / archive.name  # messages call a model by its folder
        unpacked.mkdir(parents=True)
        _unpack(archive, unpacked, min(most_bytes, MOST_BYTES), BUNDLED if encoders is None else ())
        card = read_card(unpacked)
        if card.recipe not in recipes:
            raise UserError(
                f"{archive.name} comes from a recipe that this TextLab lacks. Upgrade to open it."
            )
        for reference in card.encoders if encoders is not None else ():
            names = [name for name in encoders or () if Path(name).name == Path(reference.name).name]
            if not any(resolve(name, progress) == reference for name in names):
                raise UserError(
                    f"{archive.name} needs the encoder {reference.name}, which is not allowed here."
                )
        _try_out(unpacked, progress)
        for name in BUNDLED:  # loading has kept the one copy that all models share
            (unpacked / name).unlink(missing_ok=True)
        settings = recipes[card.recipe].with_foreign(card.settings).values()
        run = Run(unpacked)
        run.begin(card.recipe, settings, f"{archive.stem[:60]} (imported)", folder.parent)
        run.report("finished", seconds=card.seconds)
        unpacked.rename(folder)
    return Run(folder)


def _unpack(path: Path, folder: Path, most_bytes: float, others: Collection[str]) -> None:
    """Only files with a model's own names come out, and never by the archive's paths."""
    try:
        with ZipFile(path) as archive:
            names = [(PurePosixPath(member.filename).name, member) for member in archive.infolist()]
            wanted = {
                name: member for name, member in names if name in (CARD, *others) or DATA_FILE.fullmatch(name)
            }
            if (cards := sum(name == CARD for name, _ in names)) != 1:
                raise UserError(f"{path.name} holds {cards or 'no'} models. It needs exactly one {CARD}.")
            if (size := sum(member.file_size for member in wanted.values())) > most_bytes:
                raise UserError(
                    f"{path.name} is {megabytes(size)} unpacked; the limit is {megabytes(most_bytes)}."
                )
            json_bytes = sum(
                member.file_size
                for name, member in wanted.items()
                if name.endswith(".json") and name not in others
            )
            if json_bytes > _MOST_JSON_BYTES or len(wanted) > _MOST_FILES:
                raise UserError(f"{path.name} holds more files, or more JSON, than any model needs.")
            for name, member in wanted.items():
                if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others unpack without bound
                    raise BadZipFile
                with archive.open(member) as file, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(file, copy)  # it ends at the stated size
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise UserError(f"{path.name} is damaged, has a password, or is not an ordinary zip.") from None


def _try_out(folder: Path, progress: Progress) -> None:
    classifier = Classifier.load(folder, progress)
    try:
        texts = classifier.texts([" ".join(features.words[:40]) for features in classifier.features.values()])
        for task in classifier.card.tasks:
            logits = classifier.logits(texts, task.name)
            if logits.shape != (len(texts), len(task.labels)) or np.isnan(logits).any():
                raise ValueError
    except (ValueError, LookupError, TypeError, RuntimeError) as error:
        raise UserError(f"The model in {folder.name} is damaged: it gives no valid answers.") from error
