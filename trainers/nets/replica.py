"""A copy of a network in a second process, for data-parallel work on a second core.

MindSpore's own threads gain a third from that core; two processes gain all of it. Weights and gradients
pass through shared memory, and batches through a pipe.
"""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from typing import TYPE_CHECKING, Any

import numpy as np

from trainers.data.cache import Arrays
from trainers.errors import UserError
from trainers.nets import runtime
from trainers.processes import Channel, release_memory, usable_cores

if TYPE_CHECKING:
    from trainers.nets.network import Network

POSSIBLE = hasattr(os, "memfd_create")  # on Linux
WORTHWHILE = 1_000_000  # tokens of a BiLSTM's; fewer are done before a second process has paid for its start
Shapes = dict[str, tuple[int, ...]]
Child = tuple[Channel, Popen]

_standing_by: list[Child] = []


class Replica:
    def __init__(self, network: "Network") -> None:
        self.network = network
        self._shapes = {name: weight.shape for name, weight in network.parameters_and_names()}
        self._memory = os.memfd_create("replica")
        self._weights, self.gradients = _shared_arrays(self._memory, self._shapes)
        self._is_borrowed = bool(_standing_by)
        self._channel, self._process = _standing_by.pop() if _standing_by else Channel.to_child(__name__)
        self._channel.send(
            (f"/proc/{os.getpid()}/fd/{self._memory}", self._shapes, network.options, network.sizes)
        )
        self._behind = True

    @runtime.on_network_thread
    def catch_up(self) -> None:
        """Hand over the network's present weights."""
        for name, weight in self.network.parameters_and_names():
            self._weights[name][...] = weight.asnumpy()
        self._behind = True

    def ask(self, request: Callable[..., Any], *arguments: Any) -> None:
        """Set `request(network, shared gradients, *arguments)` going there. `reply` waits for it."""
        self._channel.send((self._behind, request, arguments))
        self._behind = False

    def reply(self) -> Any:
        for reply in self._channel:
            return reply
        raise UserError("A helper process was killed, ran out of memory or crashed.")

    def close(self, in_good_order: bool) -> None:
        if in_good_order and self._is_borrowed:
            self._channel.send((False, None, ()))
            self.reply()
            _standing_by.append((self._channel, self._process))
        else:
            _end(self._process)
        os.close(self._memory)


@contextmanager
def replica_for(network: "Network", tokens: int) -> Iterator[Replica | None]:
    """A replica, if there is a core for it and `tokens` make it worth starting."""
    worthwhile = WORTHWHILE / 20 if _standing_by else WORTHWHILE
    if not (network.shares_work and tokens * network.token_cost >= worthwhile and _has_a_core()):
        yield None
        return
    replica, in_good_order = Replica(network), False
    try:
        replica.catch_up()
        yield replica
        in_good_order = True
    finally:
        replica.close(in_good_order)


@contextmanager
def standing_by() -> Iterator[None]:
    """Start a process now and keep it for each replica in turn, so that even short work can be shared."""
    if _has_a_core():
        _standing_by.append(Channel.to_child(__name__))
    try:
        yield
    finally:
        while _standing_by:
            _end(_standing_by.pop()[1])


def _has_a_core() -> bool:
    return POSSIBLE and usable_cores() > 1


def _end(process: Popen) -> None:
    process.kill()
    process.communicate()


def _shared_arrays(memory: int, shapes: Shapes) -> list[Arrays]:
    """Two sets of arrays in the file `memory`: weights, then gradients."""
    ends = np.cumsum([*map(np.prod, shapes.values()), 1])  # a map cannot be empty
    os.ftruncate(memory, 2 * 4 * ends[-1])
    return [
        {name: part.reshape(shapes[name]) for name, part in zip(shapes, np.split(half, ends), strict=False)}
        for half in np.frombuffer(mmap.mmap(memory, 0), np.float32).reshape(2, -1)
    ]


@runtime.on_network_thread
def _serve() -> None:
    channel = Channel.to_parent()
    runtime.start()
    for path, shapes, options, sizes in channel:
        with Path(path).open("r+b") as memory:
            weights, gradients = _shared_arrays(memory.fileno(), shapes)
        network = options.build(sizes, np.random.default_rng(0))
        for served, (behind, request, arguments) in enumerate(channel, 1):
            if request is None:  # the next replica may follow
                channel.send(None)
                break
            if behind:
                network.load(weights)
            channel.send(request(network, gradients, *arguments))
            if served % 50 == 0:
                release_memory()


if __name__ == "__main__":
    _serve()
    os._exit(0)
