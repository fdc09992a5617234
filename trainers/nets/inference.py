"""A network's logits for many texts, in a few fixed batch sizes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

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
    """[texts, classes], in the order of the texts."""
    batches = length_buckets(encoded.lengths, 256, network.batch_tokens)

    def inputs(rows: np.ndarray) -> tuple:
        # MindSpore keeps memory for each shape, so a short batch is filled up to a power of two.
        size = 1 << (len(rows) - 1).bit_length() if network.fixed_shapes else len(rows)
        return encoded.padded(np.resize(rows, size)), task

    results = in_batches(network, type(network).answer, batches, inputs, progress, replica)
    logits = np.concatenate([result[: len(rows)] for result, rows in zip(results, batches, strict=True)])
    return logits[np.argsort(np.concatenate(batches))]


def in_batches(
    network: "Network",
    work: Callable[..., Any],
    batches: list[np.ndarray],
    inputs: Callable[[np.ndarray], tuple],
    progress: Progress,
    replica: Replica | None,
) -> list:
    """`work(network, *inputs(rows))` for each batch. A replica takes the next whenever it is free."""
    waiting, results = iter(range(len(batches))), [None] * len(batches)

    def work_there(replica: Replica) -> None:
        replica.ask(_in_replica, id)  # so that no batch waits for it to start
        replica.reply()
        for number in waiting:
            replica.ask(_in_replica, work, *inputs(batches[number]))
            results[number] = replica.reply()

    with ThreadPoolExecutor(1) as courier:
        helped = [courier.submit(work_there, replica)] if replica else []
        try:
            for number in waiting:
                progress("Scoring", number, len(batches))
                results[number] = on_network_thread(work)(network, *inputs(batches[number]))
        finally:
            list(waiting)  # if we were stopped, so is the replica
        for future in helped:
            future.result()
    return results


def _in_replica(network: "Network", gradients: object, work: Callable[..., Any], *arguments: Any) -> Any:
    return work(network, *arguments)
