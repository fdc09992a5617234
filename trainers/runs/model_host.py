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
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, ParamSpec, TypeVar

from trainers.errors import UserError
from trainers.nets import runtime
from trainers.processes import Channel

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_THREADS = 48  # more than Gradio has, so that no long job keeps a short one from starting
_ENDED = "The process that runs the models was killed, ran out of memory or crashed. Try again."


class ModelHost:
    """Safe to call from any thread. A process that has ended is replaced at the next call."""

    def __init__(self) -> None:
        self._numbers, self._lock = count(), Lock()
        self._waiting: dict[int, SimpleQueue] = {}
        self._channel: Channel | None = self._start()

    def call(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """Run a module's `function` in the child. A `progress` keyword is called here, and may cancel it."""
        progress: Any = kwargs.pop("progress", None)
        number, replies, cancelled = next(self._numbers), SimpleQueue[tuple[str, Any]](), None
        with self._lock:
            channel = self._channel = self._channel or self._start()
            self._waiting[number] = replies
        try:
            channel.send((number, (function, args, kwargs, progress is not None)))
            while (reply := replies.get())[0] == "progress":
                try:
                    progress(*reply[1])
                except Exception as error:
                    cancelled = error
                    channel.send((number, None))
        finally:
            with self._lock:
                self._waiting.pop(number, None)
        if reply[0] == "error":
            raise cancelled or reply[1]
        return reply[1]

    def _start(self) -> Channel:
        channel, process = Channel.to_child("trainers.runs.model_host")

        def deliver() -> None:
            try:
                for number, *reply in channel:
                    self._waiting.get(number, SimpleQueue()).put(reply)
            finally:
                process.kill()
                process.wait()
                with self._lock:
                    self._channel = None
                    for replies in self._waiting.values():
                        replies.put(("error", UserError(_ENDED)))

        Thread(target=deliver, name="model host", daemon=True).start()
        return channel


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
