"""Label every row of a file, or score a file that has labels."""

from contextlib import suppress
from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import on, progress_of
from demo.panels.context import TabContext
from demo.panels.report import score_sheet
from demo.views.markup import note, shorten, table
from trainers.data.table_dataset import column_to_use
from trainers.data.tables import Table, choose_label_column, choose_text_column, read_labelled
from trainers.errors import UserError
from trainers.insight.evaluation import score_rows
from trainers.insight.labelling import label_file

FORMATS = "CSV, TSV, xlsx, JSON Lines or zip"


def guessed_columns(rows: Table | None, trained_on: tuple[str, str] = ("", "")) -> list[dict]:
    """Updates for the lists of text and label columns."""
    text = label = None
    if rows is not None:
        with suppress(UserError):  # a file to be labelled has no labels
            text = choose_text_column(rows, column_to_use(rows, "", trained_on[0]))
            label = choose_label_column(rows, text, column_to_use(rows, "", trained_on[1]))
    return [
        gr.update(choices=rows.columns if rows is not None else [], value=value) for value in (text, label)
    ]


def files_panel(tab: TabContext) -> None:
    with gr.Accordion("Label or score a file", open=False, elem_classes="section"):
        upload = gr.File(label=f"A table: {FORMATS}", height=130)
        with gr.Row():
            text_column = gr.Dropdown(label="Column to read", interactive=True, filterable=False)
            label_column = gr.Dropdown(label="Right answers, for scoring", interactive=True, filterable=False)
        explain = gr.Checkbox(label="Add a column that says why (much slower)", container=False)
        with gr.Row():
            label_button = gr.Button("Label every row", variant="primary")
            score_button = gr.Button("Score it")
        download = gr.File(label="Labelled file", visible=False, interactive=False)
        result = gr.HTML(min_height=40)

    def guess_columns(path: str | None, choice: str | None, request: gr.Request) -> list:
        lists = guessed_columns(None)
        if path:
            lists = guessed_columns(tab.workspace.open_upload(path), tab.card(request, choice).columns)
        return [*lists, gr.update(visible=False), ""]

    def label(
        path: str | None,
        text: str | None,
        explained: bool,
        choice: str | None,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),
    ) -> tuple[dict, Markup]:
        rows = tab.workspace.open_upload(path)
        source = Path(rows.name)
        target = tab.workspace.download_path(
            request, f"{source.stem}-labelled{'.xlsx' if source.suffix.lower() == '.xlsx' else '.csv'}"
        )
        columns, first_rows = tab.ask(
            request,
            choice,
            label_file,
            Path(path or ""),
            rows.limits,
            target,
            text or "",
            explained,
            progress=progress_of(progress, tab.workspace.file_seconds),
        )
        preview = [[shorten("" if cell is None else str(cell), 80) for cell in row] for row in first_rows]
        summary = note(f"Labelled {rows.row_count:,} rows. These are the first.", "success")
        return gr.update(value=str(target), visible=True), summary + table(columns, preview)

    def score(
        path: str | None,
        text: str | None,
        label: str | None,
        choice: str | None,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),
    ) -> Markup:
        opened = tab.workspace.open_upload(path)
        rows, report = (
            read_labelled(opened, text or "", label or ""),
            progress_of(progress, tab.workspace.file_seconds),
        )
        scored = tab.ask(request, choice, score_rows, rows, opened.name, None, progress=report)
        head = f" with the {scored.task} head" * (len(tab.card(request, choice).tasks) > 1)
        summary = note(f"Scored {scored.scores.examples:,} rows of {opened.name}{head}.", "success")
        return summary + note(" ".join(scored.remarks)) + score_sheet(scored.scores)

    busy = {
        "show_progress": "full",
        "show_progress_on": result,
        "trigger_mode": "once",
        "concurrency_id": "files",
        "concurrency_limit": 2,
    }
    on([upload.change], guess_columns, [upload, tab.model], [text_column, label_column, download, result])
    on([label_button.click], label, [upload, text_column, explain, tab.model], [download, result], **busy)
    on([score_button.click], score, [upload, text_column, label_column, tab.model], result, **busy)
