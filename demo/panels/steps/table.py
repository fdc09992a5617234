"""The first step: bring a table and say how to read it, or go on with an earlier one."""

import csv
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import Trigger, on, plain_message
from demo.hosting.visitors import user_of
from demo.panels.context import TabContext
from demo.panels.fields import RunTimeDropdown, in_browser
from demo.panels.files import FORMATS, encoding_field, encoding_note
from demo.panels.steps.stepper import Stepper
from demo.views.overview import earlier_tables, overview
from trainers.data.tables import (
    Table,
    choose_label_column,
    choose_text_column,
    columns_of,
    label_choices,
    text_reader,
    write_table,
)
from trainers.errors import UserError
from trainers.labelling.coach import download_size, suitable_encoder
from trainers.labelling.giving_back import ADDED_LABELS
from trainers.labelling.tables import Brought
from trainers.labelling.work import title_of
from trainers.storage import ASSETS
from trainers.views.markup import note

SAMPLE = ASSETS / "support-tickets.csv"
_NO_LABELS, _NO_WORK = ("No labels yet", ""), ("Nothing: start afresh", "")
_PICKS_WORK = """element.addEventListener('click', (event) => {
  const button = event.target.closest('button[value]');
  if (button?.name === 'delete') trigger('click', {work: button.value});
  if (button?.name === 'open') {
    element.dispatchEvent(new CustomEvent('open-work', {detail: {work: button.value}, bubbles: true}));
  }
});"""


def table_panel(tab: TabContext, steps: Stepper, work: gr.HTML) -> list[Trigger]:
    """`work` holds the name of the work that the later steps are about. Returns triggers for a new upload."""
    workspace, works = tab.workspace, tab.workspace.works
    upload = gr.File(label="Your table", height=170, elem_classes="upload")
    with gr.Column(elem_classes="without-table"):
        gr.HTML(note(f"One text a row, with or without labels: {FORMATS}."))
        with gr.Row():
            sample, bare = gr.Button("Try a sample table"), gr.Button("Try it without labels")
            no_file = gr.Button("No file: type examples")
        download = gr.HTML()
    with gr.Column(elem_classes="with-table"):
        with gr.Row():
            text = RunTimeDropdown(label="Text columns", multiselect=True, interactive=True, min_width=220)
            label = RunTimeDropdown(label="Label column", interactive=True, filterable=False, min_width=150)
            encoding = encoding_field()
            into = RunTimeDropdown(
                label="Add these rows to", interactive=True, filterable=False, visible=False
            )
        onward = gr.Button("Continue", variant="primary", interactive=False, elem_classes="continue")
        looked_over = gr.HTML(elem_classes="overview")
    earlier = gr.HTML(js_on_load=_PICKS_WORK, elem_classes="earlier")
    reading = [upload, text, label, encoding]

    def read(path: str | None, texts: list[str] | None, labels: str | None, named: str | None) -> Brought:
        opened = workspace.open_upload(path, named)
        return Brought.read(Path(path or ""), opened, named or "", ", ".join(texts or []), labels or "")

    def guess_columns(path: str | None, named: str | None) -> list[dict]:
        try:
            return _guessed_columns(workspace.open_upload(path, named))
        except UserError:  # the overview that follows says why
            return [gr.update(choices=[], value=[]), gr.update(choices=[], value=None)]

    def download_note(texts: Iterable[str], request: gr.Request) -> Markup:
        name = suitable_encoder(list(texts), works.encoders(user_of(request)))
        size = download_size(name)
        return note(f"Labelling here first downloads the encoder {name} ({size} MB), once." if size else None)

    def look_over(request: gr.Request, path: str | None, *choices: str) -> list:
        stuck = gr.update(value="Continue", interactive=False)
        if not path:
            return ["", stuck]
        try:
            brought = read(path, *choices)  # type: ignore[arg-type]
        except UserError as error:
            return [note(plain_message(error), "failure"), stuck]
        if not brought.is_labelled:
            works.coach.warm_up()
        texts = filter(None, map(text_reader(brought.table, brought.text_column), brought.table.sample))
        title = "Continue to training →" if brought.is_labelled else "Start labelling →"
        shown = download_note(texts, request) + overview(brought) + encoding_note(brought.table)
        return [shown, gr.update(value=title, interactive=True)]

    def bring(request: gr.Request, target: str | None, *values: str) -> list[str]:
        brought = read(*values)  # type: ignore[arg-type]
        name, had_it = works.bring(user_of(request), brought, target or "")
        if had_it:
            gr.Info("This file is here already, so you go on where you left off.")
        return [name, "train" if brought.is_labelled else "label"]

    def bring_if_passed_over(request: gr.Request, step: str, name: str, target: str, *values: str) -> object:
        """Whoever turns to a later step means the table that they have just uploaded."""
        if name or not values[0] or step not in ("label", "train"):
            return gr.skip()
        return bring(request, target, *values)[0]

    def list_works(request: gr.Request, step: str, target: str | None) -> object:
        if step != "table":
            return gr.skip()
        listed = works.listed(user_of(request))
        choices = [_NO_WORK, *((title_of(found.files), found.folder.name) for found in listed)]
        offer = gr.update(choices=choices, visible=bool(listed))
        if target not in [value for _, value in choices]:
            offer["value"] = ""
        return [earlier_tables(listed), offer, download_note([], request)]

    def delete_work(request: gr.Request, name: str, clicked: gr.EventData) -> object:
        works.delete(user_of(request), str(clicked.work))
        return "" if name == clicked.work else gr.skip()

    def copy_of_sample(request: gr.Request) -> str:
        return str(shutil.copy(SAMPLE, workspace.download_path(request, SAMPLE.name)))

    def sample_without_labels(request: gr.Request) -> str:
        with SAMPLE.open(encoding="utf-8", newline="") as file:
            header, *rows = (row[:2] for row in csv.reader(file))
        write_table(target := workspace.download_path(request, "unlabelled-tickets.csv"), header, rows)
        return str(target)

    def begin_empty(request: gr.Request) -> list[str]:
        return [works.begin(user_of(request)), "label"]

    busy = {"show_progress": "minimal", "show_progress_on": looked_over}
    on([sample.click], copy_of_sample, None, upload)
    on([bare.click], sample_without_labels, None, upload)
    on([no_file.click], begin_empty, None, [work, steps.step], trigger_mode="once")
    in_browser([upload.change], "() => ['', '']", None, [encoding, into])  # chosen for the last table
    changed = [upload.change, text.input, label.input, encoding.input, into.input]
    in_browser(changed, "() => ''", None, work)
    in_browser([upload.change], "() => ({__type__: 'update', interactive: false})", None, onward)
    guessed = on([upload.change, encoding.change], guess_columns, [upload, encoding], [text, label], **busy)
    on([*guessed, text.input, label.input], look_over, reading, [looked_over, onward], **busy)
    on([onward.click], bring, [into, *reading], [work, steps.step], trigger_mode="once", **busy)
    on([steps.step.change], bring_if_passed_over, [steps.step, work, into, *reading], work)
    deleted = on([earlier.click], delete_work, work, work)
    on([*tab.shown, steps.step.change, *deleted], list_works, [steps.step, into], [earlier, into, download])
    return [upload.change]


def _guessed_columns(opened: Table) -> list[dict]:
    texts, label = [], ""
    with suppress(UserError):  # it may have no labels
        texts = columns_of(opened, text := choose_text_column(opened))
        given_back = [name for name in opened.columns if name.endswith(ADDED_LABELS)]
        label = choose_label_column(opened, text, given_back[-1] if given_back else "")
    labels = [(name, name) for name in dict.fromkeys([*label_choices(opened), label]) if name]
    is_empty = label in opened.empty_columns
    return [
        gr.update(choices=opened.columns, value=texts),
        gr.update(choices=[_NO_LABELS, *labels], value="" if is_empty else label),
    ]
