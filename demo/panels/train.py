"""Pick a recipe, change its settings, start."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from demo.events import Trigger, on
from demo.panels.context import TabContext
from demo.panels.fields import browser_flag, in_browser
from demo.panels.run_view import RunView
from demo.panels.settings_form import SettingsForm
from trainers.catalog import find_recipe
from trainers.runs.run import Run


def train_panel(
    tab: TabContext,
    featured: Collection[str] = (),
    launch: Callable[..., Run] | None = None,
    given: Sequence[Component] = (),
    folded: bool = True,
    reset_on: Sequence[Trigger] = (),
) -> None:
    """`launch(request, recipe, *values)` starts a run, with the values of the fields that are `given`.

    `reset_on` clears the view of a run that is not live.
    """
    if not tab.workspace.training:
        return
    names = [recipe.name for recipe in tab.trainer.recipes]
    wanted = browser_flag()  # the form is not drawn until it can be seen
    section = gr.Accordion("Train", open=False, elem_classes="section") if folded else gr.Column()
    with section:
        choice = gr.Radio(names, value=names[0], label="Recipe", visible=len(names) > 1)
        form = SettingsForm(choice, lambda name, _: find_recipe(name), lambda _: featured, wanted)
        button = gr.Button("Start training", variant="primary")
        view = RunView(tab)

    def start(values: dict[Component, Any], request: gr.Request) -> dict:
        begin: Callable[..., Run] = launch or tab.workspace.start
        run = begin(request, form.recipe(values, request), *(values[field] for field in given))
        return view.follow(request, run.folder.name)

    def reattach(shown: str | None, request: gr.Request) -> dict:
        updates = view.reattach(request, shown)
        if not folded:
            updates[wanted] = True
        elif view.live_runs(request):
            updates |= {section: gr.update(open=True), wanted: True}
        return updates

    if isinstance(section, gr.Accordion):
        in_browser([section.expand], "() => true", None, wanted)
    on([button.click], start, {*form.inputs, *given}, view.outputs, trigger_mode="once")
    on(reset_on, view.clear, view.run, view.frame)
    on(tab.shown, reattach, view.run, [*view.outputs, section, wanted])
