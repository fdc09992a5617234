"""The tab for the user's own table: look it over, train, use the model."""

import shutil

import gradio as gr
import numpy as np
from markupsafe import Markup

from demo.events import on, plain_message
from demo.panels.context import TabContext
from demo.panels.fields import RunTimeDropdown
from demo.panels.files import FORMATS, encoding_field, encoding_note, guessed_columns
from demo.panels.mistakes import nearest_panel, suspects_panel
from demo.panels.moving import closing_panels
from demo.panels.predict import PredictPanel, predict_panel
from demo.panels.textcnn import textcnn_panel
from demo.panels.train import train_panel
from demo.panels.why import reading_panel, why_panel
from demo.views.markup import heading, note, shorten, table, tiles
from trainers import own_data
from trainers.data.dataset import text_key
from trainers.data.tables import LabelledRows, Table, check_trainable, read_labelled
from trainers.errors import UserError
from trainers.storage import ASSETS

TRAINER = own_data.TRAINER
TITLE = "Your data"
LEAD = "Bring a table of texts and labels, in any language. Get a classifier and an honest score."

SAMPLE = ASSETS / "support-tickets.csv"
_PREVIEW_ROWS = 6
_MOST_NOTICES = 2000  # in the page; the run's folder has them all


def build(tab: TabContext) -> PredictPanel:
    if tab.workspace.training:
        _table_panel(tab)
    predict = predict_panel(tab, "Text", lines=2)
    why_panel(tab, predict)
    nearest_panel(tab, predict)
    reading_panel(tab, predict)
    textcnn_panel(tab, predict)
    suspects_panel(tab)
    closing_panels(tab, predict)
    return predict


def _table_panel(tab: TabContext) -> None:
    with gr.Row():
        upload = gr.File(label=f"Your table: {FORMATS}", height=150, scale=3, min_width=280)
        with gr.Column(scale=2, min_width=280):
            with gr.Row():
                text_column = RunTimeDropdown(
                    label="Text column", interactive=True, filterable=False, min_width=120
                )
                label_column = RunTimeDropdown(
                    label="Label column", interactive=True, filterable=False, min_width=120
                )
                encoding = encoding_field()
            sample = gr.Button("Try a sample table")
    overview = gr.HTML(elem_classes="overview")
    with gr.Accordion("A separate test table (optional)", open=False):
        test_upload = gr.File(label="Test table", height=120)

    given = {
        "data_file": upload,
        "test_file": test_upload,
        "text_column": text_column,
        "label_column": label_column,
        "encoding": encoding,
    }
    train_panel(
        tab,
        featured=["architecture", "encoder", "time_budget"],
        given=dict(given),
        folded=False,
        reset_on=[upload.change],
    )

    def guess_columns(path: str | None, named: str | None) -> list[dict]:
        try:
            return guessed_columns(tab.workspace.open_upload(path, named))
        except UserError:  # the overview that follows says why
            return guessed_columns(None)

    def look_over(path: str | None, text: str | None, label: str | None, named: str | None) -> Markup:
        if not path:
            return Markup("")
        try:
            opened = tab.workspace.open_upload(path, named)
            return _overview(opened, read_labelled(opened, text or "", label or ""))
        except UserError as error:
            return note(plain_message(error), "failure")

    def copy_of_sample(request: gr.Request) -> str:
        return str(shutil.copy(SAMPLE, tab.workspace.download_path(request, SAMPLE.name)))

    on([sample.click], copy_of_sample, None, upload)
    on([upload.change], lambda: "", None, encoding)  # it was chosen for the last table
    guessed = on(
        [upload.change, encoding.change],
        guess_columns,
        [upload, encoding],
        [text_column, label_column],
        show_progress="minimal",
    )
    triggers = [*guessed, text_column.input, label_column.input]
    on(triggers, look_over, [upload, text_column, label_column, encoding], overview, show_progress="minimal")


def _overview(opened: Table, rows: LabelledRows) -> Markup:
    first = [
        (rows.lines[n], shorten(text), shorten(rows.label_names[rows.labels[n]], 60))
        for n, text in enumerate(rows.texts[:_PREVIEW_ROWS])
    ]
    preview = heading("First rows") + table(["Line", rows.text_column, rows.label_column], first, numbers=[0])
    preview += encoding_note(opened)
    if not opened.has_header:
        preview += note("The file has no header, so its first row is data.")
    if rows.is_test is not None:
        preview += note(f"The table marks {rows.is_test.sum():,} rows for testing.")
    try:
        check_trainable(rows)
    except UserError as error:
        return note(str(error), "failure") + preview + _notices(rows)
    lengths, counts = np.array(list(map(len, rows.texts))), np.bincount(rows.labels)
    copies = len(rows.texts) - len(set(map(text_key, rows.texts)))
    figures = tiles(
        [
            (
                "Rows",
                f"{len(rows.texts):,}",
                f"{copies:,} are copies, kept together" if copies else "no copies",
            ),
            ("Classes", f"{len(counts):,}", f"{_span(counts)} rows each"),
            ("Typical length", f"{np.median(lengths):,.0f}", f"characters; {_span(lengths)}"),
        ]
    )
    by_size = [(rows.label_names[n], f"{counts[n]:,}") for n in np.argsort(-counts, kind="stable")]
    classes = heading("Classes") + table(["Class", "Rows"], by_size, numbers=[1])
    return (
        figures
        + Markup('<div class="pair wide-left"><div>{}</div><div>{}</div></div>').format(preview, classes)
        + _notices(rows)
    )


def _span(numbers: np.ndarray) -> str:
    return " to ".join(f"{end:,}" for end in sorted({numbers.min(), numbers.max()}))


def _notices(rows: LabelledRows) -> Markup:
    if not rows.notices:
        return note("No row was dropped or merged.")
    listed = [(notice.line or "", notice.action, notice.reason) for notice in rows.notices[:_MOST_NOTICES]]
    more = len(rows.notices) - len(listed)
    return (
        heading(f"Dropped, merged or worth a look ({len(rows.notices):,})")
        + table(["Line", "Row", "Why"], listed, numbers=[0])
        + note(f"And {more:,} more; notices.csv in the run's folder lists them all." if more else None)
    )
