"""Where visitors' runs, uploads and downloads lie, how much room they get, and when they go."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

from demo.hosting.limits import MB, PublicLimits
from trainers.data.cache import digest
from trainers.errors import UserError
from trainers.runs.run import Run
from trainers.storage import bytes_in, home, remove

_LEFTOVER_SECONDS = 600  # for Gradio's own copies and broken-off uploads
_CACHE_BYTES = 2000 * MB


class VisitorFiles:
    def __init__(self, limits: PublicLimits) -> None:
        self.limits = limits
        self.all_runs = home() / "visitors"
        # Gradio's cache, apart from that of other apps. Its path shows in links, so it is not in the home.
        self.cache = Path(tempfile.gettempdir()).resolve() / f"textlab-{digest([home()])[:12]}"

    def start(self) -> None:
        self.cache.mkdir(mode=0o700, exist_ok=True)
        os.environ["GRADIO_TEMP_DIR"] = str(self.cache)
        Thread(target=self._keep_sweeping, name="sweeper", daemon=True).start()

    def runs(self, visitor: str) -> Path:
        return self.all_runs / visitor

    def transfers(self, visitor: str) -> Path:
        """The only place that this visitor can download from, or name a file in."""
        return self.cache / "visitors" / visitor

    def check_room(self, visitor: str, more: int = 0, others: int = 0) -> None:
        """For `more` bytes of this visitor's, while `others` are on their way in."""
        limits = self.limits
        if bytes_in(self.runs(visitor), self.transfers(visitor)) + more > limits.visitor_mb * MB:
            raise UserError(
                f"You have reached your {limits.visitor_mb:,g} MB of disk. Delete a run, "
                f"or wait: uploads and downloads go after {limits.file_hours:g} hours."
            )
        if bytes_in(self.all_runs, self.cache) + more + others > limits.disk_mb * MB:
            raise UserError(f"The {limits.disk_mb:,g} MB of disk for visitors are used up. Try again later.")

    def sweep(self) -> None:
        """The owner's runs lie elsewhere, and are never looked at."""
        for folder in self.all_runs.glob("*/*"):
            ended = folder / "status.json" if (folder / "status.json").exists() else folder
            if not Run(folder).status().live:
                _remove_after(folder, 3600 * self.limits.run_hours, ended)
        for path in self.cache.glob("visitors/*/*"):
            _remove_after(path, 3600 * self.limits.file_hours)
        for path in self.cache.iterdir():
            if path.name != "visitors":
                _remove_after(path, min(_LEFTOVER_SECONDS, 3600 * self.limits.file_hours))
        for folder in [*self.all_runs.glob("*"), *self.cache.glob("visitors/*")]:
            if not any(folder.iterdir()):
                _remove_after(folder, _LEFTOVER_SECONDS)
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


def _remove_after(path: Path, seconds: float, dated_by: Path | None = None) -> None:
    if time.time() - (dated_by or path).stat().st_mtime > seconds:
        remove(path)
