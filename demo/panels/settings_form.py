"""A recipe's settings as form fields."""

from collections.abc import Collection
from typing import Any

import gradio as gr
from gradio.components import Component

from trainers.errors import UserError
from trainers.training.recipe import Recipe, Setting, parse_changes

# These come from an upload and its preview, in the tab that has one.
TABLE_SETTINGS = ("data_file", "test_file", "text_column", "label_column", "encoding")


PARTNERS = "others"  # the field for the settings that have none of their own


def featured_fields(recipe: Recipe, featured: Collection[str], typed: dict[str, Any]) -> dict[str, Component]:
    """`typed` holds what the user had entered before the form was drawn again."""
    settings = {key: setting for key, setting in recipe.settings().items() if key in featured}
    with gr.Row(elem_classes="fields"):
        return {key: _field(key, setting, typed.get(key)) for key, setting in settings.items()}


def other_fields(recipe: Recipe, featured: Collection[str]) -> dict[str, Component]:
    """A field for each other setting of the main network. Its partners have too many, and share one."""
    keys = [key for key in recipe.settings() if "." not in key and key not in (*featured, *TABLE_SETTINGS)]
    fields = featured_fields(recipe, keys, {})
    if partners := list(recipe.members)[1:]:
        fields[PARTNERS] = gr.Textbox(
            label=f"Settings of {', '.join(partners)}",
            info="The fields above are those of the main network. Name others as on the command line.",
            placeholder=f"{partners[0]}.epochs=5 {partners[0]}.learning_rate=0.02",
            interactive=True,
        )
    return fields


def changed_by(recipe: Recipe, values: dict[str, Any]) -> Recipe:
    """The recipe with the fields' `values`."""
    settings, typed = recipe.settings(), parse_changes((values.pop(PARTNERS, None) or "").split())
    if any(key.strip().endswith(("_file", "-file")) for key in typed):
        raise UserError("A file has to be uploaded; the page takes no paths.")
    values = {
        key: value or "" if isinstance(settings[key].value, str) else value for key, value in values.items()
    }
    return recipe.change(values | typed)


def _field(key: str, setting: Setting, typed: Any) -> Component:
    common: dict[str, Any] = {"label": key, "interactive": True, "min_width": 210}
    if setting.is_path:
        return gr.File(height=120, **common)
    common |= {"info": setting.help, "value": setting.value if typed is None else typed}
    if setting.choices and isinstance(setting.value, tuple):
        common["value"] = list(common["value"])
        return gr.CheckboxGroup(setting.choices, **common)
    if setting.choices:
        return gr.Dropdown(setting.choices, filterable=False, **common)
    if isinstance(setting.value, bool):
        return gr.Checkbox(**common)
    if isinstance(setting.value, int | float):
        return gr.Number(step=1 if isinstance(setting.value, int) else "any", **common)  # type: ignore[arg-type]
    common["value"] = setting.text if typed is None else typed
    return gr.Textbox(lines=setting.text.count("\n") + 1, **common)
