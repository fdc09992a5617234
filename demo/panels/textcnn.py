"""Inside a TextCNN, in any tab whose chosen model has one."""

import gradio as gr
import numpy as np
from markupsafe import Markup

from demo.events import on
from demo.panels.context import TabContext
from demo.panels.fold import Fold
from demo.panels.predict import PredictPanel
from demo.views.markup import note, table
from demo.views.textcnn import plane_view, steps_view
from trainers.errors import UserError
from trainers.insight.textcnn_steps import exciting_phrases, textcnn_in, trace, words_of
from trainers.model.card import Card, Point


def textcnn_panel(tab: TabContext, predict: PredictPanel) -> None:
    fold = Fold("TextCNN, step by step", visible=tab.trainer.name == "textcnn")
    with fold.section:
        steps = gr.HTML(elem_classes="steps")
        epoch = gr.Slider(label="Epoch", visible=False, interactive=True)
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

    def show_steps(text: str | None, choice: str | None, request: gr.Request) -> Markup:
        card, member = opened(choice, request)
        if traced := tab.ask(request, choice, trace, member, text or ""):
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

    def draw_plane(wanted: float, choice: str | None, request: gr.Request) -> Markup:
        card, member = opened(choice, request)
        frames, words = _frames(card, member), tab.ask(request, choice, words_of, member)
        nearest = int(np.argmin([abs(point.epoch - wanted) for point in frames]))
        return plane_view(words, np.array([point.plane for point in frames]), nearest, frames[nearest].epoch)

    def find_phrases(choice: str | None, request: gr.Request) -> Markup:
        card, member = opened(choice, request)
        texts = tab.workspace.held_out(tab.folder(request, choice))[card.tasks[0].name].texts
        by_filter = tab.ask(request, choice, exciting_phrases, member, texts)
        rows = [
            (number, card.tasks[0].labels[favoured], " · ".join(found) or "never fires")
            for number, (favoured, found) in enumerate(by_filter, 1)
        ]
        return table(["Filter", "Speaks for", "Held-out phrases that excite it most"], rows, numbers=[0])

    changed = [tab.model.change, tab.model_version.change]
    on(changed, offer, tab.model, fold.section)
    fold.keep_fresh(predict.answered, show_steps, [predict.box, tab.model], [steps])
    fold.keep_fresh(changed, set_up, [tab.model], [steps, epoch, plane, search, phrases])
    on([epoch.input], draw_plane, [epoch, tab.model], plane)
    on([search.click], find_phrases, tab.model, phrases, show_progress="minimal", trigger_mode="once")


def _frames(card: Card, member: str) -> list[Point]:
    return [point for point in card.curves if point.plane and point.stage == member]
