"""The section in which a user keeps the list, and sees each model against it.

Every component and event of every tab slows the page's load, so the list's own controls are plain HTML.
"""

import io
import time
from base64 import b64encode
from contextlib import suppress
from html import escape
from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message, progress_of
from demo.hosting.visitors import user_of
from demo.panels.context import TabContext
from demo.panels.fields import RunTimeDropdown, browser_text, in_browser
from demo.panels.must_pass.lists import COLUMNS, LONGEST_TEXT, MOST_TEXTS, Entry, MustPassList, entries_in
from demo.panels.must_pass.verdicts import sheets, verdicts_on
from demo.panels.predict import PredictPanel
from trainers.data.tables import write_table
from trainers.errors import UserError
from trainers.views.markup import note, short_labels

_NOW = "String(performance.now())"
# The second click of two would land on the row that has moved up.
_REMOVES = """element.addEventListener('click', (event) => {
  const keys = event.target.closest('[data-remove]')?.dataset.remove;
  if (keys && event.detail < 2) trigger('click', {keys});
});"""
_STYLE = """
button { padding: 4px 8px; color: var(--bad); }
summary { margin-top: 8px; cursor: pointer; }
"""


def must_pass_panel(tab: TabContext, predict: PredictPanel) -> None:
    with gr.Accordion("Texts that must pass", open=False, elem_classes=["section", "must-pass"]) as section:
        text = gr.Textbox(predict.box.value, label="Text to add", max_lines=4)
        label = RunTimeDropdown(label="Its right answer", interactive=True)
        add_button = gr.Button("Add to the list", variant="primary")
        results = gr.HTML(js_on_load=_REMOVES, css_template=_STYLE, min_height=40, elem_classes="verdicts")
        upload = gr.File(label="Add a table of texts and labels", height=130)
        every_model = gr.Checkbox(label="Check every model, whatever it has to load", container=False)
        # It changes when the view is out of date, and is empty while the section is shut: no request is sent.
        stale = browser_text()

    in_browser([section.expand], f"() => {_NOW}", None, stale)
    in_browser([section.collapse], "() => ''", None, stale)
    outdating = [tab.model.change, tab.model_version.change, every_model.change, *tab.shown]
    in_browser(outdating, f"(stale) => stale && {_NOW}", stale, stale)
    in_browser([predict.box.change], "(text) => text", predict.box, text)

    def list_of(request: gr.Request) -> MustPassList:
        return MustPassList(tab.workspace.files, user_of(request), tab.trainer.name)

    def check_list(
        is_open: str, choice: str | None, every: bool, request: gr.Request, bar: gr.Progress = gr.Progress()
    ) -> dict:
        if not is_open:
            return gr.skip()
        try:
            entries = list_of(request).entries()
        except UserError as error:
            return {results: note(plain_message(error), "strong")}
        shown = _about(tab, request, len(entries))
        if entries:
            verdicts = verdicts_on(entries, tab, request, every, progress_of(bar, tab.workspace.file_seconds))
            shown += sheets(entries, verdicts) + _whole_list_controls(entries, tab.trainer.name)
        labels = list(dict.fromkeys(name for head in _classes(tab, request, choice) for name in head))
        return {
            results: shown,
            label: gr.update(choices=list(zip(short_labels(labels), labels, strict=True))),
        }

    def add_text(typed: str | None, answer: str | None, choice: str | None, request: gr.Request) -> str:
        list_of(request).add([Entry.checked(typed, answer)], _classes(tab, request, choice))
        return str(time.time())

    def add_table(path: str, choice: str | None, request: gr.Request) -> dict:
        try:
            entries, remarks = entries_in(Path(path))
            list_of(request).add(entries, _classes(tab, request, choice))
        except UserError as error:  # the field is cleared, for the next try
            gr.Warning(escape(plain_message(error)))
            return {upload: None}
        if remarks:
            gr.Warning(escape(" ".join(remarks)), None)
        return {upload: None, stale: str(time.time())}

    def remove_texts(clicked: gr.EventData, request: gr.Request) -> str:
        list_of(request).remove(str(clicked.keys).split())
        return str(time.time())

    busy = {"show_progress": "minimal", "show_progress_on": results, "concurrency_id": "must-pass"}
    on([stale.change], check_list, [stale, tab.model, every_model], [results, label], **busy)
    on([add_button.click], add_text, [text, label, tab.model], stale, trigger_mode="multiple")
    on([upload.upload], add_table, [upload, tab.model], [upload, stale])
    on([results.click], remove_texts, None, stale, trigger_mode="multiple")


def _classes(tab: TabContext, request: gr.Request, chosen: str | None) -> list[list[str]]:
    """Of each head of the chosen model, and of the tab's models on offer."""
    classes = []
    for choice in [chosen, *(name for _, name in tab.workspace.served_choices(tab.trainer.name))]:
        with suppress(UserError):  # there is no model yet, or it has been deleted
            classes += [task.labels for task in tab.card(request, choice).tasks]
    return classes


def _about(tab: TabContext, request: gr.Request, entries: int) -> Markup:
    about = (
        "Every model and run of this tab is checked against your list. "
        f"It has {entries} of at most {MOST_TEXTS} texts, each of up to {LONGEST_TEXT:,} characters."
    )
    if not user_of(request).is_owner:
        hours = tab.workspace.files.limits.run_hours
        about += f" It is yours alone, and is deleted {hours:g} hours after your last change: download it."
    return note(about)


def _whole_list_controls(entries: list[Entry], tab: str) -> Markup:
    write_table(csv := io.StringIO(), COLUMNS, entries)
    return Markup(
        '<p><a download="{}-must-pass.csv" href="data:text/csv;base64,{}">Download the list</a> '
        "for <code>evaluate --min-accuracy</code></p>"
        "<details><summary>Empty the list</summary>"
        '<button data-remove="{}">Remove every text for good</button></details>'
    ).format(
        tab, b64encode(csv.getvalue().encode("utf-8-sig")).decode(), " ".join(entry.key for entry in entries)
    )
