"""A copy of a network in a second process, for data-parallel work on a second core.

MindSpore's own threads gain a third from that core; two processes gain all of it. Weights and gradients
pass through shared memory, and batches through a pipe.
"""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from trainers.data.cache import Arrays
from trainers.errors import UserError
from trainers.nets import runtime
from trainers.processes import Channel, release_memory, usable_cores

if TYPE_CHECKING:
    from trainers.nets.network import Network

POSSIBLE = hasattr(os, "memfd_create")  # on Linux
WORTHWHILE = 1_000_000  # tokens; fewer are done before a second process has paid for its start
Shapes = dict[str, tuple[int, ...]]


class Replica:
    def __init__(self, network: "Network") -> None:
        self.network = network
        self._shapes = {name: weight.shape for name, weight in network.parameters_and_names()}
        self._memory = os.memfd_create("replica")
        self._weights, self.gradients = _shared_arrays(self._memory, self._shapes)
        self._channel, self._process = Channel.to_child(__name__, self._memory)
        self._channel.send((self._memory, self._shapes, network.options, network.sizes))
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

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        os.close(self._memory)


@contextmanager
def replica_for(network: "Network", tokens: int) -> Iterator[Replica | None]:
    """A replica, if there is a core for it and `tokens` make it worth starting."""
    wanted = network.shares_work and tokens >= WORTHWHILE and POSSIBLE and usable_cores() > 1
    replica = Replica(network) if wanted else None
    try:
        if replica:
            replica.catch_up()
        yield replica
    finally:
        if replica:
            replica.close()


def _shared_arrays(memory: int, shapes: Shapes) -> list[Arrays]:
    """Two sets of arrays in the file `memory`: weights, then gradients."""
    ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
    os.ftruncate(memory, 2 * 4 * ends[-1])
    return [
        {name: part.reshape(shapes[name]) for name, part in zip(shapes, np.split(half, ends), strict=False)}
        for half in np.frombuffer(mmap.mmap(memory, 0), np.float32).reshape(2, -1)
    ]


@runtime.on_network_thread
def _serve() -> None:
    channel = Channel.to_parent()
    for memory, shapes, options, sizes in channel:
        weights, gradients = _shared_arrays(memory, shapes)
        network = options.build(sizes, np.random.default_rng(0))
        for served, (behind, request, arguments) in enumerate(channel, 1):
            if behind:
                network.load(weights)
            channel.send(request(network, gradients, *arguments))
            if served % 50 == 0:
                release_memory()


if __name__ == "__main__":
    _serve()
    os._exit(0)
