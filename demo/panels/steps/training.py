"""The step that trains on a work's labels as they stand."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio as gr

from demo.events import Trigger, on, plain_message
from demo.hosting.visitors import user_of
from demo.panels.context import TabContext
from demo.panels.fields import in_browser
from demo.panels.steps.stepper import Stepper
from demo.panels.train import train_panel
from trainers.errors import UserError
from trainers.labelling.tables import training_settings
from trainers.labelling.work import STORE
from trainers.runs.run import Run
from trainers.training.recipe import Recipe
from trainers.views.markup import heading, note

_NO_TABLE = "Bring a table first, or try the sample."


def training_panel(tab: TabContext, steps: Stepper, work: gr.HTML, reset_on: Sequence[Trigger]) -> None:
    works = tab.workspace.works
    subject = gr.HTML(elem_classes="subject")
    with gr.Accordion("A separate test table (optional)", open=False):
        test_upload = gr.File(label="Test table", height=120)

    def launch(request: gr.Request, recipe: Recipe, name: str, test_file: str | None) -> Run:
        if not name:
            raise UserError(_NO_TABLE)
        opened = works.open(user_of(request), name).desk.work
        (opened.folder / STORE).touch()  # a visitor's labels last as long as the run
        with TemporaryDirectory() as scratch:
            settings = training_settings(opened, Path(scratch), has_test_table=bool(test_file))
            return tab.workspace.start(
                request, recipe.change(settings | {"test_file": test_file or ""}), name
            )

    def describe_work(step: str, name: str, request: gr.Request) -> object:
        if step != "train":
            return gr.skip()
        if not name:
            return note(_NO_TABLE, "strong")
        try:
            opened = works.open(user_of(request), name).desk.work
        except UserError as error:
            return note(plain_message(error), "strong")
        with opened.lock:
            counts = len(opened.ledger.labels), len(opened.ledger.counts()), len(opened.unlabelled())
        texts = "{:,} different texts with labels, in {:,} classes".format(*counts)
        return heading(opened.title) + note(f"{texts}; {counts[2]:,} without." if counts[2] else f"{texts}.")

    featured = ["architecture", "encoder", "time_budget"]
    train_panel(tab, featured, launch, [work, test_upload], folded=False, reset_on=reset_on)
    steps.onward("check", "Check the model")
    on([steps.step.change, work.change], describe_work, [steps.step, work], subject)
    in_browser(reset_on, "() => null", None, test_upload)  # it went with the last table
