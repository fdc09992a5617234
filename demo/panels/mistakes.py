"""Rows of a model's data: behind a cell of the confusion matrix, probably mislabelled, or near a text."""

import json
import time
from pathlib import Path

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message, progress_of
from demo.hosting.visitors import user_of
from demo.panels.context import TabContext
from demo.panels.fields import RunTimeDropdown
from demo.panels.fold import Fold
from demo.panels.predict import Answer, PredictPanel
from demo.workspace import Choices
from trainers.api import recipe_behind, table_behind
from trainers.data.progress import Progress, silent
from trainers.data.public.download import fetch, find
from trainers.data.table_dataset import read_for_scoring
from trainers.errors import UserError
from trainers.insight.nearest import nearest_rows
from trainers.insight.suspects import find_suspects
from trainers.labelling.ledger import key_of
from trainers.model.card import TaskCard
from trainers.model.folder import read_card
from trainers.model.held_out import HeldOutAnswers
from trainers.phrasing import percent
from trainers.runs.run import Run
from trainers.views.markup import excerpt, join, note, short_label, short_labels, table, with_line_breaks

_MOST_EXAMPLES = 50
_MOST_SUSPECTS = 300
# A click on an element with one of these ids reaches the server with that id.
PICKS_CELL = """element.addEventListener('click', (event) => {
  const cell = event.target.closest('[id^="cell-"]');
  if (cell) trigger('click', {picked: cell.id});
});"""
_PICKS_EXAMPLE = """element.addEventListener('click', async (event) => {
  const example = event.target.closest('button[value]');
  if (!example) return;
  trigger('click', {picked: example.value});
  const box = element.closest('[role=tabpanel]').querySelector('.predict');
  element.dispatchEvent(new CustomEvent('step', {detail: 'use', bubbles: true}));
  await new Promise(requestAnimationFrame);
  box.scrollIntoView({behavior: 'smooth', block: 'center'});
});"""

_OPENS_WORK = """element.addEventListener('click', (event) => {
  const {work, keys} = event.target.closest('button[data-work]')?.dataset ?? {};
  if (!work) return;
  const detail = {work, keys: JSON.parse(keys)};
  element.dispatchEvent(new CustomEvent('open-work', {detail, bubbles: true}));
});"""


def cell_choices(task: TaskCard) -> Choices:
    """The cells that hold anything: mistakes first, commonest first."""
    names = short_labels(task.labels)
    cells = task.scores.confusion if task.scores and task.answers_file else []
    return [
        (
            f"{names[actual]}, {'right' if actual == guess else f'taken for {names[guess]}'} ({count:,})",
            f"cell-{actual}-{guess}",
        )
        for actual, guess, count in sorted(cells, key=lambda cell: (cell[0] == cell[1], -cell[2]))
    ]


def mistakes_panel(tab: TabContext, predict: PredictPanel, matrix: gr.HTML, task: gr.Radio) -> gr.Dropdown:
    """Returns the list of cells, which the report fills."""
    cell = RunTimeDropdown(
        label="Examples", info="Choose a cell of the matrix, there or here.", interactive=True, visible=False
    )
    listing = gr.HTML(js_on_load=_PICKS_EXAMPLE, min_height=40, elem_classes="examples")
    download = gr.Button(visible=False)
    inputs = [tab.model, task, cell]

    def task_card(folder: Path, name: str | None) -> TaskCard:
        tasks = read_card(folder).tasks
        return next((card for card in tasks if card.name == name), tasks[0])

    def texts_in(
        folder: Path, task_name: str | None, picked: str, progress: Progress = silent
    ) -> list[tuple[str, float]]:
        card = task_card(folder, task_name)
        _check_cell(card, picked)
        actual, predicted = map(int, picked.split("-")[1:])
        examples = tab.workspace.held_out(folder, progress)[card.name]
        return HeldOutAnswers.load(folder, card).cell(actual, predicted, examples)

    def missing(folder: Path) -> list:
        recipe = recipe_behind(folder, read_card(folder))
        return [] if recipe.data_file else [source for source in recipe.sources() if not find(source)]

    def pick(choice: str | None, task_name: str | None, clicked: gr.EventData, request: gr.Request) -> dict:
        try:
            _check_cell(task_card(tab.folder(request, choice), task_name), clicked.picked)
        except UserError as error:
            return {listing: note(plain_message(error), "strong")}
        return {cell: clicked.picked}

    def show(
        choice: str | None,
        task_name: str | None,
        picked: str | None,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),
    ) -> list:
        if not picked:
            return ["", gr.update(visible=False)]
        try:
            folder = tab.folder(request, choice)
            if sources := missing(folder):
                offer = ", ".join(f"{source.title} ({source.megabytes:g} MB)" for source in sources)
                return [
                    note("The examples are not stored with the model."),
                    gr.update(value=f"Download {offer}", visible=True),
                ]
            progress(0, "Reading the examples")
            listed = _example_list(texts_in(folder, task_name, picked, progress_of(progress)))
        except UserError as error:
            listed = note(plain_message(error), "strong")
        return [listed, gr.update(visible=False)]

    def fetch_data(choice: str | None, request: gr.Request, progress: gr.Progress = gr.Progress()) -> str:
        for source in missing(tab.folder(request, choice)):
            fetch(source, progress_of(progress))
        return ""

    def send(
        choice: str | None, task_name: str | None, picked: str, clicked: gr.EventData, request: gr.Request
    ) -> list:
        text, _ = texts_in(tab.folder(request, choice), task_name, picked)[int(clicked.picked)]
        return [with_line_breaks(text), time.time()]

    on([matrix.click], pick, [tab.model, task], [cell, listing])
    fetched = on([download.click], fetch_data, tab.model, listing, show_progress="full", trigger_mode="once")
    on(
        [cell.change, *fetched],
        show,
        inputs,
        [listing, download],
        show_progress="full",
        show_progress_on=listing,
    )
    on([listing.click], send, inputs, [predict.box, predict.ask_again])
    return cell


def _check_cell(task: TaskCard, picked: str) -> None:
    if not task.answers_file:
        raise UserError("This model comes without its test answers.")
    if picked not in [value for _, value in cell_choices(task)]:
        raise UserError("That cell is empty.")


def _example_list(texts: list[tuple[str, float]]) -> Markup:
    button = Markup('<button value="{}"><b>{}</b><span>{}</span></button>')
    shown = texts[:_MOST_EXAMPLES]
    buttons = join(
        button.format(number, percent(share), excerpt(text, 240))
        for number, (text, share) in enumerate(shown)
    )
    caption = f"{len(shown)} of {len(texts):,}, most confident first. Choose one to edit it and try again."
    return note(caption) + Markup('<div class="sheet">{}</div>').format(buttons)


def suspects_panel(tab: TabContext) -> None:
    fold = Fold("Labels that are probably wrong")
    with fold.section:
        listing = gr.HTML(note("Looking…"), js_on_load=_OPENS_WORK)

    def show(choice: str | None, request: gr.Request) -> Markup:
        folder = tab.folder(request, choice)
        card = read_card(folder)
        table_rows = read_for_scoring(
            table_behind(folder, card), ("", ""), card.columns, recipe_behind(folder, card).encoding
        )
        suspects, checked = find_suspects(folder, card.tasks[0], table_rows)
        basis = f"The model was asked about {checked:,} of {len(table_rows.texts):,} rows, each unseen."
        if not suspects:
            return note(f"No row looks clearly mislabelled. {basis}")
        rows = [
            (s.line, excerpt(s.text), short_label(s.label), short_label(s.likelier), percent(s.confidence))
            for s in suspects[:_MOST_SUSPECTS]
        ]
        caption = f"{basis} On {len(suspects):,} it was sure of another class."
        listed = table(["Line", "Text", "Labelled", "Reads like", "How sure"], rows, numbers=(0, 4))
        work = "" if choice in tab.workspace.served else Run(folder).spec().work
        if not (work and tab.workspace.works.has(user_of(request), work)):
            return note(caption) + listed
        keys = json.dumps([key_of(suspect.text) for suspect in suspects[:_MOST_SUSPECTS]])
        button = Markup('<button class="act" data-work="{}" data-keys="{}">Correct them one by one</button>')
        return note(caption) + button.format(work, keys) + listed

    fold.keep_fresh([tab.model.change, tab.model_version.change], show, [tab.model], [listing])


def nearest_panel(tab: TabContext, predict: PredictPanel) -> None:
    fold = Fold("Nearest training rows")
    with fold.section:
        listing = gr.HTML(note("Looking…"), elem_classes=["nearest", "of-answer"])

    def show(answer: Answer | None, request: gr.Request) -> Markup:
        if not answer or not answer.text.strip():
            return note("Predict a text to see the rows that are most like it.")
        if answer.model in tab.workspace.served:
            return note("Only the person who trained this model can see its rows.")
        folder = tab.folder(request, answer.model)
        card = read_card(folder)
        source = table_behind(folder, card), recipe_behind(folder, card).encoding
        found = tab.workspace.ask(folder, nearest_rows, folder, *source, answer.text)
        rows = [(row.line, excerpt(row.text), short_label(row.label), f"{row.cosine:.2f}") for row in found]
        if not rows:
            return note("No row is like this text.")
        return table(["Line", "Text", "Label", "Likeness"], rows, numbers=(0, 3)) + note(
            "Only you see these."
        )

    fold.keep_fresh([predict.answer.change], show, [predict.answer], [listing])
