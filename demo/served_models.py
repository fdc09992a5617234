"""The models that everyone may use: those that ship, and those that the owner features."""

import atexit
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from trainers.api import title_of
from trainers.catalog import SHIPPED, TRAINERS, encoders_of, find_model, find_recipe
from trainers.encoders.store import KNOWN, Reference
from trainers.errors import UserError
from trainers.exporting.privacy import TOY_NOTICE, copy_without_data
from trainers.storage import remove


@dataclass(frozen=True)
class ServedModel:
    title: str
    trainer: str  # whose tab it is in
    folder: Path
    encoders: Collection[Reference] = ()  # that a shipped model may have yet to download


def served_models(
    featured: list[str], only: str | None, encoders: Collection[str] = KNOWN
) -> dict[str, ServedModel]:
    """By name, which links and the web API use. A tab opens with its first.

    A shipped model is left out if it needs another encoder than `encoders`.
    """
    shipped = {
        name: ServedModel(title, trainer.name, SHIPPED[name], encoders_of(name))
        for trainer in ([] if only else TRAINERS.values())
        for name, title in trainer.shipped.items()
        if all(encoder.name in encoders for encoder in encoders_of(name))
    }
    served: dict[str, ServedModel] = {}
    for model in [only] if only else featured:
        folder = find_model(model)
        if folder.name in served | shipped:
            raise UserError(f"Two models on offer are called {folder.name}. Rename the folder of one.")
        # Visitors get a copy that has no way back to the owner's data.
        atexit.register(remove, scratch := Path(mkdtemp(prefix="textlab-")))
        card = copy_without_data(folder, scratch / folder.name, travels=False)
        if card.holds_sentences and not only:
            print(f"{folder.name}: {TOY_NOTICE}", file=sys.stderr)
        recipe = find_recipe(card.recipe)
        trainer = next(name for name, trainer in TRAINERS.items() if recipe in trainer.recipes)
        served[folder.name] = ServedModel(f"Featured: {title_of(folder)}", trainer, scratch / folder.name)
    return served | shipped
