"""A published model of the BERT family: its settings, checked, and its weights under one set of names.

Only JSON and arrays are read, so nothing in a model's folder can run. MindSpore is not needed.
"""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open

from trainers.data.cache import Arrays
from trainers.errors import UserError

FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")
_ACTIVATIONS = ("gelu", "gelu_new", "gelu_fast", "gelu_pytorch_tanh", "relu")
_NUMBERS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # NumPy has no bfloat16
# Our name for each part of a layer, then BERT's and DistilBERT's.
_PARTS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "attention_output": ("attention.output.dense", "attention.out_lin"),
    "attention_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "widen": ("intermediate.dense", "ffn.lin1"),
    "narrow": ("output.dense", "ffn.lin2"),
    "output_norm": ("output.LayerNorm", "output_layer_norm"),
}
_PREFIX = re.compile(r"^((bert|distilbert|roberta|model)\.)?((encoder|transformer)\.)?")


def _either(*names: str) -> Any:
    return Field(validation_alias=AliasChoices(*names), gt=0)


class Config(BaseModel):
    """What matters of `config.json`."""

    model_type: str
    size: Annotated[int, _either("hidden_size", "dim")]
    inner_size: Annotated[int, _either("intermediate_size", "hidden_dim")]
    heads: Annotated[int, _either("num_attention_heads", "n_heads")]
    layers: Annotated[int, _either("num_hidden_layers", "n_layers")]
    activation: str = Field("gelu", validation_alias=AliasChoices("hidden_act", "activation"))
    layer_norm_eps: float = Field(1e-12, gt=0, lt=1)
    position_embedding_type: str = "absolute"
    pad_token_id: int | None = Field(1, ge=0)

    @property
    def first_position(self) -> int:
        """RoBERTa counts positions from after its padding id."""
        return (self.pad_token_id or 0) + 1 if "roberta" in self.model_type else 0


def checked_config(settings: Any) -> Config:
    family = settings.get("model_type") if isinstance(settings, dict) else None
    if family not in FAMILIES:
        raise UserError(f"The encoder's architecture is {family}. TextLab runs {', '.join(FAMILIES)}.")
    if settings.get("auto_map"):
        raise UserError("The encoder needs code of its own (auto_map in config.json), and TextLab runs none.")
    if settings.get("is_decoder"):
        raise UserError("The model is a decoder (is_decoder in config.json), and TextLab runs encoders.")
    try:
        config = Config.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"The encoder's config.json has a bad {first['loc'][0]}: {first['msg']}.") from error
    if config.activation not in _ACTIVATIONS:
        raise UserError(f"The encoder's activation is {config.activation}. TextLab runs gelu and relu.")
    if (positions := config.position_embedding_type) != "absolute":
        raise UserError(f"The encoder's position embedding is {positions}. TextLab runs absolute ones.")
    if config.size % config.heads:
        raise UserError(f"The encoder's {config.size} numbers do not divide among {config.heads} heads.")
    return config


class Checkpoint:
    """Opening checks every name and shape, and reads no weights."""

    @classmethod
    def in_folder(cls, folder: Path) -> "Checkpoint":
        try:
            settings = json.loads((folder / "config.json").read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise UserError(f"{folder} has no readable config.json, so it is not an encoder.") from error
        return cls(settings, folder / "model.safetensors")

    def __init__(self, settings: Any, file: Path) -> None:
        self.config, self.file = checked_config(settings), file
        try:
            # The library checks the header against the file. It can neither map nor read bfloat16 for NumPy.
            with safe_open(file, "np"), file.open("rb") as stream:
                header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
                self._start = stream.tell()
        except (OSError, SafetensorError) as error:
            raise UserError(f"The encoder's weights, {file}, are missing or damaged.") from error
        self._entries = {_usual(name): entry for name, entry in header.items()}

        size, inner = self.config.size, self.config.inner_size
        self._words = self._mapped("embeddings.word_embeddings.weight", (None, size))
        self._positions = self._mapped("embeddings.position_embeddings.weight", (None, size))
        self.vocabulary_size = len(self._words)
        self.max_tokens = len(self._positions) - self.config.first_position  # special tokens included
        self._shapes = {part: (size,) if part.endswith("norm") else (size, size) for part in _PARTS}
        self._shapes |= {"widen": (inner, size), "narrow": (size, inner)}
        for number in range(self.config.layers):
            for part, shape in self._shapes.items():
                self._entry(f"{self._name(number, part)}.weight", shape)
                self._entry(f"{self._name(number, part)}.bias", shape[:1])

    def words(self, ids: np.ndarray | slice) -> np.ndarray:
        """These rows of the embedding table. The others stay on the disk."""
        try:
            return _floats(self._words[ids])
        except IndexError as error:
            raise UserError(f"The encoder's tokenizer does not fit its {len(self._words)} words.") from error

    def positions(self) -> np.ndarray:
        """[max_tokens, D], with the vector of the first segment added: a text is one segment."""
        rows = _floats(self._positions[self.config.first_position :])
        if self.config.model_type == "distilbert":
            return rows
        return rows + _floats(
            self._mapped("embeddings.token_type_embeddings.weight", (None, rows.shape[1]))[0]
        )

    def part(self, name: str, *shape: int) -> Arrays:
        """The weight and bias of a norm [D] or a linear layer [outputs, inputs], as [inputs, outputs]."""
        weight, bias = self._mapped(f"{name}.weight", shape), self._mapped(f"{name}.bias", shape[:1])
        return {"weight": _floats(weight.T), "bias": _floats(bias)}

    def layer(self, number: int) -> dict[str, Arrays]:
        """Layer `number`'s parts, counting from 0. Query, key and value stand side by side, as one."""
        parts = {part: self.part(self._name(number, part), *shape) for part, shape in self._shapes.items()}
        three = [parts.pop(part) for part in ("query", "key", "value")]
        return {
            "query_key_value": {kind: np.hstack([part[kind] for part in three]) for kind in three[0]}
        } | parts

    def _name(self, number: int, part: str) -> str:
        return f"layer.{number}.{_PARTS[part][1 if self.config.model_type == 'distilbert' else 0]}"

    def _entry(self, name: str, shape: tuple[int | None, ...]) -> dict[str, Any]:
        if not (entry := self._entries.get(name)):
            raise UserError(f"The encoder's weights, {self.file}, lack {name}.")
        found = tuple(entry["shape"])
        if found[1:] != shape[1:] or not found or not found[0] or shape[0] not in (None, found[0]):
            raise UserError(
                f"The encoder's {name} has the shape {found}, which does not fit its config.json."
            )
        if entry["dtype"] not in _NUMBERS:
            raise UserError(f"The encoder's {name} is {entry['dtype']}. TextLab reads {', '.join(_NUMBERS)}.")
        return entry

    def _mapped(self, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
        """Each weight has its own map, so the pages of one that has been copied are let go."""
        entry = self._entry(name, shape)
        offset = self._start + entry["data_offsets"][0]
        return np.memmap(self.file, _NUMBERS[entry["dtype"]], "r", offset, tuple(entry["shape"]))


def _usual(name: str) -> str:
    return _PREFIX.sub("", name).replace(".gamma", ".weight").replace(".beta", ".bias")


def _floats(stored: np.ndarray) -> np.ndarray:
    """A copy in single precision, of which a bfloat16 is the upper half."""
    if stored.dtype == np.uint16:
        return (np.array(stored, np.uint32, order="C") << 16).view(np.float32)
    return np.array(stored, np.float32, order="C")
