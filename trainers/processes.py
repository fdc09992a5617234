"""Our own modules in child processes, and the messages between them and us."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import IO, Any

_NEW_PROCESS_GROUP = 0x200  # `subprocess` has it only on Windows


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen:
    """The child gets a pipe as its standard input. It ends when that closes: when we end, however we do.

    It has a group of its own, so that Ctrl-C reaches only us. In a session of its own, Linux would give it
    a full share of the cores whatever its priority.
    """
    options |= {"creationflags": _NEW_PROCESS_GROUP} if sys.platform == "win32" else {"process_group": 0}
    search_path = [str(Path(__file__).resolve().parents[1]), os.environ.get("PYTHONPATH", "")]
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, search_path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        env=os.environ | environment,
        **options,
    )


class Channel:
    """Pickled messages between a process and its child. Any thread may send, and one may read."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing, self._sending = incoming, outgoing, Lock()

    @classmethod
    def to_child(cls, module: str, **options: Any) -> tuple["Channel", subprocess.Popen]:
        child = start_module(module, stdout=subprocess.PIPE, **options)
        assert child.stdout and child.stdin
        return cls(child.stdout, child.stdin), child

    @classmethod
    def to_parent(cls) -> "Channel":
        outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever MindSpore prints stays out of the messages
        return cls(sys.stdin.buffer, outgoing)

    def send(self, message: Any) -> None:
        """If the other side has gone, reading shows it."""
        packed = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._sending, suppress(OSError):
            self._outgoing.write(packed)
            self._outgoing.flush()

    def __iter__(self) -> Iterator[Any]:
        """The messages that come in, until the other side has gone."""
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(self._incoming)
