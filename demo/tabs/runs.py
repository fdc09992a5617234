"""Every run: compare several, or rename, repeat, delete or import one."""

import gradio as gr
from markupsafe import Markup

from demo.events import Trigger, on, plain_message
from demo.panels.moving import import_panel
from demo.views.comparison import Entry, comparison
from demo.views.markup import note, table
from demo.workspace import Workspace
from trainers.catalog import recipe_of
from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.model.folder import read_card
from trainers.phrasing import duration, percent
from trainers.runs.run import Run, Spec
from trainers.storage import bytes_in

TITLE = "Runs"
LEAD = "Everything that you have trained. Set several side by side, or tidy up."

_MOST_COMPARED = 6


def build(workspace: Workspace, shown: Trigger) -> None:
    listing = gr.HTML(elem_classes="runs")
    timer = gr.Timer(2, active=False)
    with gr.Accordion("Compare", open=True, elem_classes="section"):
        chosen = gr.Dropdown(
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
    with gr.Accordion("Rename, repeat or delete", open=False, elem_classes="section"):
        with gr.Row():
            managed = gr.Dropdown(label="Run to change", interactive=True, filterable=False)
            title = gr.Textbox(label="New name", placeholder="Type a name", submit_btn="Rename", max_lines=1)
        with gr.Row():
            repeat = gr.Button("Repeat with these settings")
            delete, confirm = (
                gr.Button("Delete"),
                gr.Button("Delete it for good", variant="stop", visible=False),
            )
    imported = import_panel(workspace)

    def list_runs(request: gr.Request) -> list:
        runs = workspace.runs(request)
        columns = ["Run", "Recipe", "Data", "State", "Accuracy", "Time", "Size"]
        sheet = (
            table(columns, [_row(*pair) for pair in runs], numbers=(4, 5, 6))
            if runs
            else note("No runs yet. Train one in any tab.")
        )
        return [sheet, gr.Timer(active=any(run.status().live for run, _ in runs))]

    def list_choices(selected: list[str] | None, one: str | None, request: gr.Request) -> list[dict]:
        runs = [(spec.title, run.folder.name) for run, spec in workspace.runs(request)]
        models, names = _models(workspace, request), [name for _, name in runs]
        return [
            gr.update(
                choices=[(shown, name) for name, shown in models.items()],
                value=[name for name in selected or [] if name in models],
            ),
            gr.update(choices=runs, value=one if one in names else next(iter(names), None)),
        ]

    def entries(selected: list[str], request: gr.Request) -> list[Entry]:
        titles = _models(workspace, request)
        folders = {name: workspace.model_folder(request, name) for name in selected[:_MOST_COMPARED]}
        return [Entry(titles.get(name, name), folder, read_card(folder)) for name, folder in folders.items()]

    def show_comparison(selected: list[str] | None, request: gr.Request) -> Markup:
        return comparison(entries(selected or [], request))

    def show_verdicts(typed: str | None, selected: list[str] | None, request: gr.Request) -> Markup:
        rows = []
        for entry in entries(selected or [], request) if typed else []:
            (by_task,) = workspace.ask(entry.folder, Classifier.predict_tasks, [typed or ""])
            for task, found in by_task.items():
                chance = percent(found.probabilities[found.label]) if found.label is not None else ""
                name = entry.title + f", {task}" * (len(by_task) > 1)
                rows.append((name, found.label or "no label", chance, found.note or ""))
        return table(["Model", "Answer", "Probability", ""], rows, numbers=[2]) if rows else Markup("")

    def rename(name: str | None, new_title: str | None, request: gr.Request) -> str:
        workspace.rename(request, name, new_title or "")
        return ""

    def start_again(name: str | None, request: gr.Request) -> None:
        workspace.start(request, recipe_of(workspace.run(request, name)))

    def remove(name: str | None, request: gr.Request) -> None:
        workspace.delete(request, name)

    changed = [
        shown,
        *imported,
        *on([title.submit], rename, [managed, title], title),
        *on([repeat.click], start_again, managed, trigger_mode="once"),
        *on([confirm.click], remove, managed, trigger_mode="once"),
    ]
    ticked = on([timer.tick, *changed], list_runs, None, [listing, timer])
    on(ticked, list_choices, [chosen, managed], [chosen, managed], preprocess=False)
    on([chosen.change], show_comparison, chosen, compared)
    on([text.submit, chosen.change], show_verdicts, [text, chosen], verdicts)
    on([delete.click], lambda: gr.update(visible=True), None, confirm)
    on([managed.change], lambda: gr.update(visible=False), None, confirm)


def _models(workspace: Workspace, request: gr.Request) -> dict[str, str]:
    """Each model's title, by its name."""
    own = {run.folder.name: spec.title for run, spec in workspace.runs(request) if run.has_model}
    return own | {
        name: offer.title.replace("Shipped model", f"Shipped {name}")
        for name, offer in workspace.offers.items()
    }


def _row(run: Run, spec: Spec) -> tuple[str, ...]:
    status, data, score = run.status(), "", ""
    state: str = status.state
    if run.has_model:
        try:
            card = read_card(run.folder)
            scores = [task.scores.accuracy for task in card.tasks if task.scores]
            data = ", ".join(task.name for task in card.tasks)
            score = f"{' / '.join(map(percent, scores))} ({card.tasks[0].scored_on})" if scores else ""
        except UserError as error:
            state = plain_message(error)
    size = bytes_in(run.folder)
    return spec.title, spec.recipe, data, state, score, duration(status.seconds), f"{size / 1e6:.1f} MB"
