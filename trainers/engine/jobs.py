"""Training happens in a child process, so that a crash leaves the page up and the memory goes back."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Condition, Thread

from trainers.engine.run import VANISHED, Run
from trainers.errors import UserError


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

    def __init__(self, run: Run) -> None:
        self.run = run
        search_path = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH", "")]
        with (run.folder / "trainer.log").open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "trainers.worker", str(run.folder)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_path))},
                start_new_session=True,  # Ctrl-C reaches us, and we ask it to stop in good order
            )

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the trainer has ended."""
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        self.close()
        if self.run.status().live:  # it died before it could take the run over from us
            self.run.report("failed", VANISHED)
        return True

    def close(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()


class Jobs:
    """Runs waiting their turn: one trains at a time."""

    def __init__(self) -> None:
        self._waiting: list[Run] = []
        self._current: Job | None = None
        self._changed = Condition()
        Thread(target=self._serve, name="jobs", daemon=True).start()

    def submit(self, run: Run) -> None:
        with self._changed:
            enqueue(run)
            self._waiting.append(run)
            self._changed.notify()

    def stop(self, run: Run) -> None:
        with self._changed:
            if run in self._waiting:
                self._waiting.remove(run)
                run.report("stopped")
            elif run.status().live:
                run.stop_request.touch()

    def ahead_of(self, run: Run) -> int:
        with self._changed:
            return self._waiting.index(run) + (self._current is not None) if run in self._waiting else 0

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._current = None
                self._changed.wait_for(lambda: self._waiting)
                run = self._waiting.pop(0)
                try:
                    job = self._current = Job(run)
                except OSError as error:
                    with suppress(OSError):
                        run.report("failed", f"The trainer could not start: {error.strerror}.")
                    continue
            with suppress(OSError):
                job.wait()
