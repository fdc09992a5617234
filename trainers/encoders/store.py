"""Where an encoder's files are: in the Hugging Face cache, or in TextLab's own copy of a user's folder."""

import hashlib
import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, ValidationError

from trainers.data.cache import cached, fingerprint
from trainers.data.progress import Progress, silent
from trainers.encoders import hub
from trainers.errors import UserError
from trainers.nets.bert_checkpoint import Checkpoint
from trainers.settings import Settings
from trainers.storage import home, replacing

FILES = ("config.json", "tokenizer.json", "model.safetensors")
BUNDLED = {f"encoder-{name}": name for name in FILES}  # their names in a model's folder
ENGLISH = "intfloat/e5-small-v2"
PARAPHRASE = "sentence-transformers/all-MiniLM-L6-v2"  # weak on opinions, strong on fine-grained topics
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_HABITS = ("sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json")


class Reference(Settings):
    """All that a model stores of its encoder."""

    name: str = Field(max_length=200)  # on the Hub; of a folder, only its last part
    revision: str = Field("", pattern="^([0-9a-f]{40})?$")  # empty for a folder
    digest: str = Field(pattern="^[0-9a-f]{32}$")  # of FILES
    pooling: Literal["mean", "cls", "max"] = "mean"
    prompt: str = Field("", max_length=1000)
    window: int = Field(512, ge=4)
    lower_case: bool = False
    latin_only: bool = False


class Known(NamedTuple):
    reference: Reference
    megabytes: int
    licence: str
    use: str


def _known(
    name: str, revision: str, digest: str, megabytes: int, licence: str, use: str, **habits: Any
) -> Known:
    return Known(Reference(name=name, revision=revision, digest=digest, **habits), megabytes, licence, use)


KNOWN = {
    known.reference.name: known
    for known in (
        _known(
            ENGLISH,
            "ffb93f3bd4047442299a41ebb6fa998a38507c52",
            "a2cc212f0beb8afd8e6b3f5288359727",
            134,
            "MIT",
            "for English",
            prompt="query: ",
            latin_only=True,
        ),
        _known(
            PARAPHRASE,
            "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
            "0147dd92681809c0954171a67837492b",
            91,
            "Apache 2.0",
            "for many classes in English",
            window=256,
            latin_only=True,
        ),
        _known(
            MULTILINGUAL,
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            "6a7b35dcfb881901089d2343e1533156",
            480,
            "Apache 2.0",
            "for other languages",
            window=128,
        ),
    )
}


def resolve(name: str, progress: Progress = silent) -> Reference:
    """The encoder that a user names, by Hub name or folder. Afterwards it is on this machine."""
    if name in KNOWN:
        locate(reference := KNOWN[name].reference, progress)
        return reference
    for folder in filter(Path.is_dir, [Path(name).expanduser(), *_by_hand(name)]):
        reference = _described(folder, folder.resolve().name, "")
        if not (
            reference.revision and find(reference)
        ):  # models must not depend on a folder that may be moved or changed
            _keep({file: folder / file for file in FILES}, reference.digest)
        return reference
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise UserError(f"There is no folder at {name}, and it is not a name on the Hugging Face Hub.")
    folder = hub.download(name, None, FILES, _HABITS, progress)
    return _described(folder, name, folder.name)


def find(reference: Reference) -> Path | None:
    """Its folder, if it is on this machine and whole."""
    places = [home() / "encoders" / reference.digest, *_by_hand(reference.name)]
    if reference.revision:
        places += hub.cached(reference.name, reference.revision)
    return next(
        (place for place in places if _digest([place / file for file in FILES]) == reference.digest), None
    )


def locate(reference: Reference, progress: Progress = silent) -> Path:
    """Its folder, fetched again if need be."""
    if found := find(reference):
        return found
    if not reference.revision:
        raise UserError(
            f"This model needs the encoder {reference.name} (digest {reference.digest[:12]}), which came "
            "from a folder and is not here. Put that folder in TEXTLAB_DATA, or import the model's zip."
        )
    folder = hub.download(reference.name, reference.revision, FILES, (), progress)
    if not find(reference):
        raise UserError(f"The encoder {reference.name} does not match its digest. Delete {folder.parents[1]}")
    return folder


def adopt(model_folder: Path) -> None:
    """Keep the encoder that came with a model, if one did."""
    files = {name: model_folder / bundled for bundled, name in BUNDLED.items()}
    if digest := _digest(list(files.values())):
        _keep(files, digest)


def _by_hand(name: str) -> list[Path]:
    folder = os.environ.get("TEXTLAB_DATA")
    return [Path(folder).expanduser() / Path(name).name] if folder else []


def _keep(files: dict[str, Path], digest: str) -> None:
    folder = home() / "encoders" / digest
    if _digest([folder / name for name in FILES]) == digest:
        return
    for name, path in files.items():
        with replacing(folder / name) as copy:
            shutil.copyfile(path, copy)


def _digest(files: list[Path]) -> str | None:
    def read() -> dict[str, np.ndarray]:
        whole = hashlib.sha256()
        for path in files:
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return {"digest": np.frombuffer(whole.digest()[:16], np.uint8)}

    if not all(path.is_file() for path in files):
        return None
    return cached("digest", map(fingerprint, files), read)["digest"].tobytes().hex()


def _described(folder: Path, name: str, revision: str) -> Reference:
    """With the pooling, prompt and length that sentence-transformers would use."""
    checkpoint = Checkpoint.in_folder(folder)
    if not (digest := _digest([folder / file for file in FILES])):
        raise UserError(f"The encoder {name} has no tokenizer.json.")
    for known in KNOWN.values():
        if known.reference.digest == digest:
            return known.reference
    try:
        limits, prompts, pooling = (_settings_in(folder / file) for file in _HABITS)
        prompt = prompts.get("prompts", {}).get(prompts.get("default_prompt_name") or "classification") or ""
        modes = [
            key.removeprefix("pooling_mode_") for key in pooling if "pooling_mode_" in key and pooling[key]
        ]
        mode = pooling.get("pooling_mode") or "+".join(modes) or "mean"
        if prompt and not pooling.get("include_prompt", True):
            mode += " without the prompt"
        return Reference(
            name=name,
            revision=revision,
            digest=digest,
            pooling=re.sub("_tokens?$", "", mode),
            prompt=prompt,
            window=min(limits.get("max_seq_length") or 512, checkpoint.max_tokens),
            lower_case=bool(limits.get("do_lower_case")),
        )
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise UserError(
            f"The encoder's {error['loc'][0]} is {str(error['input'])[:60]}: {error['msg']}."
        ) from None
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(
            f"The sentence-transformers settings of the encoder {name} cannot be read."
        ) from error


def _settings_in(path: Path) -> dict:
    with suppress(FileNotFoundError):
        return json.loads(path.read_bytes())
    return {}
