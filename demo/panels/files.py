"""Label every row of a file, or score a file that has labels."""

from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import on, progress_of
from demo.markup import note, shorten, table
from demo.panels.context import TabContext
from demo.panels.report import score_sheet
from demo.uploads import FORMATS, download_path, open_upload
from trainers.data.table_dataset import column_to_use, match_labels, summarize
from trainers.data.tables import choose_label_column, read_labelled
from trainers.engine.evaluation import score_examples, task_with_labels
from trainers.engine.labelling import label_table, text_column_for
from trainers.errors import UserError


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
        columns, text, label = [], None, None
        if path:
            rows, classifier = open_upload(path), tab.classifier(request, choice)
            columns, text = rows.columns, text_column_for(classifier, rows)
            try:
                label = choose_label_column(rows, text, column_to_use(rows, "", classifier.card.columns[1]))
            except UserError:  # a file to be labelled has none
                label = None
        lists = [gr.update(choices=columns, value=value) for value in (text, label)]
        return [*lists, gr.update(visible=False), ""]

    def label(
        path: str | None,
        text: str | None,
        explained: bool,
        choice: str | None,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),
    ) -> tuple[dict, Markup]:
        rows, classifier = open_upload(path), tab.classifier(request, choice)
        source = Path(rows.name)
        target = download_path(
            f"{source.stem}-labelled{'.xlsx' if source.suffix.lower() == '.xlsx' else '.csv'}"
        )
        columns, first_rows = label_table(
            classifier, rows, target, text or "", None, explained, progress_of(progress)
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
        opened, classifier = open_upload(path), tab.classifier(request, choice)
        rows = read_labelled(opened, text or "", label or "")
        task = task_with_labels(classifier, rows.label_names)
        examples = match_labels(rows, task.labels, opened.name)
        scored = score_examples(classifier, task.name, examples, opened.name, progress_of(progress))
        head = f" with the {task.name} head" * (len(classifier.card.tasks) > 1)
        summary = note(f"Scored {len(examples):,} rows of {opened.name}{head}.", "success")
        return summary + note(" ".join(summarize(rows))) + score_sheet(scored.scores)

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
