"""Take a model with you, or bring one in."""

import json
import shutil
import subprocess
from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import Trigger, on
from demo.panels.context import TabContext
from demo.panels.fields import in_browser
from demo.panels.files import files_panel
from demo.panels.fold import Fold
from demo.panels.must_pass.panel import must_pass_panel
from demo.panels.predict import PredictPanel
from demo.panels.report import report_panel
from demo.workspace import Workspace
from trainers.errors import UserError
from trainers.exporting.archive import zip_model
from trainers.exporting.privacy import TOY_NOTICE
from trainers.exporting.request import ExportOptions
from trainers.model.card import Card
from trainers.model.folder import read_card
from trainers.phrasing import duration
from trainers.processes import start_module
from trainers.views.markup import facts, heading, note

_FORMATS = [
    ("Web site", "site"),
    ("TextLab zip", "zip"),
    ("ONNX", "onnx"),
    ("MindIR", "mindir"),
    ("Space", "space"),
]
_WITH_A_PAGE = ["site", "space"]
_ABOUT = (
    "A web site runs the model in its visitors’ browsers, so it is free to host and never sleeps. "
    "Another TextLab imports the zip. ONNX and MindIR come with their vocabulary and a script. "
    "A Space runs the model on a server."
)
_HOSTING = heading("From the folder to an address") + facts(
    [
        (
            "A free Space",
            "On Hugging Face, create a Static Space. In Files, upload all that is in the folder.",
        ),
        ("GitHub Pages", "Upload it all to a public repository. In Settings, Pages, choose its branch."),
        ("To try it first", "In the unzipped folder, run: python -m http.server --bind 127.0.0.1"),
    ]
)
_BUSY = {
    "show_progress": "minimal",
    "trigger_mode": "once",
    "concurrency_id": "moving",
    "concurrency_limit": 1,
}


def closing_panels(tab: TabContext, predict: PredictPanel) -> None:
    """With which every model's tab ends."""
    report_panel(tab, predict)
    must_pass_panel(tab, predict)
    files_panel(tab)
    export_panel(tab.workspace, tab.model)


def export_panel(workspace: Workspace, model: gr.Dropdown) -> None:
    fold = Fold("Take it with you")
    with fold.section:
        kind = gr.Radio(_FORMATS, value="site", label="Format", info=_ABOUT)
        with gr.Column() as presentation:
            with gr.Row():
                title = gr.Textbox(label="Title of its page", placeholder="The model’s name", max_lines=1)
                description = gr.Textbox(label="Description", max_lines=1)
            examples = gr.Textbox(label="Examples", info="One a line. Everyone will see them.", lines=2)
        contents = gr.HTML(elem_classes="contents")
        button = gr.Button("Export the chosen model", variant="primary", visible=False)  # until that is told
        download = gr.File(label="Exported model", visible=False, interactive=False)
        hosting = gr.HTML(_HOSTING)

    def describe(choice: str | None, request: gr.Request) -> list:
        return [_contents(read_card(workspace.model_folder(request, choice))), gr.update(visible=True)]

    def export(
        choice: str | None, kind: str, title: str, description: str, examples: str, request: gr.Request
    ) -> dict:
        folder = workspace.model_folder(request, choice)
        target = workspace.download_path(request, f"{folder.name}{f'-{kind}' * (kind != 'zip')}.zip")
        if kind == "zip":
            zip_model(folder, target)
        else:
            flags = (
                _page_flags(title or "", description or "", examples or "") if kind in _WITH_A_PAGE else []
            )
            try:
                _export_apart(
                    folder, [f"--format={kind}", *flags], target.with_suffix(""), workspace.file_seconds
                )
                shutil.make_archive(str(target.with_suffix("")), "zip", target.parent, target.stem)
            finally:
                shutil.rmtree(target.with_suffix(""), ignore_errors=True)
        return gr.update(value=str(target), visible=True)

    fields = [title, description, examples]
    fold.keep_fresh([model.change], describe, [model], [contents, button])
    on([button.click], export, [model, kind, *fields], download, show_progress_on=kind, **_BUSY)
    on([model.change, kind.input], lambda: gr.update(visible=False), None, download)
    in_browser(
        [field.input for field in fields], "() => ({__type__: 'update', visible: false})", None, download
    )
    for part, kinds in ((presentation, _WITH_A_PAGE), (hosting, ["site"])):
        script = f"kind => ({{__type__: 'update', visible: {json.dumps(kinds)}.includes(kind)}})"
        in_browser([kind.change], script, kind, part)


def _page_flags(title: str, description: str, examples: str) -> list[str]:
    lines = [line for line in examples.splitlines() if line.strip()]
    ExportOptions(title, description, lines)  # refuses what a command line could not carry
    # With a space before it, no example is taken for a flag.
    return [
        f"--title={title.strip()}",
        f"--description={description}",
        "--examples",
        *(f" {line}" for line in lines),
    ]


def _contents(card: Card) -> Markup:
    always = "An export holds the model’s weights, class names, settings and scores."
    if card.from_table:
        return note(
            f"{always} No text of your table goes with it. The vocabulary leaves as one-way digests: "
            "nobody can read it, though they can test whether it has a word that they guess."
        )
    if card.holds_sentences:
        return note(always) + note(TOY_NOTICE, "strong")
    return note(f"{always} Its vocabulary goes with it, and none of the texts that it was trained on.")


def _export_apart(folder: Path, flags: list[str], target: Path, seconds: float | None) -> None:
    """In a process of its own: compiling would hold up every prediction, and keep its memory."""
    arguments = "export", str(folder), "--out", str(target), *flags
    process = start_module(
        "trainers", *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    try:
        _, complaint = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        raise UserError(
            f"Exporting took more than {duration(seconds or 0)}, which is the limit here."
        ) from None
    if process.returncode:
        raise UserError(
            complaint.rpartition("error: ")[2] if process.returncode == 2 else "The export failed."
        )


def import_panel(workspace: Workspace) -> list[Trigger]:
    """Returns triggers for when a model has come in."""
    with gr.Accordion("Import a model", open=False, elem_classes="section"):
        upload = gr.File(label="A TextLab zip", height=130)

    def bring_in(path: str, request: gr.Request) -> None:
        workspace.import_model(request, Path(path))
        gr.Success("Imported. It is in the list above, and in the Model list of its tab.")

    return on([upload.upload], bring_in, upload, upload, **_BUSY)
