"""One visitor to a public page, the same across restarts."""

from pathlib import Path

from benchmarks.measuring import Server
from demo.hosting.visitors import COOKIE, browser_name
from tests.demo.raw_http import Caller
from trainers.catalog import find_recipe
from trainers.runs.run import Run

_COOKIES = {COOKIE: "a" * 43}


class Visitor:
    def __init__(self, server: Server, home: Path) -> None:
        self.caller = Caller(server, _COOKIES)
        self.folder = home / "visitors" / browser_name(_COOKIES[COOKIE])

    def train(self, recipe: str, settings: dict) -> Run:
        """A new run, started as a stopped one is resumed: the form is only drawn for a browser."""
        self.resume(run := Run.create(find_recipe(recipe).change(settings), parent=self.folder))
        return run

    def resume(self, run: Run) -> None:
        """In the Sentiment tab, which is the first."""
        self.caller.call("reattach")
        reply = self.caller.call("_resume", run.folder.name)
        assert run.status().live, reply
