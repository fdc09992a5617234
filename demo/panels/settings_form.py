"""A recipe's settings as a form, with how long they would train.

The browser holds each edit as it is made, so it outlasts a change of recipe and a restart of the server.
"""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import gradio as gr
from gradio.components import Component
from markupsafe import Markup

from demo.events import on, plain_message
from demo.panels.fields import browser_flag, browser_text, in_browser
from trainers.catalog import RECIPES
from trainers.encoders.store import KNOWN
from trainers.errors import UserError
from trainers.phrasing import duration
from trainers.training.configuration import Setting, parse_changes
from trainers.training.recipe import Recipe
from trainers.views.markup import note

# These come from an upload and its preview, in the tab that has one.
TABLE_SETTINGS = ("data_file", "test_file", "text_column", "label_column", "encoding")
PARTNERS = "others"  # the field for the settings that have none of their own

_UPLOADS = ("vectors_file",)
_KEEP_EDIT = """(text, value) => {
  const edits = JSON.parse(text);
  (edits[%s] ??= {})[%s] = value;
  return JSON.stringify(edits);
}"""


class SettingsForm:
    def __init__(
        self,
        subject: Component,
        recipe_for: Callable[[str, gr.Request], Recipe],
        featured: Callable[[Recipe], Collection[str]],
        wanted: gr.Checkbox,
    ) -> None:
        """`subject` holds a name, and `recipe_for` gives the settings that the form starts from.

        Nothing is drawn until `wanted` changes. The `featured` settings are in view, and the rest folded.
        """
        self._subject, self._recipe_for, self._featured = subject, recipe_for, featured
        self._edits = browser_text("{}")  # JSON: by subject, each edited setting's value
        # Dozens of fields take the browser a moment, so they wait to be asked for.
        detailed = browser_flag()
        turned = [subject.change, wanted.change]  # type: ignore[attr-defined]
        gr.render([subject, self._edits], turned, show_progress="hidden")(self._draw_featured)
        with gr.Accordion("Settings", open=False) as section:
            gr.render([subject, self._edits, detailed], [*turned, detailed.change])(self._draw_others)
            self._uploads = {key: gr.File(label=key, height=120, visible=False) for key in _UPLOADS}
        outlook = gr.HTML(elem_classes="outlook")
        self.inputs = {subject, self._edits, *self._uploads.values()}

        def foresee(values: dict[Component, Any], request: gr.Request) -> Markup:
            try:
                return _outlook(self.recipe(values, request))
            except UserError as error:
                return note(plain_message(error), "strong")

        def offer_uploads(name: str, request: gr.Request) -> dict:
            settings: Collection[str] = ()
            with suppress(UserError):  # the outlook says why
                settings = recipe_for(name, request).settings()
            return {field: gr.update(visible=key in settings) for key, field in self._uploads.items()}

        in_browser([section.expand], "() => true", None, detailed)
        on([*turned, self._edits.change], foresee, self.inputs, outlook)
        on([*turned, detailed.change], offer_uploads, subject, list(self._uploads.values()))

    def recipe(self, values: dict[Component, Any], request: gr.Request) -> Recipe:
        """As the form has it. `values` are those of `inputs`."""
        name = values[self._subject]
        recipe = self._recipe_for(name, request)
        settings = recipe.settings()
        uploads = {key: values[field] for key, field in self._uploads.items() if key in settings}
        uploaded = {key: path for key, path in uploads.items() if path}
        changed = changed_by(recipe, json.loads(values[self._edits]).get(name, {}))
        return changed.change(uploaded)

    def _draw_featured(self, name: str, edits: str, request: gr.Request) -> None:
        with suppress(UserError):  # the outlook says why
            recipe = self._recipe_for(name, request)
            gr.HTML(Markup("<p>{}</p>").format(recipe.summary))
            self._draw(name, edits, recipe, self._featured(recipe))

    def _draw_others(self, name: str, edits: str, detailed: bool, request: gr.Request) -> None:
        """A field for each other setting of the main network. Its partners have too many, and share one."""
        if not detailed:
            return
        with suppress(UserError):
            recipe = self._recipe_for(name, request)
            elsewhere = (*self._featured(recipe), *TABLE_SETTINGS, *_UPLOADS)
            keys = [key for key in recipe.settings() if "." not in key and key not in elsewhere]
            self._draw(name, edits, recipe, [*keys, PARTNERS])

    def _draw(self, name: str, edits: str, recipe: Recipe, keys: Collection[str]) -> None:
        edited = json.loads(edits).get(name, {})
        with gr.Row(elem_classes="fields"):
            fields = {
                key: _field(key, setting, edited) for key, setting in recipe.settings().items() if key in keys
            }
        if PARTNERS in keys and len(recipe.members) > 1:
            fields[PARTNERS] = _partners_field(recipe, edited)
        for key, field in fields.items():
            keep = _KEEP_EDIT % (json.dumps(name), json.dumps(key))
            in_browser([field.change], keep, [self._edits, field], self._edits)  # type: ignore[attr-defined]


def changed_settings(recipe: Recipe) -> dict[str, Setting]:
    """Those that are not as the recipe comes, apart from files."""
    original = RECIPES[recipe.name].values()
    return {
        key: setting
        for key, setting in recipe.settings().items()
        if setting.value != original[key] and not setting.is_path
    }


def changed_by(recipe: Recipe, edited: dict[str, Any]) -> Recipe:
    """The recipe with the `edited` fields' values."""
    changes = {key: value for key, value in edited.items() if key != PARTNERS}
    if PARTNERS in edited:  # what has been taken out of that field is as the recipe comes
        original = RECIPES[recipe.name].values()
        recipe = recipe.change({key: original[key] for key in changed_settings(recipe) if "." in key})
        changes |= parse_changes(edited[PARTNERS].split())
    if any(key.strip().endswith(("_file", "-file")) for key in changes):
        raise UserError("A file has to be uploaded; the page takes no paths.")
    return recipe.change(changes)


def _outlook(recipe: Recipe) -> Markup:
    seconds = recipe.expected_seconds(RECIPES[recipe.name])
    time = Markup("<p><strong>About {}</strong> on two cores.</p>").format(duration(seconds))
    return time + note(recipe.download_notice(), "strong")


def _partners_field(recipe: Recipe, edited: dict[str, Any]) -> gr.Textbox:
    partners = list(recipe.members)[1:]
    changed = [f"{key}={setting.text}" for key, setting in changed_settings(recipe).items() if "." in key]
    return gr.Textbox(
        edited.get(PARTNERS, " ".join(changed)),
        label=f"Settings of {', '.join(partners)}",
        info="The fields above are those of the main network. Name others as on the command line.",
        placeholder=f"{partners[0]}.epochs=5 {partners[0]}.learning_rate=0.02",
        interactive=True,
    )


def _field(key: str, setting: Setting, edited: dict[str, Any]) -> Component:
    common: dict[str, Any] = {"label": key, "info": setting.help, "interactive": True, "min_width": 210}
    value = edited.get(key, setting.value)
    if setting.choices and isinstance(setting.value, tuple):
        return gr.CheckboxGroup(setting.choices, value=list(value), **common)
    if setting.choices:
        return gr.Dropdown(setting.choices, value=value, filterable=False, **common)
    if key == "encoder":
        return gr.Dropdown(["auto", "none", *KNOWN], value=value, allow_custom_value=True, **common)
    if isinstance(setting.value, bool):
        return gr.Checkbox(value, **common)
    if isinstance(setting.value, int | float):
        return gr.Number(value, step=1 if isinstance(setting.value, int) else "any", **common)  # type: ignore[arg-type]
    text = edited.get(key, setting.text)
    return gr.Textbox(text, lines=min(text.count("\n") + 1, 12), **common)
