"""A run: one folder with a recipe, a status, events, the best model so far and the state to resume from.

The trainer writes it and everyone else reads it, so a page that is refreshed loses nothing.
"""

import json
import os
import secrets
import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

import psutil

from trainers.errors import UserError
from trainers.model.card import Point
from trainers.model.folder import CARD
from trainers.settings import Record
from trainers.storage import home, patiently, write_atomically
from trainers.training.recipe import Recipe

State = Literal["queued", "running", "stopped", "finished", "failed"]

VANISHED = "The trainer ended unexpectedly: it was killed, ran out of memory or crashed."


class Spec(Record):
    format: int = 1
    recipe: str
    settings: dict[str, Any]
    title: str
    created: float
    made_in: str = ""  # the run's folder at that time
    work: str = ""  # the name of the folder of labels that it was trained from, in the page


class Status(Record):
    state: State
    message: str = ""  # what it is doing, or why it failed
    done: float = 0.0
    total: float = 0.0
    seconds_left: float | None = None
    seconds: float = 0.0  # of work so far, over all starts
    process: tuple[int, float] | None = None  # id and start time of whoever looks after a live run

    @property
    def live(self) -> bool:
        return self.state in ("queued", "running")


class Guess(Record):
    text: str
    predicted: str
    actual: str


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def create(cls, recipe: Recipe, folder: Path | None = None, parent: Path | None = None) -> "Run":
        run = cls((folder or new_folder(recipe.name, parent)).resolve())
        if run.folder.exists() and (not run.folder.is_dir() or any(run.folder.iterdir())):
            raise UserError(
                f"{run.folder} is not empty. Choose a new folder, so that nothing is overwritten."
            )
        subject = f" on {Path(recipe.data_file).name}" if recipe.data_file else ""
        title = f"{recipe.name}{subject}, {time.strftime('%d %b %H:%M:%S')}"
        run.begin(recipe.name, recipe.values(), title, run.folder.parent)
        return run

    def begin(self, recipe: str, settings: dict[str, Any], title: str, among: Path) -> None:
        title = _distinct(title, {spec.title for _, spec in list_runs(among)})
        self.write_spec(
            Spec(recipe=recipe, settings=settings, title=title, created=time.time(), made_in=str(self.folder))
        )

    def locate(self, setting: str) -> str:
        """Where a setting's file is now: the run may have been moved, with its copy or beside the file."""
        spec = self.spec()
        stored = Path(spec.settings[setting])
        places = [self.folder / setting / stored.name, stored]
        with suppress(ValueError):  # on Windows, there is no way from one drive to another
            places.append(self.folder / os.path.relpath(stored, spec.made_in or self.folder))
        return str(next((place for place in places if place.exists()), stored))

    @property
    def exists(self) -> bool:
        return (self.folder / "run.json").is_file()

    @property
    def has_model(self) -> bool:
        return (self.folder / CARD).is_file()

    def discard_if_empty(self) -> None:
        """Clear away a run that ended before it learned anything, so that its folder can be used again."""
        files = list(self.folder.iterdir())
        if not self.status().live and {path.name for path in files} <= {
            "run.json",
            "status.json",
            "trainer.log",
        }:
            for path in files:
                path.unlink()

    def spec(self) -> Spec:
        try:
            return Spec.model_validate_json(patiently((self.folder / "run.json").read_bytes))
        except (OSError, ValueError) as error:
            raise UserError(f"The run in {self.folder.name} is damaged: run.json cannot be read.") from error

    def write_spec(self, spec: Spec) -> None:
        write_atomically(self.folder / "run.json", spec.model_dump_json(indent=1).encode())

    def status(self) -> Status:
        status = self._stored_status()
        if status.live and not _is_alive(status.process):
            latest = self._stored_status()  # it may have written its last word just before it left
            vanished = Status(state="failed", message=VANISHED, seconds=status.seconds)
            return latest if latest != status else vanished
        return status

    def report(self, state: State, message: str = "", pid: int | None = None, **details: Any) -> None:
        """Record the status. The process `pid`, or else the calling one, answers for a live run."""
        keeper = psutil.Process(pid)
        details.setdefault("seconds", self._stored_status().seconds)
        status = Status(state=state, message=message, process=(keeper.pid, keeper.create_time()), **details)
        # Space is set aside while a run is live, so that even a full disk can be reported.
        reserve = self.folder / ".reserve"
        if not status.live:
            reserve.unlink(missing_ok=True)
        elif not reserve.exists():
            reserve.write_bytes(os.urandom(1 << 16))
        write_atomically(self.folder / "status.json", status.model_dump_json().encode())

    def _stored_status(self) -> Status:
        with suppress(OSError, ValueError):
            return Status.model_validate_json(patiently((self.folder / "status.json").read_bytes))
        return Status(state="stopped")

    def record(self, point: Point, guesses: list[Guess]) -> None:
        event = point.model_dump(exclude_none=True) | (
            {"guesses": [dict(g) for g in guesses]} if guesses else {}
        )
        with (self.folder / "events.jsonl").open("a") as events:
            events.write(json.dumps(event) + "\n")

    def history(self) -> tuple[list[Point], list[Guess]]:
        """The curves so far, and the latest sample guesses."""
        points: dict[tuple[str, int], Point] = {}  # steps repeated after a crash replace their first go
        guesses: list[Guess] = []
        with suppress(FileNotFoundError), (self.folder / "events.jsonl").open(errors="replace") as events:
            for line in events:
                with suppress(ValueError):  # a line that is half written
                    event = json.loads(line)
                    points[event["stage"], event["step"]] = Point(**event)
                    guesses = [Guess(**guess) for guess in event.get("guesses", [])] or guesses
        return list(points.values()), guesses

    @property
    def training_answers(self) -> Path:
        return self.folder / "training-answers.safetensors"

    @property
    def row_vectors(self) -> Path:
        return self.folder / "row-vectors.safetensors"

    @property
    def stop_request(self) -> Path:
        """The trainer stops, keeping what it has, once this file exists."""
        return self.folder / ".stop"


def runs_folder() -> Path:
    return home() / "runs"


def new_folder(kind: str, parent: Path | None = None) -> Path:
    return (parent or runs_folder()) / f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def list_runs(parent: Path) -> list[tuple[Run, Spec]]:
    """Newest first. A folder that is not a readable run is passed over."""
    found = []
    for path in parent.glob("*/run.json"):
        with suppress(UserError):
            found.append((Run(path.parent), Run(path.parent).spec()))
    taken: set[str] = set()  # a folder that was copied in may bring a title that is taken
    runs = []
    for run, spec in sorted(found, key=lambda pair: (pair[1].created, pair[0].folder)):
        taken.add(title := _distinct(spec.title, taken))
        runs.append((run, spec.but(title=title)))
    return runs[::-1]


def _distinct(title: str, taken: Container[str]) -> str:
    titles = chain([title], (f"{title} ({number})" for number in count(2)))
    return next(title for title in titles if title not in taken)


def _is_alive(process: tuple[int, float] | None) -> bool:
    if process is None:
        return False
    try:
        found = psutil.Process(process[0])
        return abs(found.create_time() - process[1]) < 2 and found.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
