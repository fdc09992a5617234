"""Starts MindSpore, quietly and once, and gives it one thread to live on."""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, wraps
from threading import current_thread
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_THREAD = "mindspore"
_owner = ThreadPoolExecutor(1, _THREAD)


@cache
def start() -> None:
    os.environ.setdefault("GLOG_v", "3")  # errors only
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import mindspore

    mindspore.set_device("CPU")
    # Its launch queues spin while they wait, which starves the kernels on a small machine.
    mindspore.runtime.launch_blocking()
    # So do its kernel threads: beside one busy process, a step took 25 times as long. With none, kernels run
    # on the calling thread, and a second core goes to a second process (a replica), which gains more
    # from it. The public setter refuses 0, and 1 still gives two threads.
    mindspore.runtime.dispatch_threads_num(1)
    with suppress(AttributeError):  # a private name, which only buys speed
        mindspore._c_expression.RuntimeConf.get_instance().set_op_threads_num(0)


def on_network_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run `function` on the one thread that may call MindSpore: calls from several give wrong answers."""

    @wraps(function)
    def handed_over(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if current_thread().name.startswith(_THREAD):
            return function(*args, **kwargs)
        return _owner.submit(function, *args, **kwargs).result()

    return handed_over
