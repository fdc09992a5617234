"""Child processes, the messages between them and us, and the cores and memory that they share."""

import ctypes
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import connection
from pathlib import Path
from threading import Lock
from typing import Any

_NEW_PROCESS_GROUP = 0x200  # `subprocess` has it only on Windows


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen:
    """The child gets a pipe as its standard input. It ends when that closes: when we end, however we do.

    It has a group of its own, so that Ctrl-C reaches only us. In a session of its own, Linux would give it
    a full share of the cores whatever its priority.
    """
    options |= {"creationflags": _NEW_PROCESS_GROUP} if sys.platform == "win32" else {"process_group": 0}
    search_path = [str(Path(__file__).resolve().parents[1]), os.environ.get("PYTHONPATH", "")]
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, search_path)), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | environment, **options)


class Channel:
    """Messages between a process and its child. Any thread may send, and one may read."""

    def __init__(self, connection: Any) -> None:
        self._connection, self._sending = connection, Lock()

    @classmethod
    def to_child(cls, module: str) -> tuple["Channel", subprocess.Popen]:
        ours, theirs = connection.Pipe()
        with theirs:
            inherited: dict[str, Any] = {"pass_fds": [theirs.fileno()]}
            if sys.platform == "win32":
                os.set_handle_inheritable(theirs.fileno(), True)
                handles = {"handle_list": [theirs.fileno()]}
                inherited = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList=handles)}
            return cls(ours), start_module(
                module, str(theirs.fileno()), stdout=subprocess.DEVNULL, **inherited
            )

    @classmethod
    def to_parent(cls) -> "Channel":
        return cls(getattr(connection, "PipeConnection", connection.Connection)(int(sys.argv[1])))

    def send(self, message: Any) -> None:
        """If the other side has gone, reading shows it."""
        with self._sending, suppress(OSError):
            self._connection.send(message)

    def __iter__(self) -> Iterator[Any]:
        """The messages that come in, until the other side has gone."""
        with suppress(EOFError, OSError):
            while True:
                yield self._connection.recv()


def usable_cores() -> int:
    """A container sees all of its host's cores, but may use only its quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, int(quota) // int(period))
    with suppress(KeyError, ValueError):
        cores = min(cores, int(os.environ["CPU_CORES"]))
    return max(1, cores)


def release_memory() -> None:
    """Hand freed memory back. glibc holds on to it, and MindSpore's own pool cannot reuse it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
