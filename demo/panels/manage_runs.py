"""Rename a run, train it again with changes, or delete it."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from demo.events import Trigger, on
from demo.panels.fields import RunTimeDropdown, browser_flag, browser_text, in_browser, with_choices
from demo.panels.settings_form import SettingsForm, changed_settings
from demo.workspace import Workspace
from trainers.api import recipe_behind
from trainers.catalog import recipe_of
from trainers.model.folder import read_card
from trainers.training.recipe import Recipe
from trainers.views.markup import note

_HIDE = "() => ({__type__: 'update', visible: false})"


def manage_panel(workspace: Workspace, runs_changed: Trigger) -> list[Trigger]:
    """Returns triggers for when it has changed the runs."""
    with gr.Accordion("Rename, repeat or delete", open=False, elem_classes="section"):
        with gr.Row():
            managed = RunTimeDropdown(label="Run to change", interactive=True, filterable=False)
            title = gr.Textbox(label="New name", placeholder="Type a name", submit_btn="Rename", max_lines=1)
        with gr.Row():
            repeat, delete = gr.Button("Repeat…"), gr.Button("Delete")
        deleted = _deletion(workspace, managed, delete)
        repeated = _repetition(workspace, managed, repeat)

    def offer_runs(chosen: str | None, request: gr.Request) -> dict:
        return with_choices([(spec.title, run.folder.name) for run, spec in workspace.runs(request)], chosen)

    def rename(name: str | None, new_title: str | None, request: gr.Request) -> str:
        workspace.rename(request, name, new_title or "")
        return ""

    on([runs_changed], offer_runs, managed, managed)
    return [*on([title.submit], rename, [managed, title], title), *deleted, *repeated]


def _deletion(workspace: Workspace, managed: gr.Dropdown, button: gr.Button) -> list[Trigger]:
    named = browser_text()  # the run that the question names, whatever the list holds by now
    with gr.Column(visible=False, elem_classes="confirmation") as frame:
        question = gr.HTML()
        with gr.Row():
            confirm, cancel = gr.Button("Delete it for good", variant="stop"), gr.Button("Cancel")

    def ask(name: str | None, request: gr.Request) -> list:
        title = workspace.run(request, name).spec().title
        text = f"Delete “{title}”, with its model? This cannot be undone."
        return [name, note(text, "failure"), gr.update(visible=True)]

    def delete(name: str, request: gr.Request) -> dict:
        workspace.delete(request, name)
        return gr.update(visible=False)

    on([button.click], ask, managed, [named, question, frame])
    in_browser([cancel.click, managed.change], _HIDE, None, frame)
    return on([confirm.click], delete, named, frame, trigger_mode="once")


def _repetition(workspace: Workspace, managed: gr.Dropdown, button: gr.Button) -> list[Trigger]:
    def recipe_for(name: str, request: gr.Request) -> Recipe:
        run = workspace.run(request, name)
        return recipe_behind(run.folder, read_card(run.folder)) if run.has_model else recipe_of(run)

    named, wanted = browser_text(), browser_flag()
    with gr.Column(visible=False, elem_classes="repetition") as frame:
        about = gr.HTML()
        form = SettingsForm(named, recipe_for, _worth_a_look, wanted)
        with gr.Row():
            start, cancel = gr.Button("Start training", variant="primary"), gr.Button("Cancel")

    def open_form(name: str, request: gr.Request) -> list:
        recipe, title = recipe_for(name, request), workspace.run(request, name).spec().title
        table = f", on its table {Path(recipe.data_file).name}" if recipe.data_file else ""
        text = f"A new run with the settings of “{title}”{table}. Change any of them first."
        return [name, True, note(text, "strong"), gr.update(visible=True)]

    def start_again(values: dict[Component, Any], request: gr.Request) -> dict:
        workspace.start(request, form.recipe(values, request))
        gr.Success("Started. It is in the list above, and its own tab shows how it goes.")
        return gr.update(visible=False)

    on([button.click], open_form, managed, [named, wanted, about, frame])
    in_browser([cancel.click, managed.change], _HIDE, None, frame)
    return on([start.click], start_again, form.inputs, frame, trigger_mode="once")


def _worth_a_look(recipe: Recipe) -> Collection[str]:
    """What the earlier run changed, and what it was trained on."""
    data = ["text_column", "label_column"] if recipe.data_file else ["sentences"]
    return [*data, *(key for key in changed_settings(recipe) if "." not in key)]
