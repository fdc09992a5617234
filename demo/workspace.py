"""What the page works with: the models on offer, the user's runs and files, and the trainer's queue."""

import shutil
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Concatenate

import gradio as gr

from demo.hosting.visitor_files import VisitorFiles, new_place
from demo.hosting.visitors import User, current_user, user_of
from demo.served_models import ServedModel
from demo.works import Works
from trainers.api import held_out_examples, keep_files
from trainers.catalog import RECIPES, TRAINERS
from trainers.data.dataset import Examples
from trainers.data.progress import Progress, silent
from trainers.data.tables import Limits, Table, open_table
from trainers.errors import UserError
from trainers.exporting.archive import import_model
from trainers.model.classifier import Classifier
from trainers.model.folder import fetch_encoders, read_card
from trainers.phrasing import duration
from trainers.plans.pretrained import EncoderRecipe
from trainers.runs.jobs import Allowance, Jobs
from trainers.runs.loaded_models import with_model
from trainers.runs.model_host import Arguments, ModelHost, Result
from trainers.runs.run import Run, Spec, list_runs, new_folder
from trainers.training.recipe import Recipe

_LONGEST_TITLE = 80

Choices = list[tuple[str, str]]  # what is shown, and what is sent back


class Workspace:
    def __init__(
        self,
        host: ModelHost,
        served: dict[str, ServedModel],
        files: VisitorFiles,
        training: bool,
        encoders: list[str],
    ) -> None:
        """`encoders` are those that visitors may use."""
        self.encoders, self._with_encoders = encoders, set[Path]()
        self.host, self.served, self.files, self.training = host, served, files, training
        self.served_folders = {model.folder for model in served.values()}
        self.jobs, self.works = Jobs(), Works(files, encoders)
        self._starting = Lock()
        self._held_out: tuple[object, dict[str, Examples]] = None, {}
        self._reading = Lock()

    @property
    def table_limits(self) -> Limits:
        """For a table in the current request."""
        return Limits() if current_user().is_owner else self.files.limits.tables

    @property
    def file_seconds(self) -> float | None:
        """How long the current request may work on a file."""
        return None if current_user().is_owner else self.files.limits.file_seconds

    def runs(self, request: gr.Request, trainer: str | None = None) -> list[tuple[Run, Spec]]:
        """The runs that this user may see, newest first. Every other look-up goes through here."""
        user = user_of(request)
        if not user.is_owner and (user.name is None or not self.training):
            return []
        recipes = {
            recipe.name for name, t in TRAINERS.items() if trainer in (None, name) for recipe in t.recipes
        }
        return [(run, spec) for run, spec in list_runs(self._parent(request)) if spec.recipe in recipes]

    def run(self, request: gr.Request, name: str | None) -> Run:
        for run, _ in self.runs(request):
            if run.folder.name == name:
                return run
        raise UserError("That run is not here any more.")

    def start(self, request: gr.Request, recipe: Recipe, work: str = "") -> Run:
        """`work` names the labels that the recipe's table was made from, which were within the limits."""
        user = user_of(request)
        allowance = self._allowance(user)
        if not user.is_owner:  # a table past the limits is refused before it waits in the queue
            for path in filter(None, ["" if work else recipe.data_file, recipe.test_file]):
                _opened(path, self.files.limits.tables, recipe.encoding)
            if isinstance(recipe, EncoderRecipe):
                recipe = recipe.within(self.encoders)
        seconds = recipe.expected_seconds(RECIPES[recipe.name])
        if seconds > allowance.seconds:
            raise UserError(
                f"That would train for about {duration(seconds)}; the limit here is "
                f"{duration(allowance.seconds)}. Choose a quicker recipe, or fewer epochs."
            )
        with self._starting:
            self._check_turn(request)
            run = Run.create(recipe, parent=self._parent(request))
            keep_files(run, recipe)  # uploads are temporary
            run.write_spec(run.spec().but(work=work))
            self.jobs.submit(run, allowance)
        return run

    def resume(self, request: gr.Request, name: str) -> None:
        with self._starting:
            run = self.run(request, name)
            self._check_turn(request)
            self.jobs.submit(run, self._allowance(user_of(request)))

    def import_model(self, request: gr.Request, archive: Path) -> None:
        self._check_room(request)
        folder = new_folder("imported", self._parent(request))
        user = user_of(request)
        limits = self._allowance(user).model_bytes, None if user.is_owner else self.encoders
        self.host.call(import_model, archive, folder, RECIPES, *limits, progress=silent)

    def rename(self, request: gr.Request, name: str | None, title: str) -> None:
        run, title = self.run(request, name), " ".join(title.split())
        if not 0 < len(title) <= _LONGEST_TITLE:
            raise UserError(f"A name needs 1 to {_LONGEST_TITLE} characters.")
        if any(spec.title == title and other != run for other, spec in self.runs(request)):
            raise UserError("Another run has that name.")
        run.write_spec(run.spec().but(title=title))

    def delete(self, request: gr.Request, name: str | None) -> None:
        run = self.run(request, name)
        if run.status().live:
            raise UserError("That run is still training. Stop it first, in its own tab.")
        shutil.rmtree(run.folder)

    def _allowance(self, user: User) -> Allowance:
        return Allowance() if user.is_owner else self.files.limits.allowance

    def _check_turn(self, request: gr.Request) -> None:
        if user_of(request).is_owner:
            return
        if any(run.status().live for run, _ in self.runs(request)):
            raise UserError("You have a run in training already. Stop it, or wait for it to end.")
        if len(self.jobs) >= self.files.limits.queue:
            raise UserError(f"All {self.files.limits.queue} places in the queue are taken. Try again later.")
        self._check_room(request)

    def _check_room(self, request: gr.Request) -> None:
        if not (user := user_of(request)).is_owner:
            self.files.check_room(user)

    def open_upload(self, path: str | None, encoding: str | None = "") -> Table:
        if not path:
            raise UserError("Upload a file first.")
        return _opened(path, self.table_limits, encoding or "")

    def download_path(self, request: gr.Request, name: str) -> Path:
        """In Gradio's own folder, so that it is served, and cleared away, like an upload."""
        self._check_room(request)
        return new_place(self.files.transfers(user_of(request)), name)

    def served_choices(self, trainer: str) -> Choices:
        return [(model.title, name) for name, model in self.served.items() if model.trainer == trainer]

    def model_choices(self, request: gr.Request, trainer: str) -> Choices:
        own = [(spec.title, run.folder.name) for run, spec in self.runs(request, trainer) if run.has_model]
        return self.served_choices(trainer) + own

    def model_folder(self, request: gr.Request, choice: str | None) -> Path:
        if choice is None:
            raise UserError("Train a model first.")
        return self.served[choice].folder if choice in self.served else self.run(request, choice).folder

    def ask(
        self,
        folder: Path,
        function: Callable[Concatenate[Classifier, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """`function(model, ...)` on the model in `folder`, in the process that runs the models."""
        if folder not in self._with_encoders:  # here, as a download may outlast the host's deadline
            fetch_encoders(folder, read_card(folder))
            self._with_encoders.add(folder)
        return self.host.call(
            partial(with_model, folder, folder in self.served_folders, function), *args, **kwargs
        )

    def held_out(self, folder: Path, progress: Progress = silent) -> dict[str, Examples]:
        """For each task of the model in `folder`, the examples that it was scored on."""
        card = read_card(folder)
        with self._reading:  # a data set is large: one is read, and kept, at a time
            if self._held_out[0] != (key := (folder, card.data_digest, card.finished)):
                self._held_out = key, held_out_examples(folder, card, progress)
            return self._held_out[1]

    def _parent(self, request: gr.Request) -> Path:
        return self.files.runs(user_of(request))


@lru_cache(maxsize=2)  # opening reads every row; an upload's path is never used again, so it cannot go stale
def _opened(path: str, limits: Limits, encoding: str) -> Table:
    return open_table(Path(path), limits, encoding)
