"""Pick a recipe, change its settings, start."""

from collections.abc import Collection, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from demo.events import Trigger, on
from demo.panels.context import TabContext
from demo.panels.fields import browser_flag, in_browser
from demo.panels.run_view import RunView
from demo.panels.settings_form import SettingsForm
from trainers.catalog import find_recipe
from trainers.errors import UserError


def train_panel(
    tab: TabContext,
    featured: Collection[str] = (),
    given: dict[str, Component] | None = None,
    folded: bool = True,
    reset_on: Sequence[Trigger] = (),
) -> None:
    """`given` holds fields that stand elsewhere in the tab, by the setting that each one fills.

    `reset_on` clears the view of a run that is not live.
    """
    if not tab.workspace.training:
        return
    names, elsewhere = [recipe.name for recipe in tab.trainer.recipes], given or {}
    wanted = browser_flag()  # the form is not drawn until it can be seen
    with gr.Accordion("Train", open=not folded, elem_classes="section") as section:
        choice = gr.Radio(names, value=names[0], label="Recipe", visible=len(names) > 1)
        form = SettingsForm(choice, lambda name, _: find_recipe(name), lambda _: featured, wanted)
        button = gr.Button("Start training", variant="primary")
        view = RunView(tab)

    def start(values: dict[Component, Any], request: gr.Request) -> dict:
        recipe = form.recipe(values, request, {key: values[field] for key, field in elsewhere.items()})
        if "data_file" in elsewhere and not recipe.data_file:
            raise UserError("Upload a table first, or try the sample.")
        return view.follow(request, tab.workspace.start(request, recipe).folder.name)

    def reattach(shown: str | None, request: gr.Request) -> dict:
        updates = view.reattach(request, shown)
        if view.live_runs(request) or not folded:
            updates |= {section: gr.update(open=True), wanted: True}
        return updates

    in_browser([section.expand], "() => true", None, wanted)
    on([button.click], start, {*form.inputs, *elsewhere.values()}, view.outputs, trigger_mode="once")
    on(reset_on, view.clear, view.run, view.frame)
    on(tab.shown, reattach, view.run, [*view.outputs, section, wanted])
