"""Starting one of our own modules in a child process."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen:
    """The child gets a pipe as its standard input. It ends when that closes: when we end, however we do."""
    search_path = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH", "")]
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, search_path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        env=os.environ | environment,
        **options,
    )
