"""Where each user's runs, uploads and downloads lie, how much room visitors get, and when things go."""

import atexit
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

from demo.hosting.limits import MB, PublicLimits
from demo.hosting.visitors import User
from trainers.data.cache import digest
from trainers.errors import UserError
from trainers.labelling.work import STORE
from trainers.runs.run import Run, runs_folder
from trainers.storage import bytes_in, home, remove

_LEFTOVER_SECONDS = 600  # for Gradio's own copies and broken-off uploads
_OWNER_FILE_SECONDS = 24 * 3600
_CACHE_BYTES = 2000 * MB


class VisitorFiles:
    def __init__(self, limits: PublicLimits, has_visitors: bool) -> None:
        self.limits = limits
        self.has_visitors = has_visitors  # until it has, a server deletes nothing in the home
        self.all_runs = home() / "visitors"
        # Gradio's cache, apart from that of other apps. Its path shows in links, so it is not in the home.
        self.cache = Path(tempfile.gettempdir()).resolve() / f"textlab-{digest([home()])[:12]}"
        self._owners_transfers = self.cache / "owner" / str(os.getpid())  # servers may share a home

    def start(self) -> None:
        self.cache.mkdir(mode=0o700, exist_ok=True)
        os.environ["GRADIO_TEMP_DIR"] = str(self.cache)
        atexit.register(remove, self._owners_transfers)
        Thread(target=self._keep_sweeping, name="sweeper", daemon=True).start()

    def runs(self, user: User) -> Path:
        return runs_folder() if user.is_owner else self.all_runs / user.require_name()

    def works(self, user: User) -> Path:
        """A visitor's lie among their runs, and so count against the same room and go the same way."""
        return home() / "labelling" if user.is_owner else self.runs(user)

    def transfers(self, user: User) -> Path:
        """For uploads and downloads: the only place that a visitor can download from, or name a file in."""
        return self._owners_transfers if user.is_owner else self.cache / "visitors" / user.require_name()

    def check_room(self, visitor: User, more: int = 0, others: int = 0) -> None:
        """For `more` bytes of this visitor's, while `others` are on their way in."""
        limits = self.limits
        if bytes_in(self.runs(visitor), self.transfers(visitor)) + more > limits.visitor_mb * MB:
            raise UserError(
                f"You have reached your {limits.visitor_mb:,g} MB of disk. Delete a run or a table, "
                f"or wait: uploads and downloads go after {limits.file_hours:g} hours."
            )
        used = bytes_in(self.all_runs, self.cache) - bytes_in(self.cache / "owner")
        if used + more + others > limits.disk_mb * MB:
            raise UserError(f"The {limits.disk_mb:,g} MB of disk for visitors are used up. Try again later.")

    def sweep(self) -> None:
        self._sweep_transfers()
        if self.has_visitors:
            self._sweep_home()

    def _sweep_transfers(self) -> None:
        for path in self.cache.glob("owner/*/*"):
            _remove_after(path, _OWNER_FILE_SECONDS)
        for path in self.cache.glob("visitors/*/*"):
            _remove_after(path, 3600 * self.limits.file_hours)
        for path in self.cache.iterdir():
            if path.name not in ("owner", "visitors"):
                _remove_after(path, min(_LEFTOVER_SECONDS, 3600 * self.limits.file_hours))
        _remove_empty_folders(self.cache / "visitors")

    def _sweep_home(self) -> None:
        """The owner's runs and labels lie elsewhere, and are never looked at."""
        for folder in self.all_runs.glob("*/*"):
            ended = next(filter(Path.exists, [folder / "status.json", folder / STORE]), folder)
            if not Run(folder).status().live:
                _remove_after(folder, 3600 * self.limits.run_hours, ended)
        _remove_empty_folders(self.all_runs)
        kept = 0  # each new setting that a visitor tries can add word vectors to the training cache
        for path in sorted(home().glob("cache/*.npz"), key=lambda path: -path.stat().st_mtime):
            if (kept := kept + path.stat().st_size) > _CACHE_BYTES:
                remove(path)

    def _keep_sweeping(self) -> None:
        while True:
            with suppress(OSError):  # something went while we looked; the next round sees the rest
                self.sweep()
            time.sleep(min(60, 1800 * self.limits.file_hours, 1800 * self.limits.run_hours))


def new_place(folder: Path, name: str) -> Path:
    """A path with this file name, in a new folder with a random name."""
    folder.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=folder)) / name


def _remove_empty_folders(parent: Path) -> None:
    for folder in parent.glob("*"):
        if not any(folder.iterdir()):
            _remove_after(folder, _LEFTOVER_SECONDS)


def _remove_after(path: Path, seconds: float, dated_by: Path | None = None) -> None:
    if time.time() - (dated_by or path).stat().st_mtime > seconds:
        remove(path)
