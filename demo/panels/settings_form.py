"""A recipe's settings as form fields."""

from collections.abc import Collection
from typing import Any

import gradio as gr
from gradio.components import Component

from trainers.engine.recipe import Recipe, Setting

# These come from an upload and its preview, in the tab that has one.
TABLE_SETTINGS = ("data_file", "test_file", "text_column", "label_column")


def settings_form(recipe: Recipe, featured: Collection[str]) -> dict[str, Component]:
    """The `featured` settings in plain view, and all others folded away."""
    settings = {key: setting for key, setting in recipe.settings().items() if key not in TABLE_SETTINGS}
    with gr.Row(elem_classes="fields"):
        fields = {key: _field(recipe, key, settings.pop(key)) for key in featured if key in settings}
    with gr.Accordion("Settings", open=False), gr.Row(elem_classes="fields"):
        return fields | {key: _field(recipe, key, setting) for key, setting in settings.items()}


def _field(recipe: Recipe, key: str, setting: Setting) -> Component:
    # The key keeps what the user has typed when the form is drawn again.
    common: dict[str, Any] = {
        "label": key,
        "interactive": True,
        "min_width": 210,
        "key": f"{recipe.name}/{key}",
    }
    if setting.is_path:
        return gr.File(height=120, **common)
    common["info"] = setting.help
    if setting.choices and isinstance(setting.value, tuple):
        return gr.CheckboxGroup(setting.choices, value=list(setting.value), **common)
    if setting.choices:
        return gr.Dropdown(setting.choices, value=setting.value, filterable=False, **common)
    if isinstance(setting.value, bool):
        return gr.Checkbox(setting.value, **common)
    if isinstance(setting.value, int | float):
        return gr.Number(setting.value, step=1 if isinstance(setting.value, int) else "any", **common)  # type: ignore[arg-type]
    return gr.Textbox(setting.text, lines=setting.text.count("\n") + 1, **common)
