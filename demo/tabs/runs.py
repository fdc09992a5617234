"""Every run: compare several, or rename, repeat, delete or import one."""

import gradio as gr
from markupsafe import Markup

from demo.events import Trigger, on, plain_message
from demo.panels.fields import RunTimeDropdown
from demo.panels.manage_runs import manage_panel
from demo.panels.moving import import_panel
from demo.views.comparison import Entry, comparison
from demo.workspace import Workspace
from trainers.catalog import SHIPPED
from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.model.folder import read_card
from trainers.phrasing import duration, percent
from trainers.runs.run import Run, Spec
from trainers.storage import bytes_in
from trainers.views.markup import note, short_label, shorten, table

TITLE = "Runs"
LEAD = "Everything that you have trained. Set several side by side, or tidy up."

_MOST_COMPARED = 6


def build(workspace: Workspace, shown: Trigger) -> None:
    listing = gr.HTML(elem_classes="runs")
    timer = gr.Timer(2, active=False)
    with gr.Accordion("Compare", open=True, elem_classes="section"):
        chosen = RunTimeDropdown(
            label="Models to compare", multiselect=True, max_choices=_MOST_COMPARED, interactive=True
        )
        compared = gr.HTML(elem_classes="compared")
        text = gr.Textbox(
            label="One text through all of them",
            placeholder="Type or paste here",
            submit_btn="Predict",
            max_lines=4,
        )
        verdicts = gr.HTML(elem_classes="verdicts")
    on_offer = gr.State(None)  # how the runs stand; the lists are left alone until that changes
    managed = manage_panel(workspace, on_offer.change)
    imported = import_panel(workspace)

    def list_runs(request: gr.Request) -> list:
        runs = workspace.runs(request)
        columns = ["Run", "Recipe", "Data", "State", "Accuracy", "Time", "Size"]
        sheet = (
            table(columns, [_row(*pair) for pair in runs], numbers=(4, 5, 6))
            if runs
            else note("No runs yet. Train one in any tab.")
        )
        standing = [(run.folder.name, spec.title, run.has_model, run.status().state) for run, spec in runs]
        timing = gr.Timer(active=any(run.status().live for run, _ in runs))
        return [sheet, timing, standing]

    def list_models(selected: list[str] | None, request: gr.Request) -> dict:
        models = _models(workspace, request)
        choices = [(title, name) for name, title in models.items()]
        kept = [name for name in selected or [] if name in models]
        if kept == (selected or []):  # the user may have chosen anew meanwhile
            return gr.update(choices=choices)
        return gr.update(choices=choices, value=kept)

    def entries(selected: list[str], request: gr.Request) -> list[Entry]:
        titles = _models(workspace, request)
        folders = {name: workspace.model_folder(request, name) for name in selected[:_MOST_COMPARED]}
        return [Entry(titles.get(name, name), folder, read_card(folder)) for name, folder in folders.items()]

    def show_comparison(selected: list[str] | None, request: gr.Request) -> Markup:
        models = _models(workspace, request)  # one that has just been deleted is still selected
        return comparison(entries([name for name in selected or [] if name in models], request))

    def show_verdicts(typed: str | None, selected: list[str] | None, request: gr.Request) -> Markup:
        rows = []
        for entry in entries(selected or [], request) if typed else []:
            (by_task,) = workspace.ask(entry.folder, Classifier.predict_tasks, [typed or ""])
            for task, found in by_task.items():
                chance = percent(found.probabilities[found.label]) if found.label is not None else ""
                name = entry.title + f", {task}" * (len(by_task) > 1)
                rows.append((name, short_label(found.label or "no label"), chance, found.note or ""))
        if not rows:
            return Markup("")
        answered = note(f"For “{shorten(typed or '', 100)}”:")
        return answered + table(["Model", "Answer", "Probability", ""], rows, numbers=[2])

    on([timer.tick, shown, *imported, *managed], list_runs, None, [listing, timer, on_offer])
    on([on_offer.change], list_models, chosen, chosen)
    on([chosen.change, on_offer.change], show_comparison, chosen, compared)
    on([text.submit, chosen.change], show_verdicts, [text, chosen], verdicts, show_progress="minimal")


def _models(workspace: Workspace, request: gr.Request) -> dict[str, str]:
    """Each model's title, by its name."""
    own = {run.folder.name: spec.title for run, spec in workspace.runs(request) if run.has_model}
    return own | {
        name: f"Shipped {name}" if name in SHIPPED and offer.folder == SHIPPED[name] else offer.title
        for name, offer in workspace.served.items()
    }


def _row(run: Run, spec: Spec) -> tuple[str, ...]:
    status, data, score = run.status(), "", ""
    state: str = status.state
    if run.has_model:
        try:
            card = read_card(run.folder)
            scores = [task.scores.accuracy for task in card.tasks if task.scores]
            data = ", ".join(task.name for task in card.tasks)
            score = (
                f"{' / '.join(map(percent, scores))} ({card.tasks[0].scored_on})" if scores else "not tested"
            )
        except UserError as error:
            state = plain_message(error)
    size = bytes_in(run.folder)
    return spec.title, spec.recipe, data, state, score, duration(status.seconds), f"{size / 1e6:.1f} MB"
