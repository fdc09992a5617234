"""The tab for the user's own table, in steps: bring it, label, train, check the model, use it."""

import gradio as gr

from demo.panels.context import TabContext
from demo.panels.files import files_panel
from demo.panels.mistakes import nearest_panel, suspects_panel
from demo.panels.moving import export_panel
from demo.panels.must_pass.panel import must_pass_panel
from demo.panels.predict import PredictPanel, predict_panel
from demo.panels.report import report_panel
from demo.panels.steps.desk import desk_panel
from demo.panels.steps.old_and_new import old_and_new_panel
from demo.panels.steps.stepper import Stepper
from demo.panels.steps.table import table_panel
from demo.panels.steps.training import training_panel
from demo.panels.textcnn import textcnn_panel
from demo.panels.why import reading_panel, why_panel
from trainers import own_data

TRAINER = own_data.TRAINER
TITLE = "Your data"
LEAD = "Bring texts in any language, with labels or without. Get a classifier and an honest score."


def build(tab: TabContext) -> PredictPanel:
    if not tab.workspace.training:
        predict = _use(tab)
        _check(tab, predict)
        return predict
    steps = Stepper(first="use" if tab.workspace.served_choices(TRAINER.name) else "table")
    table, label, train = steps.stage("table"), steps.stage("label"), steps.stage("train")
    chooser, check, use = steps.stage("check", "use"), steps.stage("check"), steps.stage("use")
    with label:
        work = desk_panel(tab.workspace)
    with table:
        brought = table_panel(tab, steps, work)
    with train:
        training_panel(tab, steps, work, reset_on=brought)
    with use:
        predict = _use(tab)
    with chooser:  # both steps are about this model
        tab.model.unrender().render()
    with check:
        old_and_new_panel(tab, steps)
        _check(tab, predict)
        steps.unfold_on("check", next(part for part in check.children if isinstance(part, gr.Accordion)))
        steps.onward("use", "Use this model")
    return predict


def _use(tab: TabContext) -> PredictPanel:
    predict = predict_panel(tab, "Text", lines=2)
    why_panel(tab, predict)
    nearest_panel(tab, predict)
    reading_panel(tab, predict)
    textcnn_panel(tab, predict)
    files_panel(tab)
    export_panel(tab.workspace, tab.model)
    return predict


def _check(tab: TabContext, predict: PredictPanel) -> None:
    report_panel(tab, predict)
    suspects_panel(tab)
    must_pass_panel(tab, predict)
