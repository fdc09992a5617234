"""The section in which a user keeps the list, and sees each model against it."""

import time
from contextlib import suppress
from html import escape
from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message
from demo.hosting.visitors import user_of
from demo.panels.context import TabContext
from demo.panels.fields import RunTimeDropdown, browser_text, in_browser
from demo.panels.must_pass.lists import COLUMNS, LONGEST_TEXT, MOST_TEXTS, Entry, MustPassList, entries_in
from demo.panels.must_pass.verdicts import sheets, verdicts_on
from demo.panels.predict import PredictPanel
from demo.views.markup import excerpt, note, short_label, short_labels
from trainers.data.tables import write_table
from trainers.errors import UserError

_NOW = "String(performance.now())"


def must_pass_panel(tab: TabContext, predict: PredictPanel) -> None:
    with gr.Accordion("Texts that must pass", open=False, elem_classes=["section", "must-pass"]) as section:
        about = gr.HTML()
        with gr.Row(equal_height=True):
            text = gr.Textbox(predict.box.value, label="Text to add", max_lines=4, scale=3, min_width=240)
            label = RunTimeDropdown(label="Its right answer", interactive=True, scale=2)
        add_button = gr.Button("Add to the list", variant="primary")
        results = gr.HTML(elem_classes="verdicts")
        with gr.Column(visible=False) as with_entries:
            every_model = gr.Checkbox(label="Check every model, whatever it has to load", container=False)
            unwanted = RunTimeDropdown(label="Texts to remove", multiselect=True, interactive=True)
            with gr.Row():
                all_button, remove_button = gr.Button("Choose all"), gr.Button("Remove them")
                download_button = gr.Button("Download the list")
            download = gr.File(label="For evaluate --min-accuracy", visible=False, interactive=False)
        upload = gr.File(label="Add a table of texts and labels", height=130)

    # Each changes when its view is out of date. They stay empty while the section is shut, which so costs
    # no request.
    stale_fields, stale_results = browser_text(), browser_text()
    stale = [stale_fields, stale_results]
    in_browser([section.expand], f"() => [{_NOW}, {_NOW}]", None, stale)
    in_browser([section.collapse], "() => ['', '']", None, stale)
    for mark, own_trigger in (stale_fields, tab.model.change), (stale_results, every_model.change):
        triggers = [own_trigger, tab.model_version.change, *tab.shown]
        in_browser(triggers, f"(mark) => mark && {_NOW}", mark, mark)
    in_browser([predict.box.change], "(text) => text", predict.box, text)

    def list_of(request: gr.Request) -> MustPassList:
        return MustPassList(tab.workspace.files, user_of(request), tab.trainer.name)

    def changed() -> dict:
        return dict.fromkeys(stale, str(time.time())) | {download: gr.update(visible=False)}

    def describe_list(mark: str, choice: str | None, request: gr.Request) -> dict:
        if not mark:
            return gr.skip()
        try:
            entries = list_of(request).entries()
        except UserError as error:
            return {about: note(plain_message(error), "strong")}
        labels = list(dict.fromkeys(name for head in _classes(tab, request, choice) for name in head))
        named = [
            (f"{number}. {excerpt(entry.text, 40)} ({short_label(entry.label, 20)})", entry.key)
            for number, entry in enumerate(entries, 1)
        ]
        return {
            about: _about(tab, request, len(entries)),
            label: gr.update(choices=list(zip(short_labels(labels), labels, strict=True))),
            unwanted: gr.update(choices=named),
            with_entries: gr.update(visible=bool(entries)),
        }

    def check_list(mark: str, every: bool, request: gr.Request, bar: gr.Progress = gr.Progress()) -> Markup:
        with suppress(UserError):  # `describe_list` tells of it
            if mark and (entries := list_of(request).entries()):
                return sheets(entries, verdicts_on(entries, tab, request, every, bar))
        return Markup("")

    def add_text(typed: str | None, answer: str | None, choice: str | None, request: gr.Request) -> dict:
        list_of(request).add([Entry.checked(typed, answer)], _classes(tab, request, choice))
        return changed()

    def add_table(path: str, choice: str | None, request: gr.Request) -> dict:
        try:
            entries, remarks = entries_in(Path(path))
            list_of(request).add(entries, _classes(tab, request, choice))
        except UserError as error:  # the field is cleared, for the next try
            gr.Warning(escape(plain_message(error)), title="That did not work")
            return {upload: None}
        if remarks:
            gr.Warning(escape(" ".join(remarks)), None, title="About that table")
        return changed() | {upload: None}

    def choose_all(request: gr.Request) -> list[str]:
        return [entry.key for entry in list_of(request).entries()]

    def remove_texts(keys: list[str] | None, request: gr.Request) -> dict:
        if not keys or not isinstance(keys, list):
            raise UserError("Choose the texts to remove first.")
        list_of(request).remove(keys)
        return changed() | {unwanted: []}

    def write_list(request: gr.Request) -> dict:
        target = tab.workspace.download_path(request, f"{tab.trainer.name}-must-pass.csv")
        write_table(target, COLUMNS, list_of(request).entries())
        return gr.update(value=str(target), visible=True)

    busy = {"show_progress": "minimal", "concurrency_id": "must-pass", "concurrency_limit": 2}
    on(
        [stale_fields.change],
        describe_list,
        [stale_fields, tab.model],
        [about, label, unwanted, with_entries],
    )
    on([stale_results.change], check_list, [stale_results, every_model], results, **busy)
    on([add_button.click], add_text, [text, label, tab.model], [*stale, download], trigger_mode="multiple")
    on([upload.upload], add_table, [upload, tab.model], [*stale, download, upload])
    on([all_button.click], choose_all, None, unwanted)
    on([remove_button.click], remove_texts, unwanted, [*stale, download, unwanted], trigger_mode="once")
    on([download_button.click], write_list, None, download)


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
