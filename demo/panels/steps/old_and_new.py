"""The chosen model beside the last one that was trained from the same labels, on the same held-out rows."""

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message, progress_of
from demo.hosting.visitors import user_of
from demo.panels.context import TabContext
from demo.panels.steps.stepper import Stepper
from demo.views.comparison import CHANCE
from trainers.api import recipe_behind, table_behind
from trainers.errors import UserError
from trainers.labelling.comparison import OldAndNew, old_and_new
from trainers.model.folder import read_card
from trainers.phrasing import percent
from trainers.views.markup import heading, note, tiles


def old_and_new_panel(tab: TabContext, steps: Stepper) -> None:
    workspace, shown = tab.workspace, gr.HTML(elem_classes="old-and-new")

    def compared(choice: str | None, request: gr.Request, progress: gr.Progress) -> Markup:
        runs = [
            pair for pair in workspace.runs(request) if pair[1].work and pair[0].status().state == "finished"
        ]
        new, spec = next((pair for pair in runs if pair[0].folder.name == choice), (None, None))
        earlier = [
            pair for pair in runs if spec and pair[1].work == spec.work and pair[1].created < spec.created
        ]
        if not (new and spec and earlier):
            return Markup()
        (old, old_spec), work = earlier[0], workspace.works.open(user_of(request), spec.work).desk.work
        card, (held_out,) = read_card(old.folder), workspace.held_out(new.folder).values()
        table = table_behind(old.folder, card), recipe_behind(old.folder, card).encoding
        arguments = old.folder, table, new.folder, held_out, work.folder
        report = progress_of(progress, workspace.file_seconds)
        return _view(workspace.ask(old.folder, old_and_new, *arguments, progress=report), old_spec.title)

    def set_beside(
        step: str, choice: str | None, request: gr.Request, progress: gr.Progress = gr.Progress()
    ) -> Markup:
        try:
            return compared(choice, request, progress) if step == "check" else Markup()
        except UserError as error:
            return note(f"It cannot be set beside the model before it. {plain_message(error)}")

    triggers = [steps.step.change, tab.model.change, tab.model_version.change]
    on(triggers, set_beside, [steps.step, tab.model], shown, show_progress="minimal")


def _view(found: OldAndNew | None, old_title: str) -> Markup:
    if found is None:
        return note(
            f"“{old_title}” trained on all of this model’s held-out rows, so the two cannot be compared."
        )
    difference = found.difference
    verdict = "more than chance" if difference.p_value < CHANCE else "could be chance"
    changes = f"{difference.only_second:,} put right, {difference.only_first:,} now wrong; {verdict}"
    figures = [
        ("Before", percent(found.old), old_title),
        ("Now", percent(found.new), "this model"),
        ("Change", f"{100 * (found.new - found.old):+.1f} points", changes),
    ]
    basis = f"On the same {difference.examples:,} held-out rows, by the newer labels."
    added = f" {found.added:,} of them have come since." if found.added else ""
    return heading("Beside the model before it") + tiles(figures) + note(basis + added)
