"""Training happens in a child process, so that a crash leaves the page up and the memory goes back."""

import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from threading import Condition, Thread

import psutil

from trainers.errors import UserError
from trainers.phrasing import duration, megabytes
from trainers.processes import start_module
from trainers.runs.run import Run
from trainers.storage import bytes_in

GRACE_SECONDS = 10  # for a trainer that is out of time to save what it has
_SMALLER = "Choose a smaller network or batch."


@dataclass(frozen=True)
class Allowance:
    """What one run may use."""

    seconds: float = inf  # over all its starts
    memory_bytes: float = inf
    model_bytes: float = inf
    disk_bytes: float = inf


def enqueue(run: Run) -> None:
    status = run.status()
    if status.live:
        raise UserError("That run is already training.")
    if status.state == "finished":
        raise UserError("That run has finished; there is nothing to resume.")
    run.stop_request.unlink(missing_ok=True)
    run.report("queued", "Starting")


class Job:
    """One trainer process. It watches its standard input, and so ends when we do, however we end."""

    def __init__(self, run: Run, allowance: Allowance = Allowance()) -> None:
        self.run, self.allowance = run, allowance
        with (run.folder / "trainer.log").open("ab") as log:
            self.process = start_module(
                "trainers.worker", str(run.folder), str(allowance.model_bytes), stdout=log, stderr=log
            )
        # The run stays live for as long as the trainer does, so if we die now it cannot get a second one.
        run.report("queued", "Starting", self.process.pid)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the trainer has ended."""
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        self.close()
        return True

    def supervise(self) -> None:
        """Wait for the trainer, and end it if it goes past its allowance."""
        run, allowed = self.run, self.allowance
        deadline, excess = time.monotonic() + allowed.seconds - run.status().seconds, ""
        while not self.wait(0.2):
            if time.monotonic() > deadline:
                excess = f"It reached the time limit of {duration(allowed.seconds)}."
                run.stop_request.touch()
                if time.monotonic() < deadline + GRACE_SECONDS:
                    continue
            elif self._memory() > allowed.memory_bytes:
                excess = f"It went past the memory limit of {megabytes(allowed.memory_bytes)}. {_SMALLER}"
            elif bytes_in(run.folder) > allowed.disk_bytes:
                excess = f"It went past the disk limit of {megabytes(allowed.disk_bytes)}. {_SMALLER}"
            else:
                continue
            self.process.kill()
        if excess and run.status().state != "finished":
            spent = allowed.seconds if time.monotonic() > deadline else 0
            run.report("stopped", excess, seconds=max(spent, run.status().seconds))

    def _memory(self) -> int:
        with suppress(psutil.Error):
            trainer = psutil.Process(self.process.pid)
            return sum(process.memory_info().rss for process in [trainer, *trainer.children()])
        return 0

    def close(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()


class Jobs:
    """Runs waiting their turn: one trains at a time."""

    def __init__(self, allowance: Allowance = Allowance()) -> None:
        self.allowance = allowance
        self._waiting: dict[Run, Allowance] = {}  # first come, first served
        self._current: Job | None = None
        self._changed = Condition()
        Thread(target=self._serve, name="jobs", daemon=True).start()

    def __len__(self) -> int:
        return len(self._waiting) + (self._current is not None)

    def submit(self, run: Run, allowance: Allowance | None = None) -> None:
        allowance = allowance or self.allowance
        if run.status().seconds >= allowance.seconds:
            raise UserError(f"That run has used up its {duration(allowance.seconds)} of training.")
        with self._changed:
            enqueue(run)
            self._waiting[run] = allowance
            self._changed.notify()

    def stop(self, run: Run) -> None:
        with self._changed:
            if run in self._waiting:
                del self._waiting[run]
                run.report("stopped")
            elif run.status().live:
                run.stop_request.touch()

    def ahead_of(self, run: Run) -> int:
        with self._changed:
            if run not in self._waiting:
                return 0
            return list(self._waiting).index(run) + (self._current is not None)

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._current = None
                self._changed.wait_for(lambda: self._waiting)
                run = next(iter(self._waiting))
                try:
                    job = self._current = Job(run, self._waiting.pop(run))
                except OSError as error:
                    with suppress(OSError):
                        run.report("failed", f"The trainer could not start: {error.strerror}.")
                    continue
            with suppress(OSError):
                job.supervise()
