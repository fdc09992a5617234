"""Label every row of a file, or score a file that has labels."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message, progress_of
from demo.panels.context import TabContext
from demo.panels.fields import RunTimeDropdown
from trainers.data import tables
from trainers.data.table_dataset import column_to_use
from trainers.data.tables import Table, choose_label_column, choose_text_column, label_choices, read_labelled
from trainers.errors import UserError
from trainers.insight.evaluation import score_rows
from trainers.insight.labelling import label_file, promise_of
from trainers.views.markup import heading, join, note, shorten, table
from trainers.views.report import score_sheet

FORMATS = ", ".join(tables.FORMATS)
_ENCODINGS = {
    "utf-8": "Unicode",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_FIRST_ROWS = 4
_PRECISIONS = [("Any", 0), *((f"{share}%", share / 100) for share in (70, 80, 85, 90, 95, 98, 99))]


def encoding_field() -> gr.Dropdown:
    choices = [("Detect", ""), *((f"{name} ({script})", name) for name, script in _ENCODINGS.items())]
    return gr.Dropdown(
        choices, value="", label="Encoding", allow_custom_value=True, interactive=True, min_width=240
    )


def encoding_note(opened: Table) -> Markup:
    found = opened.origin.encoding
    return note(found and f"Read as {found}. If letters look wrong, choose or type another encoding.")


def guessed_columns(rows: Table | None, trained_on: tuple[str, str] = ("", "")) -> list[dict]:
    """Updates for the lists of text and label columns."""
    if rows is None:
        return [gr.update(choices=[], value=None), gr.update(choices=[], value=None)]
    text = label = None
    with suppress(UserError):  # a file to be labelled has no labels
        text = choose_text_column(rows, column_to_use(rows, "", trained_on[0]))
        label = choose_label_column(rows, text, column_to_use(rows, "", trained_on[1]))
    texts = list(dict.fromkeys(filter(None, [*rows.columns, text])))  # the guess may join several
    labels = list(dict.fromkeys(filter(None, [*label_choices(rows), label])))
    return [gr.update(choices=texts, value=text), gr.update(choices=labels, value=label)]


def _preview(columns: list[str], rows: Iterable[Sequence[object]]) -> Markup:
    return table(columns, [[shorten("" if cell is None else str(cell), 80) for cell in row] for row in rows])


def files_panel(tab: TabContext) -> None:
    with gr.Accordion("Label or score a file", open=False, elem_classes="section"):
        upload = gr.File(label=f"A table: {FORMATS}", height=130)
        with gr.Row():
            text_column = RunTimeDropdown(label="Column to read", interactive=True, filterable=False)
            label_column = RunTimeDropdown(
                label="Right answers, for scoring", interactive=True, filterable=False
            )
            encoding = encoding_field()
        with gr.Row():
            precision = gr.Dropdown(
                _PRECISIONS,
                value=0,
                label="Precision",
                info="Label only the rows that it gets right this often, and mark the rest for a person.",
                filterable=False,
                interactive=True,
                min_width=280,
            )
            promise = gr.HTML()
        explain = gr.Checkbox(label="Add a column that says why (much slower)", container=False)
        with gr.Row():
            label_button = gr.Button("Label every row", variant="primary")
            score_button = gr.Button("Score it")
        download = gr.File(label="Labelled file", visible=False, interactive=False)
        result = gr.HTML(min_height=40)

    def guess_columns(path: str | None, choice: str | None, named: str | None, request: gr.Request) -> list:
        no_download = gr.update(visible=False)
        if not path:
            return [*guessed_columns(None), no_download, ""]
        try:
            trained_on = tab.card(request, choice).columns if choice else ("", "")
            opened = tab.workspace.open_upload(path, named).expecting(*trained_on)
        except UserError as error:  # in place of the last file's result
            return [*guessed_columns(None), no_download, note(plain_message(error), "failure")]
        first = _preview(opened.columns, (row.cells for row in islice(opened.rows(), _FIRST_ROWS)))
        shown = heading("First rows") + first + encoding_note(opened)
        return [*guessed_columns(opened, trained_on), no_download, shown]

    def label(
        path: str | None,
        text: str | None,
        explained: bool,
        wanted: float | None,
        choice: str | None,
        named: str | None,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),
    ) -> tuple[dict, Markup]:
        if not path:
            raise UserError("Upload a file first.")
        target, labelled = tab.ask(
            request,
            choice,
            label_file,
            Path(path),
            tab.workspace.table_limits,
            tab.workspace.download_path(request, "labelled").parent,
            text or "",
            named or "",
            explained,
            wanted or None,
            progress=progress_of(progress, tab.workspace.file_seconds),
        )
        summary = note(f"Labelled {labelled.rows:,} rows. These are the first.", "success")
        shown = summary + _preview(labelled.columns, labelled.first_rows) + note(" ".join(labelled.remarks))
        return gr.update(value=str(target), visible=True), shown

    def score(
        path: str | None,
        text: str | None,
        label: str | None,
        choice: str | None,
        named: str | None,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),
    ) -> Markup:
        opened = tab.workspace.open_upload(path, named).expecting(*tab.card(request, choice).columns)
        rows = read_labelled(opened, text or "", label or "")
        report = progress_of(progress, tab.workspace.file_seconds)
        scored = tab.ask(request, choice, score_rows, rows, opened.name, None, progress=report)
        head = f" with the {scored.head} head" if scored.head else ""
        summary = note(f"Scored {scored.scores.examples:,} rows of {opened.name}{head}.", "success")
        return summary + note(" ".join(scored.remarks)) + score_sheet(scored.scores)

    def show_promise(wanted: float | None, choice: str | None, request: gr.Request) -> Markup:
        if not (wanted and choice):
            return Markup("")
        return join(note(promise_of(task, wanted)) for task in tab.card(request, choice).tasks)

    on(
        [precision.change, tab.model.change, tab.model_version.change],
        show_promise,
        [precision, tab.model],
        promise,
    )
    busy = {
        "show_progress": "full",
        "show_progress_on": result,
        "trigger_mode": "once",
        "concurrency_id": "files",
        "concurrency_limit": 2,
    }
    reading = [tab.model, encoding]
    shown = [text_column, label_column, download, result]
    on([upload.change], lambda: "", None, encoding)  # it was chosen for the last file
    on([upload.change, encoding.change], guess_columns, [upload, *reading], shown)
    on(
        [label_button.click],
        label,
        [upload, text_column, explain, precision, *reading],
        [download, result],
        **busy,
    )
    on([score_button.click], score, [upload, text_column, label_column, *reading], result, **busy)
