"""Type a text, see the answer."""

import json
from dataclasses import dataclass

import gradio as gr

from demo.events import Trigger, on, plain_message
from demo.links import link_field
from demo.panels.context import TabContext
from demo.views.markup import note
from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.storage import ASSETS

TOP_CLASSES = 5
TITLES = {
    "SST-1": "Five grades (SST-1)",
    "SST-2": "Polarity (SST-2)",
    "SUBJ": "Subjectivity (SUBJ)",
    "IMDB": "As a review (IMDB)",
}


@dataclass(frozen=True)
class PredictPanel:
    box: gr.Textbox
    under_answer: gr.Column
    ask_again: gr.State  # change it, after filling the box, to have the text predicted
    answered: list[Trigger]


def predict_panel(
    tab: TabContext, label: str, lines: int = 1, caveat: str = "", tasks: int = 1, alone: bool = False
) -> PredictPanel:
    """With room for `tasks` answers, for a model with several heads. A model `alone` has no examples."""
    examples = [] if alone else json.loads((ASSETS / "examples.json").read_bytes()).get(tab.trainer.name, [])
    tab.model.visible = not alone
    with gr.Row(elem_classes="predict"):
        with gr.Column(min_width=300):
            first = examples[0] if examples else ""
            box = gr.Textbox(first, label=label, lines=lines, max_lines=8, placeholder="Type or paste here")
            with gr.Row():
                button = gr.Button("Predict", variant="primary", scale=3, min_width=140)
                copy = gr.Button("Copy link", min_width=120)
            link_field(tab, box, copy)
            chosen = [gr.Examples([[text] for text in examples], box).load_input_event] if examples else []
        with gr.Column(min_width=300):
            with gr.Row(elem_classes="answers"):
                answers = [
                    gr.Label(label="Answer", num_top_classes=TOP_CLASSES, min_width=220, visible=number == 0)
                    for number in range(tasks)
                ]
            remark = gr.HTML(note(caveat), elem_classes="remark")
            under_answer = gr.Column()
            tab.model.render()

    def predict(text: str | None, choice: str | None, request: gr.Request) -> list:
        shown = [gr.update(value={}, visible=number == 0) for number in range(tasks)]
        try:
            (by_task,) = tab.ask(request, choice, Classifier.predict_tasks, [text or ""])
            for number, (task, prediction) in zip(range(tasks), by_task.items(), strict=False):
                title = TITLES.get(task, task) if tasks > 1 else "Answer"
                shown[number] = gr.update(value=prediction.probabilities, label=title, visible=True)
            message = note(prediction.note, "strong")
        except UserError as error:
            message = note(plain_message(error), "strong")
        return [*shown, message + note(caveat)]

    def refresh_models(choice: str | None, request: gr.Request) -> dict:
        return tab.model_update(request, choice)

    listed = on(tab.shown, refresh_models, tab.model, tab.model, preprocess=False)
    ask_again = gr.State(0.0)
    triggers = [
        ask_again.change,
        box.submit,
        button.click,
        tab.model.change,
        tab.model_version.change,
        *listed,
        *(event.then for event in chosen),
    ]
    return PredictPanel(
        box, under_answer, ask_again, on(triggers, predict, [box, tab.model], [*answers, remark])
    )
