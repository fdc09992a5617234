"""Running a contender by itself, and watching its memory."""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parents[1]
TEXTLAB = [sys.executable, str(ROOT / "app.py")]
DO_NOTHING = [sys.executable, str(ROOT / "benchmarks" / "do_nothing.py")]


def apart(function: Callable, *arguments: Any) -> Any:
    """In a new process, so that no contender inherits another's threads, memory or caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def row(work: str, peer: str, ours: str, ratio: str = "") -> None:
    print(f"| {work} | {peer} | {ours} | {ratio} |", flush=True)


def gigabytes(pid: int) -> float:
    """The resident memory of a process and all that it started. Shared pages are divided among them."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return sum(part.memory_full_info().pss for part in [process, *process.children(recursive=True)]) / 1e9
    return 0


@dataclass
class Server:
    process: subprocess.Popen
    url: str

    def gigabytes(self) -> float:
        """The resident memory of the web server and the process that runs its models, without a trainer."""
        server = psutil.Process(self.process.pid)
        hosts = [child for child in server.children() if "trainers.runs.model_host" in child.cmdline()]
        return sum(part.memory_info().rss for part in [server, *hosts]) / 1e9


@contextmanager
def serving(command: list[str], home: Path | None = None) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"TEXTLAB_HOME": str(home or scratch), "TMPDIR": scratch}
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        try:
            assert process.stdout
            yield Server(process, re.findall(r"http://\S+", process.stdout.readline())[0])
        finally:
            process.kill()
            process.wait()
