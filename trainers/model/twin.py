"""A copy of a network in a second process, which takes half of the work to a second core.

MindSpore's own threads gain a third from that core; two processes gain all of it. Weights and gradients
pass through shared memory, and batches through a pipe.
"""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from trainers.data.cache import Arrays
from trainers.errors import UserError
from trainers.nets import runtime
from trainers.nets.options import Options, Sizes
from trainers.processes import Channel

if TYPE_CHECKING:
    from trainers.nets.network import Network
    from trainers.training.options import Training

POSSIBLE = hasattr(os, "memfd_create")  # on Linux
WORTHWHILE = 1_000_000  # tokens; fewer are done before a second process has paid for its start
Shapes = dict[str, tuple[int, ...]]


class Twin:
    def __init__(self, network: "Network") -> None:
        self.network = network
        self._shapes = {name: weight.shape for name, weight in network.parameters_and_names()}
        self._memory = os.memfd_create("twin")
        self._weights, self.gradients = _shared_arrays(self._memory, self._shapes)
        self._channel, self._process = Channel.to_child("trainers.model.twin", pass_fds=[self._memory])
        self._channel.send((self._memory, self._shapes, network.options, network.sizes))
        self._behind = True

    @runtime.on_network_thread
    def catch_up(self) -> None:
        """Hand over the network's present weights."""
        for name, weight in self.network.parameters_and_names():
            self._weights[name][...] = weight.asnumpy()
        self._behind = True

    def ask(self, request: str, *arguments: Any) -> None:
        """Set a method of `_Copy` going. `reply` waits for it."""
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
def twin_for(network: "Network", tokens: int) -> Iterator[Twin | None]:
    """A twin, if there is a core for it and `tokens` make it worth starting."""
    wanted = network.shares_work and tokens >= WORTHWHILE and POSSIBLE and runtime.usable_cores() > 1
    twin = Twin(network) if wanted else None
    try:
        if twin:
            twin.catch_up()
        yield twin
    finally:
        if twin:
            twin.close()


def _shared_arrays(memory: int, shapes: Shapes) -> list[Arrays]:
    """Two sets of arrays in the file `memory`: weights, then gradients."""
    ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
    os.ftruncate(memory, 2 * 4 * ends[-1])
    return [
        {name: part.reshape(shapes[name]) for name, part in zip(shapes, np.split(half, ends), strict=False)}
        for half in np.frombuffer(mmap.mmap(memory, 0), np.float32).reshape(2, -1)
    ]


class _Copy:
    """The second process's side."""

    def __init__(self, memory: int, shapes: Shapes, options: Options, sizes: Sizes) -> None:
        self.weights, self.shared_gradients = _shared_arrays(memory, shapes)
        self.network = options.build(sizes, np.random.default_rng(0))
        from trainers.training.gradients import Gradients  # needs MindSpore, which `build` has started

        self.gradients_for = cache(lambda head, training: Gradients(self.network, head, training))

    def ready(self) -> None:
        pass

    def answer(self, inputs: tuple[np.ndarray, ...], task: int) -> np.ndarray:
        return self.network.answer(inputs, task)

    def learn(self, head: int, training: "Training", *batch: Any) -> float:
        gradients = self.gradients_for(head, training)
        loss, values = gradients.of(*batch)
        for name, gradient in zip(gradients.weights, values, strict=True):
            self.shared_gradients[name][...] = gradient.asnumpy()
        return loss


@runtime.on_network_thread
def _serve() -> None:
    channel = Channel.to_parent()
    for description in channel:
        copy = _Copy(*description)
        for served, (behind, request, arguments) in enumerate(channel, 1):
            if behind:
                copy.network.load(copy.weights)
            channel.send(getattr(copy, request)(*arguments))
            if served % 50 == 0:
                runtime.release_memory()


if __name__ == "__main__":
    _serve()
    os._exit(0)
