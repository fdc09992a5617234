"""A model on disk: `model.json`, vocabularies as JSON and weights as safetensors. No pickle.

Data files carry a digest of their contents in their names. So a new model's files can be written beside
the old one's, one rename of `model.json` publishes it, and damage is noticed on loading.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from trainers.data.cache import Arrays
from trainers.data.features.interface import Features
from trainers.data.progress import Progress, silent
from trainers.encoders.store import adopt, locate
from trainers.errors import UserError
from trainers.model.card import FORMAT, Card, MemberCard
from trainers.nets.options import Options, Sizes
from trainers.storage import patiently, write_atomically

CARD = "model.json"
DATA_FILE = re.compile(r"(?:words|weights|table|answers)-([0-9a-f]{12})\.(?:json|safetensors)")


@dataclass(frozen=True)
class StoredMember:
    name: str
    options: Options
    sizes: Sizes
    features: Features
    weights: Arrays

    def halved(self) -> "StoredMember":
        """In half precision, as it is stored."""
        return replace(
            self, weights={name: values.astype(np.float16) for name, values in self.weights.items()}
        )


def save_model(folder: Path, card: Card, members: Sequence[StoredMember]) -> Card:
    cards = []
    for member in members:
        halves = member.halved().weights
        files = {"words": _store(folder, "words-{}.json", json.dumps(member.features.words).encode())}
        # A large table gets a file to itself, which members that have it in common then share.
        for name in [name for name, values in halves.items() if values.nbytes > 1 << 20]:
            files[f"weights of {name}"] = store_arrays(folder, "weights", {name: halves.pop(name)})
        files["weights"] = store_arrays(folder, "weights", halves)
        if table := member.features.arrays():
            files["table"] = store_arrays(folder, "table", table)
        cards.append(MemberCard(name=member.name, network=member.options, sizes=member.sizes, files=files))
    card = card.but(members=cards)
    write_card(folder, card)
    return card


def write_card(folder: Path, card: Card) -> None:
    write_atomically(folder / CARD, card.model_dump_json(exclude_none=True, indent=None).encode())
    for path in folder.iterdir():
        if DATA_FILE.fullmatch(path.name) and path.name not in data_files(card):
            patiently(path.unlink)


def data_files(card: Card) -> set[str]:
    answers = {task.answers_file for task in card.tasks if task.answers_file}
    return answers | {name for member in card.members for name in member.files.values()}


def read_card(folder: Path) -> Card:
    try:
        fields = json.loads(patiently((folder / CARD).read_bytes))
        if fields["format"] > FORMAT:
            raise UserError(f"The model in {folder.name} was made by a newer TextLab. Upgrade to open it.")
        return Card.model_validate(fields)
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(f"There is no model in {folder.name}: it has no {CARD}.") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(folder, f"{CARD} cannot be read") from error


def fetch_encoders(folder: Path, card: Card, progress: Progress = silent) -> None:
    adopt(folder)
    for reference in card.encoders:
        locate(reference, progress)


def load_members(folder: Path, card: Card, progress: Progress = silent) -> list[StoredMember]:
    fetch_encoders(folder, card, progress)
    members = []
    for member in card.members:
        words = json.loads(_fetch(folder, member.files["words"]))
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise damaged(folder, "its vocabulary is not a list of words")
        table = fetch_arrays(folder, member.files["table"]) if "table" in member.files else {}
        features = member.network.load_features(words, table)
        weights: Arrays = {}
        for kind, name in member.files.items():
            if kind.startswith("weights"):
                weights |= fetch_arrays(folder, name)
        members.append(StoredMember(member.name, member.network, member.sizes, features, weights))
    return members


def store_arrays(folder: Path, kind: str, arrays: Arrays) -> str:
    return _store(folder, kind + "-{}.safetensors", save(arrays))


def fetch_arrays(folder: Path, name: str) -> Arrays:
    try:
        return load(_fetch(folder, name))
    except SafetensorError as error:
        raise damaged(folder, f"{name} cannot be read") from error


def damaged(folder: Path, reason: str) -> UserError:
    return UserError(f"The model in {folder.name} is damaged: {reason}. Train it again, or restore a copy.")


def _store(folder: Path, pattern: str, content: bytes) -> str:
    name = pattern.format(_digest(content))
    if not (folder / name).exists():
        write_atomically(folder / name, content)
    return name


def _fetch(folder: Path, name: str) -> bytes:
    match = DATA_FILE.fullmatch(name)
    if not match or not (folder / name).is_file():
        raise damaged(folder, f"{name} is missing")
    content = (folder / name).read_bytes()
    if _digest(content) != match[1]:
        raise damaged(folder, f"{name} does not match its checksum")
    return content


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
