"""The Python API. The CLI is a thin layer over it."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trainers.catalog import RECIPES, find_model, find_recipe, recipe_of
from trainers.data.dataset import Dataset, Examples
from trainers.data.frames import save_as_table
from trainers.data.progress import Progress, silent
from trainers.data.table_dataset import read_for_scoring
from trainers.errors import UserError
from trainers.exporting import archive as model_archive
from trainers.exporting import export_models
from trainers.exporting.request import Exported, ExportOptions
from trainers.insight.evaluation import Evaluation, score_examples, score_rows
from trainers.insight.explanation import explain as explain
from trainers.model.card import Card
from trainers.model.classifier import Classifier
from trainers.model.folder import read_card
from trainers.runs.jobs import Job, enqueue
from trainers.runs.run import Run, new_folder
from trainers.training.recipe import Recipe

Location = str | Path
Data = Any  # a table's location, a DataFrame, or texts whose labels are given beside them
_NO_TABLE = "The table that this model was trained on is not here."


def load(model: Location, progress: Progress = silent) -> Classifier:
    """A shipped model by name, or the model in a folder. `progress` hears of an encoder's download."""
    return Classifier.load(find_model(model), progress)


def train(
    recipe: str,
    *,
    data: Data = None,
    labels: Any = None,
    test_data: Data = None,
    test_labels: Any = None,
    out: Location | None = None,
    seed: int | None = None,
    settings: dict[str, Any] | None = None,
    progress: Progress = silent,
) -> Path:
    """Train in a child process, and return the model's folder.

    If `out` holds an unfinished run with the same settings, it is resumed. Ctrl-C stops the run in good
    order before KeyboardInterrupt is raised.
    """
    with TemporaryDirectory() as scratch:
        tables = _table(data, labels, scratch, "data"), _table(test_data, test_labels, scratch, "test")
        configured = configure(recipe, *tables, seed, settings or {})
        keep_files(run := open_run(configured, out), configured, within=Path(scratch).resolve())
    follow(run, progress)
    return run.folder


def _table(data: Data, labels: Any, scratch: str, name: str) -> Path | None:
    if labels is None and (data is None or isinstance(data, str | PathLike)):
        return Path(data).expanduser() if data else None
    return save_as_table(Path(scratch), data, labels, name)


def keep_files(run: Run, recipe: Recipe, within: Path | None = None) -> None:
    """Copy its files, or those `within` a folder, into the run: it must be able to resume next week."""
    kept = {}
    for key, setting in recipe.settings().items():
        if setting.is_path and (path := Path(setting.value)).is_file() and within in (None, path.parent):
            (run.folder / key).mkdir(exist_ok=True)
            kept[key] = shutil.copy(path, run.folder / key)
    if kept:
        run.write_spec(run.spec().but(settings=recipe.change(kept).values()))


def configure(
    name: str, data: Location | None, test_data: Location | None, seed: int | None, settings: dict[str, Any]
) -> Recipe:
    given = {"data_file": data, "test_file": test_data, "seed": seed}
    recipe = find_recipe(name).change(
        settings | {key: value for key, value in given.items() if value is not None}
    )
    if (encoder := recipe.values().get("encoder", "none")) not in ("auto", "none") and Path(
        encoder
    ).expanduser().is_dir():
        recipe = recipe.change({"encoder": str(Path(encoder).expanduser().resolve())})
    for setting in recipe.settings().values():
        if setting.is_path and setting.value and not Path(setting.value).exists():
            raise UserError(f"There is no file or folder at {setting.value}.")
    return recipe


def open_run(recipe: Recipe, out: Location | None) -> Run:
    folder = Path(out).expanduser().resolve() if out else None
    if folder and (run := Run(folder)).exists:
        run.discard_if_empty()
        if run.exists and run.status().state != "finished":
            _match_for_resuming(run, recipe)
            return run
    return Run.create(recipe, folder)


def _match_for_resuming(run: Run, recipe: Recipe) -> None:
    """The settings must be the same, but the files may have moved."""
    before = recipe_of(run)
    refusal = f"{run.folder} is not empty: it holds an unfinished run"
    if before.name != recipe.name:
        raise UserError(f"{refusal} of {before.name}. Choose a new folder.")
    for (key, old), new in zip(before.settings().items(), recipe.settings().values(), strict=True):
        if old.value != new.value and not (old.is_path and old.value and new.value):
            raise UserError(
                f"{refusal} with {key}={old.text}, not {new.text}. "
                "Give the same settings to resume it, or choose a new folder."
            )
    if before != recipe:
        if run.has_model and not recipe.load_again(read_card(run.folder), silent):
            raise UserError(
                f"{refusal} on other rows than these. Give its own table, or choose a new folder."
            )
        run.write_spec(run.spec().but(settings=recipe.values(), made_in=str(run.folder)))


def follow(run: Run, progress: Progress) -> None:
    """Start or resume `run` and wait for it to end."""
    enqueue(run)
    job = Job(run)
    try:
        while not job.wait(0.1):
            status = run.status()
            if status.live:
                progress(status.message, status.done, status.total)
    except KeyboardInterrupt:
        run.stop_request.touch()
        job.wait()
        raise
    finally:
        job.close()
    if (status := run.status()).state != "finished":
        kept = f" The best model so far is whole in {run.folder}." if run.has_model else ""
        raise UserError((status.message or "The run was stopped.") + kept)


def evaluate(
    model: Location,
    data: Data = None,
    labels: Any = None,
    *,
    task: str | None = None,
    text_column: str = "",
    label_column: str = "",
    encoding: str = "",
    progress: Progress = silent,
) -> list[Evaluation]:
    """Score a labelled table or, without one, the model's own test split: one result for each task."""
    folder = find_model(model)
    classifier = Classifier.load(folder, progress)
    with TemporaryDirectory() as scratch:
        if path := _table(data, labels, scratch, "data"):
            rows = read_for_scoring(path, (text_column, label_column), classifier.card.columns, encoding)
            return [score_rows(classifier, rows, path.name, task, progress)]
    card, results = classifier.card, []
    tasks = {found.name: found for found in dataset_behind(folder, card, progress).tasks}
    for wanted in classifier.tasks(task):
        own = tasks[wanted.name]
        if wanted.scores and wanted.scored_on == "cross-validation":  # it has since trained on every row
            results.append(Evaluation(wanted.name, wanted.scored_on, wanted.scores, unjudged=0))
        elif not card.finished and not recipe_behind(folder, card).holds_out_test(own):
            raise UserError(
                "This run stopped before its cross-validation, and no row is left that it has not used. "
                "Resume it, or give a labelled table to score it on."
            )
        elif len(own.test):
            results.append(score_examples(classifier, own.name, own.unseen_test(), "test", progress))
        else:
            results.append(score_examples(classifier, own.name, own.train, "training", progress))
    return results


def export(
    model: Location | Sequence[Location],
    format: str,
    out: Location,
    *,
    title: str = "",
    description: str = "",
    examples: Sequence[str] | Sequence[Sequence[str]] = (),
    tabs: Sequence[str] = (),
    precision: float | None = None,
    data: Location | None = None,
    progress: Progress = silent,
) -> Path:
    """Write `site`, `onnx`, `mindir`, `space` or `zip` into the new or empty folder `out`.

    A site takes several models, and then a list of `examples` and a name in `tabs` for each.
    """
    folders = map(find_model, [model] if isinstance(model, str | Path) else model)
    models = [Exported(folder, title_of(folder), held_out_examples) for folder in folders]
    table, target = Path(data).expanduser() if data else None, Path(out).expanduser().resolve()
    options = ExportOptions(title, description, examples, tabs, precision, table, progress)
    export_models(models, format, target, options)
    return target


def import_model(archive: Location) -> Path:
    """Add a zipped model to the runs, and return its folder."""
    if not (path := Path(archive).expanduser()).is_file():
        raise UserError(f"There is no file at {path}.")
    return model_archive.import_model(path, new_folder("imported"), RECIPES).folder


def title_of(folder: Path) -> str:
    """For others to see. A run's first title names its table, so then the folder's name stands in."""
    if not Run(folder).exists:
        return folder.name
    spec = Run(folder).spec()
    return folder.name if spec.title.startswith(f"{spec.recipe} on ") else spec.title


def recipe_behind(folder: Path, card: Card) -> Recipe:
    """Only a run made here knows where its table is. A card may be a stranger's, and names no file."""
    if Run(folder).exists:
        recipe = recipe_of(Run(folder))
    else:
        recipe = find_recipe(card.recipe).with_foreign(card.settings)
    if card.settings.get("data_file") and not recipe.data_file:
        raise UserError(f"{_NO_TABLE} Give a labelled table to score it on.")
    return recipe


def table_behind(folder: Path, card: Card) -> Path:
    if path := recipe_behind(folder, card).data_file:
        return Path(path)
    raise UserError(_NO_TABLE)


def dataset_behind(folder: Path, card: Card, progress: Progress) -> Dataset:
    if not (dataset := recipe_behind(folder, card).load_again(card, progress)):
        raise UserError(
            f"{card.data} has changed since this model was trained. Give a labelled table to score it on."
        )
    # A table may have another name by now.
    if len(dataset.tasks) == 1:
        return replace(dataset, tasks=[replace(dataset.tasks[0], name=card.tasks[0].name)])
    return dataset


def held_out_examples(folder: Path, card: Card, progress: Progress) -> dict[str, Examples]:
    """For each task, the examples among which those behind the model's scores are."""
    tasks = dataset_behind(folder, card, progress).tasks
    if card.tasks[0].scored_on == "cross-validation":
        return {task.name: task.everything() for task in tasks}
    return {task.name: task.test if len(task.test) else task.train for task in tasks}
