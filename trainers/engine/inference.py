"""A network's logits for many texts, in a few fixed batch sizes."""

from typing import TYPE_CHECKING

import numpy as np

from trainers.data.batches import Encoded, length_buckets
from trainers.data.progress import Progress, silent
from trainers.nets.runtime import on_network_thread

if TYPE_CHECKING:
    from trainers.nets.network import Network


def logits_of(
    network: "Network", encoded: Encoded, task: int, progress: Progress = silent, activity: str = ""
) -> np.ndarray:
    """[texts, classes], in the order of the texts."""
    batches = length_buckets(encoded.lengths, 256, network.batch_tokens)
    results = []
    for number, rows in enumerate(batches):
        progress(activity, number, len(batches))
        # MindSpore keeps memory for each shape, so a short batch is filled up to a power of two.
        filled = np.resize(rows, 1 << (len(rows) - 1).bit_length())
        results.append(_answer(network, encoded.padded(filled), task)[: len(rows)])
    return np.concatenate(results)[np.argsort(np.concatenate(batches))]


@on_network_thread
def _answer(network: "Network", inputs: tuple[np.ndarray, ...], task: int) -> np.ndarray:
    return network.answer(inputs, task)
