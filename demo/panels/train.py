"""Pick a recipe, change its settings, start."""

from collections.abc import Collection
from typing import Any

import gradio as gr
from gradio.components import Component
from markupsafe import Markup

from demo.events import on
from demo.markup import note
from demo.panels.context import TabContext
from demo.panels.run_view import RunView
from demo.panels.settings_form import changed_by, featured_fields, other_fields
from trainers.catalog import find_recipe
from trainers.engine.recipe import Recipe
from trainers.errors import UserError
from trainers.phrasing import duration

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
)


def train_panel(
    tab: TabContext,
    featured: Collection[str] = (),
    given: dict[str, Component] | None = None,
    folded: bool = True,
) -> None:
    """`given` holds fields that stand elsewhere in the tab, by the setting that each one fills."""
    names = [recipe.name for recipe in tab.trainer.recipes]
    wanted = gr.State(False)  # the form is not drawn until it can be seen
    with gr.Accordion("Train", open=not folded, elem_classes="section") as section:
        choice = gr.Radio(names, value=names[0], label="Recipe", visible=len(names) > 1)

        detailed = gr.State(False)

        @gr.render(
            [choice, detailed], [choice.change, wanted.change, detailed.change], show_progress="hidden"
        )
        def form(name: str, in_detail: bool) -> None:
            recipe = find_recipe(name)
            outlook = gr.HTML(_outlook(recipe))
            fields = featured_fields(recipe, featured)
            if in_detail:  # dozens of fields take the browser a moment, so they wait to be asked for
                with gr.Accordion("Settings"):
                    fields |= other_fields(recipe, featured)
            else:
                on([gr.Button("Settings…", size="md").click], lambda: True, None, detailed)
            button = gr.Button("Start training", variant="primary")
            watched = {key: fields[key] for key in _AFFECT_OUTLOOK if key in fields}
            fields |= given or {}

            def foresee(values: dict[Component, Any]) -> Markup:
                try:
                    return _outlook(_changed(recipe, watched, values))
                except UserError as error:
                    return note(str(error), "strong")

            def start(values: dict[Component, Any], request: gr.Request) -> dict:
                changed = _changed(recipe, fields, values)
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

    on([section.expand], lambda: True, None, wanted)
    on(tab.shown, reattach, None, [*view.outputs, section, wanted])


def _changed(recipe: Recipe, fields: dict[str, Component], values: dict[Component, Any]) -> Recipe:
    return changed_by(recipe, {key: values[field] for key, field in fields.items()})


def _outlook(recipe: Recipe) -> Markup:
    seconds = recipe.expected_seconds(find_recipe(recipe.name))
    downloads = ", ".join(
        f"{source.title} ({source.megabytes:g} MB)" for source in recipe.missing_downloads()
    )
    return Markup("<p>{} <strong>About {}</strong> on two cores.</p>").format(
        recipe.summary, duration(seconds)
    ) + note(downloads and f"It first downloads {downloads}.", "strong")
