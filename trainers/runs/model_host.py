"""A child process that runs a server's models.

A prediction is some thirty small operations, and each lets go of Python's lock. Beside a web server in one
process, it waits to get the lock back thirty times. Apart, the two also start up side by side, and a crash
in MindSpore leaves the page up.
"""

import gc
import os
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, ParamSpec, TypeVar

from trainers.errors import UserError
from trainers.nets import runtime
from trainers.phrasing import duration
from trainers.processes import Channel

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_THREADS = 48  # more than Gradio has, so that no long job keeps a short one from starting
DEADLINE = 60.0  # seconds in which a request has to answer, or to report progress
_ENDED = "The process that runs the models was killed, ran out of memory or crashed. Try again."


class ModelHost:
    """Safe to call from any thread. A process that has ended is replaced at the next call."""

    def __init__(self, deadline: float = DEADLINE, background: bool = False) -> None:
        """In the `background`, the process starts when it is first needed, and yields to all others."""
        self._deadline, self._numbers, self._lock = deadline, count(), Lock()
        self._background = background
        self._child = None if background else _Child(background)

    def start(self) -> "_Child":
        with self._lock:
            if self._child is None or self._child.ending:
                self._child = _Child(self._background)
            return self._child

    def rest(self) -> None:
        """Give the process's memory back until the next call."""
        if self._child:
            self._child.end("again")

    def call(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """Run a module's `function` in the child. A `progress` keyword is called here, and may cancel it."""
        progress: Any = kwargs.pop("progress", None)
        number, replies, cancelled = next(self._numbers), SimpleQueue[tuple[str, Any]](), None
        child = self.start()
        child.ask(number, (function, args, kwargs, progress is not None), replies)
        try:
            while (reply := replies.get(timeout=self._deadline))[0] == "progress":
                try:
                    progress(*reply[1])
                except Exception as error:
                    cancelled = error
                    child.channel.send((number, None))
        except Empty:
            child.end("again")  # a thread cannot be stopped; the other requests go to a new process
            raise UserError(f"That took more than {duration(self._deadline)}, and was given up.") from None
        finally:
            child.waiting.pop(number, None)
        if reply[0] == "again" and not cancelled:
            again: Callable[..., Any] = self.call
            return again(function, *args, **kwargs, **({"progress": progress} if progress else {}))
        if reply[0] != "result":
            raise cancelled or reply[1]
        return reply[1]


class _Child:
    def __init__(self, background: bool) -> None:
        self.channel, self._process = Channel.to_child("trainers.runs.model_host")
        if background and hasattr(os, "setpriority"):  # before it has threads, which each have their own
            os.setpriority(os.PRIO_PROCESS, self._process.pid, min(os.nice(0) + 5, 19))
        self.waiting: dict[int, SimpleQueue] = {}
        self.ending = ""  # what waiting requests are told, once it has ended
        Thread(target=self._deliver, name="model host", daemon=True).start()

    def ask(self, number: int, job: tuple, replies: SimpleQueue) -> None:
        self.waiting[number] = replies
        if self.ending:
            replies.put(("again", None))
        else:
            self.channel.send((number, job))

    def end(self, ending: str) -> None:
        self.ending = self.ending or ending
        self._process.kill()

    def _deliver(self) -> None:
        try:
            for number, *reply in self.channel:
                self.waiting.get(number, SimpleQueue()).put(reply)
        finally:
            self.end("error")
            self._process.wait()
            for replies in list(self.waiting.values()):
                replies.put((self.ending, UserError(_ENDED)))


def _serve() -> None:
    channel, wanted = Channel.to_parent(), set[int]()
    runtime.on_network_thread(runtime.start)()
    gc.freeze()  # a full collection would walk through all of MindSpore, while someone waits

    def work(number: int, function: Callable, args: tuple, kwargs: dict, reports: bool) -> None:
        def progress(*report: Any) -> None:
            if number not in wanted:
                raise UserError("Cancelled.")
            channel.send((number, "progress", report))

        if reports:
            kwargs["progress"] = progress
        try:
            channel.send((number, "result", function(*args, **kwargs)))
        except (UserError, OSError) as error:
            channel.send((number, "error", error))
        except Exception:
            channel.send((number, "error", RuntimeError(traceback.format_exc())))
        wanted.discard(number)

    threads = ThreadPoolExecutor(_THREADS)
    for number, job in channel:
        if job:
            wanted.add(number)
            threads.submit(work, number, *job)
        else:
            wanted.discard(number)


if __name__ == "__main__":
    _serve()
    os._exit(0)
