"""The trainer process: `python -m trainers.worker RUN_FOLDER MODEL_BYTES`. See `runs.jobs`."""

import errno
import os
import shutil
import sys
import time
import traceback
from contextlib import suppress
from math import inf
from pathlib import Path
from threading import Thread

from trainers.catalog import recipe_of
from trainers.errors import UserError
from trainers.nets import runtime
from trainers.runs.monitor import Monitor, Stopped
from trainers.runs.run import Run, State

ORPHAN_SECONDS = 3  # to save its state, once whoever started it is gone


@runtime.on_network_thread
def work(run: Run, model_bytes: float = inf) -> None:
    monitor = Monitor(run)
    state: State = "failed"
    message = ""
    try:
        monitor.progress("Starting", 0, 0)
        runtime.start()
        from trainers.runs.recording import RecordedSession  # loads MindSpore, which must be started first

        recipe = recipe_of(run)
        recipe.train(RecordedSession(recipe, monitor, model_bytes))
        state = "finished"
    except Stopped:
        state = "stopped"
    except Exception as error:
        message = explain(error)
        with suppress(OSError):
            traceback.print_exc()
    run.report(state, message, seconds=monitor.seconds)
    run.stop_request.unlink(missing_ok=True)
    if state == "finished":
        shutil.rmtree(run.folder / "resume", ignore_errors=True)


def explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The trainer ran out of memory. Choose a smaller network or batch."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "The disk is full. Free some space, then resume the run."
    if isinstance(error, OSError):
        return f"The trainer could not read or write a file: {error.strerror}."
    return f"The trainer hit an internal error ({type(error).__name__}); see the run's trainer.log."


def leave_with_parent(run: Run) -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes
    with suppress(OSError):
        run.stop_request.touch()
        time.sleep(ORPHAN_SECONDS)
        run.report("stopped")
    os._exit(1)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # predictions come first
    this_run = Run(Path(sys.argv[1]))
    Thread(target=leave_with_parent, args=[this_run], daemon=True).start()
    work(this_run, float(sys.argv[2]))
    os._exit(0)  # everything is on disk, and MindSpore takes a while to tear itself down
