"""How good the chosen model is, and how it was trained. It is all read from `model.json`."""

import gradio as gr
from markupsafe import Markup

from demo.panels.context import TabContext
from demo.panels.fields import RunTimeRadio, in_browser
from demo.panels.fold import Fold
from demo.panels.mistakes import PICKS_CELL, cell_choices, mistakes_panel
from demo.panels.predict import PredictPanel
from trainers.views import markup
from trainers.views.charts import curves
from trainers.views.markup import heading
from trainers.views.report import method_sheet, result_sheet


def report_panel(tab: TabContext, predict: PredictPanel) -> None:
    fold = Fold("Report")
    with fold.section:
        task = RunTimeRadio(label="Task", visible=False, interactive=True)
        scores = gr.HTML(js_on_load=PICKS_CELL, elem_classes="pickable")
        cell = mistakes_panel(tab, predict, scores, task)
        stage = RunTimeRadio(label="Curves of", visible=False, interactive=True)
        method = gr.HTML()

    def show(choice: str | None, task_name: str | None, stage_name: str | None, request: gr.Request) -> list:
        card = tab.card(request, choice)
        tasks = {task.name: task for task in card.tasks}
        shown = tasks.get(task_name or "", card.tasks[0])
        stages = list(dict.fromkeys(point.stage for point in card.curves))
        if stage_name not in stages:
            stage_name = ([name for name in stages if name in shown.heads] or stages or [""])[-1]
        trials = [trial for trial in card.trials if trial.task == shown.name]
        tried = heading("What was tried") + markup.trial_table(trials) if trials else Markup("")
        cells = cell_choices(shown)
        return [
            result_sheet(card, shown),
            gr.update(
                value=curves(card.curves, stage_name) + tried + method_sheet(card, shown), visible=True
            ),
            gr.update(choices=list(tasks), value=shown.name, visible=len(tasks) > 1),
            gr.update(choices=stages, value=stage_name if stages else None, visible=len(stages) > 1),
            gr.update(choices=cells, visible=bool(cells)),
        ]

    triggers = [tab.model.change, tab.model_version.change, task.input, stage.input]
    # Not in `show`, whose late answer would undo a choice made meanwhile.
    in_browser([tab.model.change, tab.model_version.change, task.input], "() => [null]", None, cell)
    fold.keep_fresh(triggers, show, [tab.model, task, stage], [scores, method, task, stage, cell])
