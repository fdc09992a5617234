"""Every trainer module, its recipes and its shipped model, by name."""

from functools import cache
from pathlib import Path

from trainers import multitask, own_data, sentiment, surname, textcnn
from trainers.encoders.store import Reference
from trainers.errors import UserError
from trainers.model.folder import read_card
from trainers.plans.teacher import shipped_folder
from trainers.runs.run import Run
from trainers.training.recipe import Recipe

TRAINERS = {
    module.TRAINER.name: module.TRAINER for module in (sentiment, surname, textcnn, multitask, own_data)
}
RECIPES = {recipe.name: recipe for trainer in TRAINERS.values() for recipe in trainer.recipes}
SHIPPED = {name: shipped_folder(name) for trainer in TRAINERS.values() for name in trainer.shipped}


@cache
def encoders_of(shipped: str) -> set[Reference]:
    return read_card(SHIPPED[shipped]).encoders


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise UserError(f"There is no recipe called {name}. Choose from {', '.join(RECIPES)}.")
    return RECIPES[name]


def recipe_of(run: Run) -> Recipe:
    spec = run.spec()
    recipe = find_recipe(spec.recipe)
    # A setting that is newer than the run gets its field's default, which is the same as not having it.
    groups = {key.rpartition(".")[0] for key in spec.settings}
    newer = {key: s.field.default for key, s in recipe.settings().items() if key.rpartition(".")[0] in groups}
    files = {
        key: run.locate(key) for key, s in recipe.settings().items() if s.is_path and spec.settings.get(key)
    }
    return recipe.change(newer | spec.settings | files)


def find_model(model: str | Path) -> Path:
    """The folder of a shipped model, or the folder given. `./sentiment` is a folder, `sentiment` is ours."""
    if model in SHIPPED:
        return SHIPPED[str(model)]
    folder = Path(model).expanduser()
    if not folder.is_dir():
        raise UserError(f"There is no model called {model}. Give a folder, or one of {', '.join(SHIPPED)}.")
    return folder.resolve()
