"""The trainer's side of a run's status: it reports progress, and hears a request to stop."""

import time

from trainers.runs.run import Run

REPORT_EVERY = 0.25  # seconds


class Stopped(Exception):
    """The user asked the run to stop."""


class Monitor:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._started = time.monotonic() - run.status().seconds
        self._reported = 0.0
        self._activity, self._since, self._done_then = "", 0.0, 0.0

    @property
    def seconds(self) -> float:
        """Of work on this run, over all its starts."""
        return time.monotonic() - self._started

    @property
    def should_stop(self) -> bool:
        return self.run.stop_request.exists()

    def show(self, activity: str, done: float, total: float) -> bool:
        """Report, unless that was done a moment ago. Returns whether it reported."""
        now = time.monotonic()
        if activity != self._activity or done <= self._done_then:
            self._activity, self._since, self._done_then = activity, now, done
        if now - self._reported < REPORT_EVERY and total:
            return False
        self._reported = now
        left = None
        if total and done > self._done_then and now - self._since > 1:
            left = (total - done) * (now - self._since) / (done - self._done_then)
        self.run.report("running", activity, done=done, total=total, seconds_left=left, seconds=self.seconds)
        return True

    def progress(self, activity: str, done: float, total: float) -> None:
        """A `Progress` for work that can be dropped at any moment."""
        if self.show(activity, done, total) and self.should_stop:
            raise Stopped
