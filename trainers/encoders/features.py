"""A member's inputs from a frozen encoder: each text's vector, or its tokens' states for the top layers."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from trainers.data.cache import Arrays, cached
from trainers.data.features.batches import Encoded
from trainers.data.features.interface import Excerpts, Texts
from trainers.data.features.ragged import offsets_of, pieces
from trainers.data.features.subwords import Subwords, Windows, window_shares
from trainers.data.progress import Progress, part_of
from trainers.encoders.centres import unit
from trainers.encoders.frozen import Encoder, Reading
from trainers.encoders.store import BUNDLED, Reference
from trainers.errors import UserError

_KEPT_STATES = 100_000_000  # numbers that are held in case the top layers are tuned
_MOST_STATES = 300_000_000  # that fine-tuning may hold
_PIECE_TOKENS = 200_000
_EXACT_TOKENS = 300  # in all the excerpts of a text, up to which each is read by itself


@dataclass(frozen=True)
class Vectors(Encoded):
    """Each text is one step, and `ids` only count them."""

    vectors: np.ndarray  # [texts, width]

    def padded(self, rows: np.ndarray, crop: int = 0) -> tuple[np.ndarray, ...]:
        return (self.vectors[rows],)


@dataclass(frozen=True)
class States(Encoded):
    """`ids` only count the tokens."""

    states: list[np.ndarray]  # for each text, [tokens, D]
    windows: list[np.ndarray]  # and the lengths of its windows

    def padded(self, rows: np.ndarray, crop: int = 0) -> tuple[np.ndarray, ...]:
        """States [tokens, D], the windows' lengths, and each window's share in each text."""
        windows = [self.windows[row] for row in rows]
        return (
            np.concatenate([self.states[row] for row in rows]),
            np.concatenate(windows),
            window_shares(windows),
        )


class EncoderFeatures(Subwords):
    """The pooled vectors of some layers, side by side."""

    cost = 300
    most_tokens = 100_000

    def __init__(self, encoder: Encoder, reference: Reference, layers: list[int], max_subwords: int) -> None:
        habits = reference.prompt, reference.window, max_subwords, reference.lower_case, reference.latin_only
        super().__init__(encoder.tokenizer, f"{reference.digest[:6]}_{max_subwords}", *habits)
        self.encoder, self.reference, self.layers = encoder, reference, layers
        self.centres: np.ndarray | None = None  # of the training texts' vectors, in half precision

    @property
    def size(self) -> int:
        return self.encoder.width * len(self.layers)

    def encode(self, texts: Texts) -> Encoded:
        return Vectors(np.arange(len(texts)), np.arange(len(texts) + 1), self.vectors(self.readings(texts)))

    def vectors(self, readings: list[Reading]) -> np.ndarray:
        rows = [[reading.pooled[layer] for layer in self.layers] for reading in readings]
        return np.array(rows, np.float32).reshape(len(readings), self.size)

    def familiarity(self, texts: Texts, encoded: Encoded) -> np.ndarray | None:
        """The cosine between a text's vector and the nearest centre."""
        if self.centres is None:
            return None
        return (unit(self.vectors(self.readings(texts))) @ self.centres.T.astype(np.float32)).max(1)

    def arrays(self) -> Arrays:
        return {} if self.centres is None else {"centres": self.centres}

    def remembered(self, texts: Texts) -> dict[str, Reading]:
        """What any member has read with this encoder, by text."""
        return texts.memo.setdefault(self.key, {})

    def readings(self, texts: Texts, with_states: bool = False) -> list[Reading]:
        """Each text is read once."""
        known, encoder, keys = self.remembered(texts), self.encoder, texts.clipped
        new = [
            text
            for text in dict.fromkeys(keys)
            if text not in known or (with_states and not known[text].states)
        ]
        if new and texts.excerpts and len(texts.tokens.tokens) > _EXACT_TOKENS and encoder.pooling == "mean":
            known |= zip(keys, self._from_one_pass(texts.excerpts), strict=True)
        elif new:
            windows = list(map(self.windows, new))
            held = sum(values.size for reading in known.values() for values in reading.states.values())
            held += encoder.width * sum(len(text.ids) for text in windows)
            if with_states and held > _MOST_STATES:
                raise UserError("These texts are too many to fine-tune an encoder on. Set tune_epochs=0.")
            kept = [encoder.untuned] if with_states or held <= _KEPT_STATES else []
            progress = part_of(texts.progress, f"Reading the texts with {self.reference.name}", 0, 1, 1)
            if texts.is_public:
                read = self._in_cached_pieces(windows, kept, with_states, progress)
            else:
                read = encoder.read(windows, kept, progress)
            known |= zip(new, read, strict=True)
        return [known[text] for text in keys]

    def _in_cached_pieces(
        self, texts: list[Windows], kept: list[int], with_states: bool, progress: Progress
    ) -> list[Reading]:
        """A public data set can take an hour to read, which a stopped run should not lose."""
        readings = []
        for rows in pieces(offsets_of(np.array([len(text.ids) for text in texts])), _PIECE_TOKENS):
            part = part_of(progress, "", rows.start, rows.stop - rows.start, len(texts))
            readings += self._cached_piece(texts[rows], kept, with_states, part)
        return readings

    def _cached_piece(
        self, texts: list[Windows], kept: list[int], with_states: bool, progress: Progress
    ) -> list[Reading]:
        """The cache holds no states: they are too large."""
        encoder = self.encoder
        found = encoder.read(texts, kept, progress) if with_states else []

        def pooled() -> Arrays:
            found[:] = found or encoder.read(texts, kept, progress)
            return {"pooled": np.array([list(reading.pooled.values()) for reading in found])}

        made_from = [self.reference.digest, encoder.pooling, *(text.ids for text in texts)]
        vectors = cached("pooled", made_from, pooled)["pooled"]
        return found or [
            Reading(text.lengths, dict(zip(encoder.pooled_layers, by_layer, strict=True)), {})
            for text, by_layer in zip(texts, vectors, strict=True)
        ]

    def _from_one_pass(self, excerpts: Excerpts) -> list[Reading]:
        """A mean splits exactly into its tokens, so a long text is read once, and not for each excerpt."""
        encoder, windows = self.encoder, self.windows(excerpts.text[: excerpts.cuts[-1][1]])
        (whole,) = encoder.read([windows], sorted({*encoder.pooled_layers, encoder.untuned}))
        starts, ends = windows.spans.T
        is_special = (starts < 0) & (np.arange(len(starts)) < windows.lengths[0])
        readings = []
        for opening, close, start, end in excerpts.cuts:
            kept = np.flatnonzero(
                is_special | ((ends > opening) & (ends <= close) & ~((ends > start) & (ends <= end)))
            )
            pooled = {layer: whole.states[layer][kept].mean(0) for layer in encoder.pooled_layers}
            states = {encoder.untuned: whole.states[encoder.untuned][kept]}
            readings.append(Reading(np.array([len(kept)], np.int32), pooled, states))
        return readings

    def bundled(self) -> dict[str, Path]:
        """Only an encoder from a folder cannot be fetched elsewhere."""
        return (
            {}
            if self.reference.revision
            else {name: self.encoder.folder / file for name, file in BUNDLED.items()}
        )

    def script_files(self) -> dict[str, bytes]:
        settings = {field.name: getattr(self, field.name) for field in fields(Subwords)[1:]}
        return {
            "subwords_{member}.json": json.dumps(settings).encode(),
            f"tokenizer_{self.key}.json": self.tokenizer.to_str().encode(),
        }

    def graph_arguments(self, declare: Callable[..., Any], lengths: Any) -> tuple:
        from trainers.nets.fast.steps import side_by_side  # needs MindSpore

        layers, packing, shares = self._symbols(declare, self.layers[-1])
        pooled = side_by_side([packing.pool(layers[layer], self.encoder.pooling) for layer in self.layers])
        return (shares.apply("MatMul", pooled),)

    def _symbols(self, declare: Callable[..., Any], depth: int) -> tuple[list, Any, Any]:
        from trainers.nets.fast.packing import Packing

        ids = declare(f"subwords_{self.key}", np.int32, f"windows_{self.key}", f"window_{self.key}")
        packing = Packing(declare(f"window_lengths_{self.key}", np.int32, f"windows_{self.key}"))
        shares = declare(f"window_shares_{self.key}", np.float32, "batch", f"windows_{self.key}")
        return list(self.encoder.network.layers(ids, packing, depth)), packing, shares


class StateFeatures(EncoderFeatures):
    """The tokens' states below the layers that are tuned."""

    def encode(self, texts: Texts) -> Encoded:
        readings = self.readings(texts, with_states=True)
        states = [reading.states[self.encoder.untuned] for reading in readings]
        offsets = offsets_of(np.array(list(map(len, states)), int))
        return States(
            np.empty(offsets[-1], np.int8), offsets, states, [reading.lengths for reading in readings]
        )

    def graph_arguments(self, declare: Callable[..., Any], lengths: Any) -> tuple:
        layers, packing, shares = self._symbols(declare, self.encoder.untuned)
        return layers[-1], packing.lengths, shares
