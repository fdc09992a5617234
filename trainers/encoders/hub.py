"""Downloads from the Hugging Face Hub, into its own cache. `huggingface_hub` is imported only when needed."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from trainers.data.progress import Progress
from trainers.errors import UserError
from trainers.nets.bert_checkpoint import checked_config


class Unreachable(UserError):
    """The Hub did not answer, or not to the end."""


def cached(name: str, revision: str) -> list[Path]:
    """The folder of a revision, if some of it has been downloaded."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # not a name
        if isinstance(path := try_to_load_from_cache(name, "config.json", revision=revision), str):
            return [Path(path).parent]
    return []


def download(
    name: str, revision: str | None, needed: Sequence[str], optional: Sequence[str], progress: Progress
) -> Path:
    """The folder, which is called by its revision. Without one, the latest, or else the cached one."""
    import huggingface_hub as library
    from huggingface_hub import errors
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *unused: Any, total: int | None = None, initial: int = 0, **others: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(activity, self.n, self.total or 0)

    def fetch(file: str) -> Path:
        return Path(library.hf_hub_download(name, file, revision=revision, tqdm_class=Bar))

    file = "model.safetensors"
    try:
        weights = library.get_hf_file_metadata(library.hf_hub_url(name, file, revision=revision), timeout=10)
        progress(activity := f"Downloading the encoder {name} ({(weights.size or 0) / 1e6:,.0f} MB)", 0, 0)
        folder = fetch("config.json").parent
        revision = folder.name
        checked_config(json.loads((folder / "config.json").read_bytes()))  # before the weights are fetched
        for file in optional:
            with suppress(errors.RemoteEntryNotFoundError):
                fetch(file)
        for file in needed:
            fetch(file)
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UserError(
            f"There is no folder called {name}, and no open model of that name on the Hub."
        ) from None
    except errors.RemoteEntryNotFoundError:
        raise UserError(f"The Hub's {name} has no {file}, which an encoder needs.") from None
    except (
        errors.HTTPError,
        errors.OfflineModeIsEnabled,
        errors.LocalEntryNotFoundError,
        ImportError,
    ) as error:
        if not revision and (folders := cached(name, "main")):
            return folders[0]
        raise Unreachable(
            f"The encoder {name} could not be downloaded. Connect to the internet, name a mirror in "
            f"HF_ENDPOINT, or put its files in a folder called {Path(name).name} in TEXTLAB_DATA."
        ) from error
    return folder
