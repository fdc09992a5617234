"""Inside a TextCNN, in any tab whose chosen model has one."""

import gradio as gr
import numpy as np
from markupsafe import Markup

from demo.events import on, progress_of
from demo.panels.context import TabContext
from demo.panels.fields import RunTimeSlider
from demo.panels.fold import Fold
from demo.panels.predict import Answer, PredictPanel
from demo.views.textcnn import plane_view, steps_view
from trainers.errors import UserError
from trainers.insight.textcnn_steps import exciting_phrases, textcnn_in, trace, words_of
from trainers.model.card import Card, Point
from trainers.views.markup import note, short_labels, table


def textcnn_panel(tab: TabContext, predict: PredictPanel) -> None:
    fold = Fold("TextCNN, step by step", visible=tab.trainer.name == "textcnn")
    with fold.section:
        steps = gr.HTML(elem_classes=["steps", "of-answer"])
        epoch = RunTimeSlider(label="Epoch", visible=False, interactive=True)
        plane = gr.HTML(visible=False)
        search = gr.Button("Find the phrases that excite each filter", visible=False)
        phrases = gr.HTML(visible=False, min_height=40, elem_classes="phrases")

    def opened(choice: str | None, request: gr.Request) -> tuple[Card, str]:
        card = tab.card(request, choice)
        if (member := textcnn_in(card)) is None:
            raise UserError("This model has no TextCNN.")
        return card, member

    def offer(choice: str | None, request: gr.Request) -> dict:
        try:
            return gr.update(visible=bool(opened(choice, request)))
        except UserError:
            return gr.update(visible=False)

    def show_steps(answer: Answer | None, request: gr.Request) -> Markup:
        if answer:
            card, member = opened(answer.model, request)
            if traced := tab.ask(request, answer.model, trace, member, answer.text):
                return steps_view(traced, card.tasks[0].labels)
        return note("Predict a sentence to follow it through.")

    def set_up(choice: str | None, request: gr.Request) -> dict:
        frames = _frames(*opened(choice, request))
        slider, picture = gr.update(visible=False), gr.update(visible=False)
        if len(frames) > 1:
            first, last = frames[0].epoch, frames[-1].epoch
            slider = gr.update(minimum=first, maximum=last, step=1, value=last, visible=True)
            picture = gr.update(value=draw_plane(last, choice, request), visible=True)
        searchable = gr.update(visible=not frames)
        return {epoch: slider, plane: picture, search: searchable, phrases: searchable | {"value": ""}}

    def draw_plane(wanted: float | None, choice: str | None, request: gr.Request) -> Markup | dict:
        card, member = opened(choice, request)
        frames, words = _frames(card, member), tab.ask(request, choice, words_of, member)
        if wanted is None or not frames:  # the number is being typed, or the model has just changed
            return gr.skip()
        nearest = int(np.argmin([abs(point.epoch - wanted) for point in frames]))
        return plane_view(words, np.array([point.plane for point in frames]), nearest, frames[nearest].epoch)

    def find_phrases(
        choice: str | None, request: gr.Request, progress: gr.Progress = gr.Progress()
    ) -> Markup:
        card, member = opened(choice, request)
        held_out = tab.workspace.held_out(tab.folder(request, choice), progress_of(progress))
        texts, labels = held_out[card.tasks[0].name].texts, short_labels(card.tasks[0].labels)
        by_filter = tab.ask(request, choice, exciting_phrases, member, texts)
        rows = [
            (number, labels[favoured], " · ".join(found) or "never fires")
            for number, (favoured, found) in enumerate(by_filter, 1)
        ]
        return table(["Filter", "Speaks for", "Held-out phrases that excite it most"], rows, numbers=[0])

    changed = [tab.model.change, tab.model_version.change]
    on(changed, offer, tab.model, fold.section)
    fold.keep_fresh([predict.answer.change], show_steps, [predict.answer], [steps])
    fold.keep_fresh(changed, set_up, [tab.model], [steps, epoch, plane, search, phrases])
    on([epoch.change], draw_plane, [epoch, tab.model], plane)
    on([search.click], find_phrases, tab.model, phrases, show_progress="full", trigger_mode="once")


def _frames(card: Card, member: str) -> list[Point]:
    return [point for point in card.curves if point.plane and point.stage == member]
