"""A frozen encoder, of which a process holds one copy however many models use it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from trainers.data.features.batches import length_buckets
from trainers.data.features.ragged import offsets_of, runs
from trainers.data.features.subwords import Windows, joined
from trainers.data.progress import Progress, silent
from trainers.encoders.store import Reference, locate
from trainers.errors import UserError
from trainers.nets.bert_checkpoint import Checkpoint
from trainers.nets.inference import in_batches
from trainers.nets.options import BertOptions, Sizes
from trainers.nets.replica import replica_for
from trainers.nets.runtime import on_network_thread

_open: WeakValueDictionary[tuple[str, str], "Encoder"] = WeakValueDictionary()


class Reading(NamedTuple):
    """What an encoder made of one text. The dictionaries go by layer."""

    lengths: np.ndarray  # of its windows
    pooled: dict[int, np.ndarray]  # [D]
    states: dict[int, np.ndarray]  # [tokens, D]


def open_encoder(reference: Reference, progress: Progress = silent) -> "Encoder":
    key = reference.digest, reference.pooling
    return _open.get(key) or _open.setdefault(key, Encoder(reference, progress))


class Encoder:
    def __init__(self, reference: Reference, progress: Progress) -> None:
        self.folder, self.pooling = locate(reference, progress), reference.pooling
        self.checkpoint = Checkpoint.in_folder(self.folder)
        self.width, self.depth = self.checkpoint.config.size, self.checkpoint.config.layers
        # The last layer knows topics and opinions best, and the middle ones form and style.
        middle = {max(self.depth // 2, 1), max(3 * self.depth // 4, 1)}
        self.layers = {"last": [self.depth], "middle": sorted(middle)}
        self.untuned = 3 * self.depth // 4  # layers that stay frozen in fine-tuning

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        except Exception as error:  # the library raises no narrower kind
            raise UserError("The encoder's tokenizer.json cannot be read.") from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    @on_network_thread
    def network(self) -> Any:
        return BertOptions(folder=self.folder).build(Sizes(0, ()), np.random.default_rng(0))

    @property
    def pooled_layers(self) -> list[int]:
        return sorted({layer for layers in self.layers.values() for layer in layers})

    def read(
        self, texts: Sequence[Windows], kept: Sequence[int], progress: Progress = silent
    ) -> list[Reading]:
        """Each text's pooled vectors, and its tokens' states after the `kept` layers."""
        network, windows = self.network, joined(texts)
        batches = length_buckets(windows.lengths, 256, network.batch_tokens)

        def inputs(rows: np.ndarray) -> tuple:
            return *windows.padded(rows), self.pooling, self.pooled_layers, kept

        with replica_for(network, len(windows.ids)) as replica:
            results = in_batches(network, _through_layers, batches, inputs, progress, replica)
        pooled = np.empty((len(windows), len(self.pooled_layers), self.width), np.float32)
        states = {layer: np.empty((len(windows.ids), self.width), np.float32) for layer in kept}
        for rows in reversed(batches):
            pooled[rows], by_layer = results.pop()
            for layer, values in by_layer.items():
                states[layer][runs(windows.offsets[rows], windows.lengths[rows])] = values
        readings, firsts = [], offsets_of(np.array([len(text.lengths) for text in texts]))
        for text, first, end in zip(texts, firsts, firsts[1:], strict=False):
            mean = np.tensordot((text.lengths / text.lengths.sum()).astype(np.float32), pooled[first:end], 1)
            own = {
                layer: values[windows.offsets[first] : windows.offsets[end]]
                for layer, values in states.items()
            }
            readings.append(Reading(text.lengths, dict(zip(self.pooled_layers, mean, strict=True)), own))
        return readings


def _through_layers(
    network: Any, ids: np.ndarray, lengths: np.ndarray, pooling: Any, pooled: list[int], kept: list[int]
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    from trainers.nets.fast.packing import Packing  # needs MindSpore

    packing, vectors, states = Packing(lengths), [], {}
    for layer, rows in enumerate(network.layers(ids, packing, pooled[-1])):
        if layer in pooled:
            vectors.append(packing.pool(rows, pooling).asnumpy().copy())
        if layer in kept:
            states[layer] = packing.states(rows)
    return np.stack(vectors, 1), states
