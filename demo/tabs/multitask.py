"""The multi-task tab: every head's answer, the shared gate, and results beside the paper's."""

import json

import gradio as gr
import numpy as np
from markupsafe import Markup

from demo.events import on
from demo.panels.context import TabContext
from demo.panels.fold import Fold
from demo.panels.moving import closing_panels
from demo.panels.predict import Answer, PredictPanel, predict_panel
from demo.panels.train import train_panel
from demo.panels.why import why_panel
from trainers import multitask
from trainers.errors import UserError
from trainers.insight.gates import gate_openings
from trainers.model.card import Trial
from trainers.model.folder import read_card
from trainers.plans.sharing import SINGLE, TASKS
from trainers.storage import ASSETS
from trainers.views.markup import heading, join, note, table

TRAINER = multitask.TRAINER
TITLE = "Multi-task"
LEAD = "One network, four questions. Each task decides, word by word, how much of a shared layer to use."

_MOST_WORDS = 60


def build(tab: TabContext) -> PredictPanel:
    predict = predict_panel(tab, "Sentence", lines=2, tasks=len(TASKS))
    with gr.Row():
        with gr.Column(min_width=300):
            gates = gr.HTML(elem_classes="of-answer")
        with gr.Column(min_width=300):
            why_panel(tab, predict, beside_answer=False)
    train_panel(tab, featured=["tasks", "baseline", "fine_tune_epochs"])
    fold = Fold("Results beside the paper's")
    with fold.section:
        results = gr.HTML()
    closing_panels(tab, predict)

    def show_gates(answer: Answer | None, request: gr.Request) -> Markup:
        if answer is None:
            return Markup("")
        try:
            words, openings = tab.ask(request, answer.model, gate_openings, answer.text)
        except UserError:  # the answer has said why
            return Markup("")
        return _gate_picture(words, openings) if words else Markup("")

    def show_results(request: gr.Request) -> Markup:
        own = {}
        for run, spec in tab.workspace.runs(request, TRAINER.name):
            if run.status().state == "finished":
                try:
                    own[spec.title] = read_card(run.folder).trials
                except UserError:
                    continue
        return _results(own)

    on([predict.answer.change], show_gates, predict.answer, gates, show_progress="minimal")
    fold.keep_fresh([tab.model_version.change], show_results, [], [results])
    return predict


def _gate_picture(words: list[str], openings: dict[str, np.ndarray]) -> Markup:
    if not openings:
        return note("Only Model III has a gate from a shared layer.")
    shown = np.array([values[:_MOST_WORDS] for values in openings.values()])
    heights = 0.1 + 0.9 * (shown - shown.min(1)[:, None]) / np.maximum(np.ptp(shown, axis=1), 0.05)[:, None]
    bar = Markup('<span class="gate"><b>{:.2f}</b><i style="height:{:.0f}px"></i><span>{}</span></span>')
    rows = [
        Markup('<div class="gates"><strong>{}</strong><div>{}</div></div>').format(
            task,
            join(
                bar.format(value, 30 * height, word)
                for word, value, height in zip(words, values, sizes, strict=False)
            ),
        )
        for task, values, sizes in zip(openings, shown, heights, strict=True)
    ]
    caption = (
        "The mean over the gate's units, from 0 (shut) to 1 (open). Each row's bars have their own scale."
    )
    if len(words) > _MOST_WORDS:
        caption += f" Only the first {_MOST_WORDS} words are drawn."
    return heading("How far the shared gate opens") + join(rows) + note(caption)


def _results(own: dict[str, list[Trial]]) -> Markup:
    stored = json.loads((ASSETS / "multitask-results.json").read_text(encoding="utf-8"))
    parts = [
        note("Test accuracy in percent, one seed a row. In brackets: Liu, Qiu and Huang (2016)."),
        *(heading(f"Your run: {title}") + _results_table(trials) for title, trials in own.items()),
        heading("Our runs") + _results_table([Trial(**trial) for trial in stored]),
    ]
    return join(parts) + note("▼ marks a result that is no better than the same task trained alone.")


def _results_table(trials: list[Trial]) -> Markup:
    found = {(trial.name, trial.task): 100 * trial.accuracy for trial in trials if trial.accuracy is not None}
    rows = []
    for name in dict.fromkeys(trial.name for trial in trials):
        cells: list[str] = [name]
        for task, published in zip(TASKS.values(), multitask.PAPER.get(name, [None] * 4), strict=True):
            ours, alone = found.get((name, task)), found.get((SINGLE, task))
            no_gain = name != SINGLE and ours is not None and alone is not None and ours <= alone
            figure = "–" if ours is None else f"{'▼ ' * no_gain}{ours:.1f}"
            cells.append(Markup("{} <small>({})</small>").format(figure, published or "–"))
        rows.append(cells)
    return table(["Model", *TASKS.values()], rows, numbers=range(1, 5))
