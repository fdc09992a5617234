"""Links that hold a tab, a model and a text. The server stores nothing for them.

The text stands after the `#`, which has room for a long one and stays out of every log.
"""

import json
from typing import TYPE_CHECKING

import gradio as gr

from demo.events import on
from demo.panels.context import TabContext

if TYPE_CHECKING:
    from demo.panels.predict import PredictPanel

_MAKE = """(text, model) => {
  const link = new URL(location.pathname, location.origin);
  link.search = new URLSearchParams({tab: %s, model: model ?? ''});
  link.hash = new URLSearchParams({text: text ?? ''});
  navigator.clipboard?.writeText(link.href).catch(() => {});
  return [link.href, model];
}"""
_READ = """() => {
  addEventListener('hashchange', () => location.reload());
  const query = new URLSearchParams(location.search);
  return [query.get('tab'), query.get('model'), new URLSearchParams(location.hash.slice(1)).get('text')];
}"""
_REMEMBER = """() => {
  const name = %s, query = new URLSearchParams(location.search);
  if (query.get('tab') !== name) history.replaceState(null, '', `?tab=${name}`);
}"""


def link_field(tab: TabContext, box: gr.Textbox, button: gr.Button) -> None:
    """Shows the link as well as copying it: a page without HTTPS may not use the clipboard."""
    field = gr.Textbox(
        label="Link", visible=False, interactive=False, max_lines=1, buttons=["copy"], elem_classes="link"
    )

    def show(link: str, choice: str | None) -> dict:
        private = tab.workspace.public and choice not in tab.workspace.offers
        reach = "This model is yours alone: it opens only in this browser." if private else ""
        return gr.update(value=link, visible=True, info=f"It opens this tab, model and text. {reach}")

    on([button.click], show, [box, tab.model], field, js=_MAKE % json.dumps(tab.trainer.name))
    hide = "() => ({__type__: 'update', visible: false})"  # it no longer matches what is on show
    gr.on([box.change, tab.model.change], None, None, field, js=hide, api_visibility="private")


def remember_in_address(tab: gr.Tab) -> None:
    """So that a refresh comes back to this tab."""
    tab.select(None, js=_REMEMBER % json.dumps(tab.id), api_visibility="private")


def follow_link(
    page: gr.Blocks,
    tabs: gr.Tabs,
    panels: dict[str, tuple[TabContext, "PredictPanel"]],
    first_shown: gr.State,
) -> None:
    """On loading, fill in what the address asks for. `first_shown` changes if the first tab stays in view."""
    names = [tab.id for tab in tabs.children]  # type: ignore[attr-defined]

    def follow(name: str | None, model: str | None, text: str | None, request: gr.Request) -> dict:
        name = name if name in names else names[0]
        updates: dict = {first_shown: name == names[0]}
        if name != names[0]:  # otherwise leave the tabs alone: the visitor may have chosen one meanwhile
            updates[tabs] = gr.update(selected=name)
        if name in panels and text is not None:
            tab, predict = panels[name]
            updates |= {predict.box: text, tab.model: tab.model_update(request, model)}
            if updates[tab.model]["value"] != model:
                gr.Warning(
                    "The link’s model is private, or is gone. Any answer here is another model’s.", None
                )
        return updates

    parts = [gr.Textbox(visible=False) for _ in ("tab", "model", "text")]
    fields = [field for tab, predict in panels.values() for field in (predict.box, tab.model)]
    on([page.load], follow, parts, [tabs, first_shown, *fields], js=_READ)
