"""What every panel of one tab shares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Concatenate

import gradio as gr

from demo.events import Trigger
from demo.panels.fields import RunTimeDropdown
from demo.workspace import Workspace
from trainers.model.card import Card
from trainers.model.classifier import Classifier
from trainers.model.folder import read_card
from trainers.runs.model_host import Arguments, Result
from trainers.training.recipe import Trainer


@dataclass(frozen=True)
class TabContext:
    workspace: Workspace
    trainer: Trainer
    shown: list[Trigger]  # the tab comes into view
    model: gr.Dropdown  # the model that the panels use; the predict panel places it
    model_version: gr.State  # changes when a run ends, which may leave a new model under an old name

    @classmethod
    def of(cls, workspace: Workspace, trainer: Trainer, shown: list[Trigger]) -> "TabContext":
        offered = workspace.served_choices(trainer.name)
        model = RunTimeDropdown(
            offered,
            value=offered[0][1] if offered else None,
            label="Model",
            filterable=False,
            interactive=True,
            render=False,
        )
        return cls(workspace, trainer, shown, model, gr.State(0.0))

    def folder(self, request: gr.Request, choice: str | None) -> Path:
        return self.workspace.model_folder(request, choice)

    def card(self, request: gr.Request, choice: str | None) -> Card:
        return read_card(self.folder(request, choice))

    def ask(
        self,
        request: gr.Request,
        choice: str | None,
        function: Callable[Concatenate[Classifier, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """`function(model, ...)` on the chosen model."""
        return self.workspace.ask(self.folder(request, choice), function, *args, **kwargs)

    def model_update(self, request: gr.Request, wanted: str | None) -> dict:
        """Fresh choices for the model list, with `wanted` chosen if it is among them."""
        choices = self.workspace.model_choices(request, self.trainer.name)
        values = [value for _, value in choices]
        return gr.update(choices=choices, value=wanted if wanted in values else next(iter(values), None))
