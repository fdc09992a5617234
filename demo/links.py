"""Links that hold a tab, a model and a text. The server stores nothing for them.

The text stands after the `#`, which has room for a long one and stays out of every log.
What is typed later is kept for a reload in `history.state`, and so stays out of the browser's history too.
"""

import json

import gradio as gr

from demo.events import Trigger, on
from demo.panels.context import TabContext
from demo.panels.fields import in_browser
from demo.panels.predict import PredictPanel

_READ = """() => {
  addEventListener('hashchange', () => location.reload());
  for (const act of ['click', 'keydown', 'input']) addEventListener(act, () => window.userActed = true, true);
  const query = new URLSearchParams(location.search), hash = new URLSearchParams(location.hash.slice(1));
  const {model, text} = history.state?.shown ?? {model: query.get('model'), text: hash.get('text')};
  return [query.get('tab'), model, text];
}"""
_REMEMBER = """(text, model) => {
  const {name, first, selected} = %s;
  const query = new URLSearchParams(location.search), hash = new URLSearchParams(location.hash.slice(1));
  const inView = (query.get('tab') ?? first) === name;
  // Gradio selects the first tab as the page loads, whichever tab the link names.
  if (!window.userActed && (name === first || inView)) return;
  if (!selected && !inView) return;
  const linked = inView && query.get('model') === model && hash.get('text') === text;
  try {
    history.replaceState({shown: {model, text}}, '', linked ? location.href : `?tab=${name}`);
  } catch {}  // Safari refuses more than 100 in 10 s; leaving the box tries again
}"""


def follow_link(
    page: gr.Blocks,
    tabs: gr.Tabs,
    panels: dict[str, tuple[TabContext, PredictPanel]],
    first_shown: gr.State,
) -> None:
    """On loading, fill in what the address asks for. `first_shown` changes if the first tab stays in view."""
    tab_items = [child for child in tabs.children if isinstance(child, gr.Tab)]
    names = [str(item.id) for item in tab_items]

    def follow(name: str | None, model: str | None, text: str | None, request: gr.Request) -> dict:
        name = name if name in names else names[0]
        updates: dict = {first_shown: name == names[0]}
        if name != names[0]:  # otherwise leave the tabs alone: the visitor may have chosen one meanwhile
            updates[tabs] = gr.update(selected=name)
        if name in panels and text is not None:
            tab, predict = panels[name]
            updates[tab.model] = tab.model_update(request, model)
            if text != predict.box.value:  # again, the visitor may have begun to type
                updates[predict.box] = text
            if model and updates[tab.model]["value"] != model:
                gr.Warning(
                    "The link’s model is private, or is gone. Any answer here is another model’s.", None
                )
        return updates

    parts = [gr.Textbox(visible=False) for _ in ("tab", "model", "text")]
    fields = [field for tab, predict in panels.values() for field in (predict.box, tab.model)]
    on([page.load], follow, parts, [tabs, first_shown, *fields], js=_READ)
    for item in tab_items:
        _remember_for_reload(item, names[0], panels.get(str(item.id)))


def _remember_for_reload(item: gr.Tab, first: str, panel: tuple[TabContext, PredictPanel] | None) -> None:
    """The address stays a link for as long as that is what is on show, and then names only the tab."""
    fields: list[gr.Textbox | gr.Dropdown] = [panel[1].box, panel[0].model] if panel else []

    def remember(triggers: list[Trigger], selected: bool) -> None:
        script = _REMEMBER % json.dumps({"name": item.id, "first": first, "selected": selected})
        in_browser(triggers, script, fields)

    remember([item.select], selected=True)
    if panel:
        remember([trigger for field in fields for trigger in (field.change, field.blur)], selected=False)
