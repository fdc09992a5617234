"""Pick a recipe, change its settings, start."""

from collections.abc import Collection, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component
from markupsafe import Markup

from demo.events import Trigger, on
from demo.panels.context import TabContext
from demo.panels.run_view import RunView
from demo.panels.settings_form import changed_by, featured_fields, other_fields
from demo.views.markup import note
from trainers.catalog import find_recipe
from trainers.errors import UserError
from trainers.phrasing import duration
from trainers.training.recipe import Recipe

# A change to one of these alters how long a run takes, or what it downloads.
_AFFECT_OUTLOOK = (
    "epochs",
    "vectors",
    "embedding_size",
    "tasks",
    "baseline",
    "time_budget",
    "imdb_text",
    "short_texts",
    "taught_sentences",
    "self_training",
)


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
    names = [recipe.name for recipe in tab.trainer.recipes]
    wanted = gr.State(False)  # the form is not drawn until it can be seen
    with gr.Accordion("Train", open=not folded, elem_classes="section") as section:
        choice = gr.Radio(names, value=names[0], label="Recipe", visible=len(names) > 1)

        detailed = gr.State({})  # by recipe, what had been entered when all its settings were asked for

        @gr.render(
            [choice, detailed], [choice.change, wanted.change, detailed.change], show_progress="hidden"
        )
        def form(name: str, entered: dict[str, dict[str, Any]]) -> None:
            recipe = find_recipe(name)
            outlook = gr.HTML(_outlook(recipe, entered.get(name, {})))
            first = featured_fields(recipe, featured, entered.get(name, {}))
            fields = dict(first)
            if name in entered:  # dozens of fields take the browser a moment, so they wait to be asked for
                with gr.Accordion("Settings"):
                    fields |= other_fields(recipe, featured)
            else:
                more = gr.Button("Settings…", size="md")
                on(
                    [more.click],
                    lambda values: {name: _by_key(first, values)},
                    {choice, *first.values()},
                    detailed,
                )
            button = gr.Button("Start training", variant="primary")
            watched = {key: fields[key] for key in _AFFECT_OUTLOOK if key in fields}
            fields |= given or {}

            def foresee(values: dict[Component, Any]) -> Markup:
                return _outlook(recipe, _by_key(watched, values))

            def start(values: dict[Component, Any], request: gr.Request) -> dict:
                changed = changed_by(recipe, _by_key(fields, values))
                if "data_file" in fields and not changed.data_file:
                    raise UserError("Upload a table first, or try the sample.")
                return view.show(request, tab.workspace.start(request, changed).folder.name)

            on([field.change for field in watched.values()], foresee, set(watched.values()), outlook)  # type: ignore[attr-defined]
            on([button.click], start, {choice, *fields.values()}, view.outputs, trigger_mode="once")

        view = RunView(tab)

    def reattach(request: gr.Request) -> dict:
        runs = [run for run, _ in tab.workspace.runs(request, tab.trainer.name)]
        live = [run for run in runs if run.status().live]
        shown = (
            view.show(request, (live or runs)[0].folder.name)
            if runs
            else {view.timer: gr.Timer(active=False)}
        )
        return shown | ({section: gr.update(open=True), wanted: True} if live or not folded else {})

    on(reset_on, view.clear, view.run, view.frame, preprocess=False)
    on([section.expand], lambda: True, None, wanted)
    on(tab.shown, reattach, None, [*view.outputs, section, wanted])


def _by_key(fields: dict[str, Component], values: dict[Component, Any]) -> dict[str, Any]:
    return {key: values[field] for key, field in fields.items()}


def _outlook(original: Recipe, values: dict[str, Any]) -> Markup:
    try:
        recipe = changed_by(original, dict(values))
    except UserError as error:
        return note(str(error), "strong")
    seconds = recipe.expected_seconds(original)
    downloads = ", ".join(
        f"{source.title} ({source.megabytes:g} MB)" for source in recipe.missing_downloads()
    )
    return Markup("<p>{} <strong>About {}</strong> on two cores.</p>").format(
        recipe.summary, duration(seconds)
    ) + note(downloads and f"It first downloads {downloads}.", "strong")
