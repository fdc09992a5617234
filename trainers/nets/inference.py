"""A network's logits for many texts, in a few fixed batch sizes."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from trainers.data.features.batches import Encoded, length_buckets
from trainers.data.progress import Progress, silent
from trainers.nets.replica import Replica
from trainers.nets.runtime import on_network_thread

if TYPE_CHECKING:
    from trainers.nets.network import Network


def logits_of(
    network: "Network",
    encoded: Encoded,
    task: int,
    progress: Progress = silent,
    replica: Replica | None = None,
) -> np.ndarray:
    """[texts, classes], in the order of the texts. A replica takes the next batch whenever it is free."""
    batches = length_buckets(encoded.lengths, 256, network.batch_tokens)
    waiting = iter(range(len(batches)))
    results: dict[int, np.ndarray] = {}

    def inputs(number: int) -> tuple[np.ndarray, ...]:
        # MindSpore keeps memory for each shape, so a short batch is filled up to a power of two.
        return encoded.padded(np.resize(batches[number], 1 << (len(batches[number]) - 1).bit_length()))

    def work_here() -> None:
        for number in waiting:
            progress("Scoring", number, len(batches))
            results[number] = _answer(network, inputs(number), task)

    def work_there(replica: Replica) -> None:
        replica.ask(_ready)
        replica.reply()
        for number in waiting:
            replica.ask(_answer_there, inputs(number), task)
            results[number] = replica.reply()

    if replica:
        with ThreadPoolExecutor(1) as courier:
            helped = courier.submit(work_there, replica)
            try:
                work_here()
            finally:
                list(waiting)  # if we were stopped, so is the replica
            helped.result()
    else:
        work_here()
    logits = np.concatenate([results[number][: len(rows)] for number, rows in enumerate(batches)])
    return logits[np.argsort(np.concatenate(batches))]


@on_network_thread
def _answer(network: "Network", inputs: tuple[np.ndarray, ...], task: int) -> np.ndarray:
    return network.answer(inputs, task)


def _ready(*unused: object) -> None:
    """A replica answers this once it has started."""


def _answer_there(
    network: "Network", gradients: object, inputs: tuple[np.ndarray, ...], task: int
) -> np.ndarray:
    return network.answer(inputs, task)
