"""Type a text, see the answer."""

import json
import time
from dataclasses import dataclass

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message, progress_of
from demo.hosting.visitors import space_id
from demo.panels.context import TabContext
from demo.panels.fields import browser_text, in_browser, with_choices
from demo.served_models import ServedModel
from trainers.encoders.store import KNOWN, find
from trainers.errors import UserError
from trainers.model.classifier import NO_OPINION, Classifier, Prediction
from trainers.model.folder import fetch_encoders
from trainers.storage import ASSETS
from trainers.views.markup import note, short_labels
from trainers.views.wording import TITLES

TOP_CLASSES = 5
_MAKE_LINK = """(text, model) => {
  // A frame has cookies of its own, so a link from there has to open in the Hub's frame again.
  const name = %s, hub = %s;
  const link = new URL(hub && window !== top ? hub : location.pathname, location.origin);
  link.search = new URLSearchParams({tab: name, model: model ?? ''});
  link.hash = new URLSearchParams({text: text ?? ''});
  navigator.clipboard?.writeText(link.href).catch(() => {});
  return [link.href, model];
}"""
_EDITED = note("The text has changed since this answer. Press Predict.", "edited")


@dataclass(frozen=True, eq=False)  # each is a change to Gradio, even for the same text
class Answer:
    """What is on show. Every view of it reads this, since the box and the model list may have moved on."""

    text: str
    model: str | None
    by_task: dict[str, Prediction]  # empty if the model could not be asked


@dataclass(frozen=True)
class PredictPanel:
    box: gr.Textbox
    under_answer: gr.Column
    ask_again: gr.State  # change it, after filling the box, to have the text predicted
    answer: gr.State  # an `Answer`, or None before the first


def predict_panel(
    tab: TabContext, label: str, lines: int = 1, caveat: str = "", tasks: int = 1, alone: bool = False
) -> PredictPanel:
    """With room for `tasks` answers, for a model with several heads. A model `alone` has its own examples."""
    by_name = json.loads((ASSETS / "examples.json").read_bytes())
    examples = by_name.get("alone" if alone else tab.trainer.name, [])
    tab.model.visible = not alone
    with gr.Row(elem_classes="predict"):
        with gr.Column(min_width=300):
            first = examples[0] if examples else ""
            box = gr.Textbox(first, label=label, lines=lines, max_lines=8, placeholder="Type or paste here")
            with gr.Row():
                button = gr.Button("Predict", variant="primary", scale=3, min_width=140)
                copy = gr.Button("Copy link", min_width=120)
            _link_field(tab, box, copy)
            chosen = [gr.Examples([[text] for text in examples], box).load_input_event] if examples else []
        with gr.Column(min_width=300):
            verdict = gr.HTML(elem_classes="of-answer")
            with gr.Row(elem_classes="answers"):
                answers = [
                    gr.Label(label="Answer", num_top_classes=TOP_CLASSES, min_width=220, visible=number == 0)
                    for number in range(tasks)
                ]
            edited = gr.HTML()
            remark = gr.HTML(note(caveat), elem_classes="remark")
            download = gr.Button(visible=False, variant="primary")
            under_answer = gr.Column()
            tab.model.render()

    ask_again, answer, answered_text = gr.State(0.0), gr.State(None), browser_text(first)

    def predict(text: str | None, choice: str | None, request: gr.Request) -> list:
        text = text or ""
        shown = [gr.update(value={}, visible=number == 0) for number in range(tasks)]
        no_download = gr.update(visible=False)
        try:
            if size := _download_size(tab.workspace.served.get(choice or "")):
                offer = gr.update(value=f"Download it ({size})", visible=True)
                needs = note("This model runs on a pretrained encoder, which is fetched once.", "strong")
                return [*shown, "", needs, offer, Answer("", choice, {}), text]
            (by_task,) = tab.ask(request, choice, Classifier.predict_tasks, [text])
        except UserError as error:
            failure = note(plain_message(error), "strong") + note(caveat)
            return [*shown, "", failure, no_download, Answer("", choice, {}), text]
        for number, (task, prediction) in zip(range(tasks), by_task.items(), strict=False):
            title = TITLES.get(task, task) if tasks > 1 else "Answer"
            shares = zip(
                short_labels(prediction.probabilities), prediction.probabilities.values(), strict=True
            )
            headline = _headline(prediction)
            shown[number] = gr.update(
                value=dict(shares), label=title, visible=True, show_heading=not headline
            )
        remarks = note((prediction.note or "").replace(NO_OPINION, "").strip(), "strong") + note(caveat)
        return [*shown, headline, remarks, no_download, Answer(text, choice, by_task), text]

    def fetch(choice: str | None, request: gr.Request, progress: gr.Progress = gr.Progress()) -> float:
        fetch_encoders(tab.folder(request, choice), tab.card(request, choice), progress_of(progress))
        return time.time()

    def refresh_models(choice: str | None, request: gr.Request) -> list:
        return [with_choices(tab.workspace.model_choices(request, tab.trainer.name), choice), time.time()]

    on(tab.shown, refresh_models, tab.model, [tab.model, ask_again])
    on([event.then for event in chosen], lambda: time.time(), None, ask_again)
    on(
        [download.click],
        fetch,
        tab.model,
        ask_again,
        show_progress="full",
        show_progress_on=answers,
        trigger_mode="once",
    )
    # One handler for all of these, so that answers cannot overtake each other.
    triggers = [ask_again.change, box.submit, button.click, tab.model.change, tab.model_version.change]
    outputs = [*answers, verdict, remark, download, answer, answered_text]
    on(triggers, predict, [box, tab.model], outputs, show_progress="minimal", show_progress_on=answers)
    # The style sheet dims every view of the answer while this note is there.
    compare = f"(typed, answered) => (typed ?? '') === (answered ?? '') ? '' : {json.dumps(_EDITED)}"
    in_browser([box.change, answered_text.change], compare, [box, answered_text], edited)
    return PredictPanel(box, under_answer, ask_again, answer)


def _download_size(model: ServedModel | None) -> str:
    """Of what a shipped model lacks here. Choosing it in the list must not start a download."""
    size = (
        sum(KNOWN[encoder.name].megabytes for encoder in model.encoders if not find(encoder)) if model else 0
    )
    return f"{size} MB" if size else ""


def _headline(prediction: Prediction) -> Markup:
    """In place of the likeliest class, where that is not the answer."""
    if prediction.label and prediction.labels is not None:
        text = ", ".join(short_labels(prediction.labels)) or "No label applies"
    elif NO_OPINION in (prediction.note or ""):
        text = NO_OPINION.rstrip(".")
    else:
        return Markup("")
    return Markup('<p class="headline">{}</p>').format(text)


def _link_field(tab: TabContext, box: gr.Textbox, button: gr.Button) -> None:
    """Shows the link as well as copying it: a page without HTTPS may not use the clipboard."""
    field = gr.Textbox(
        label="Link", visible=False, interactive=False, max_lines=1, buttons=["copy"], elem_classes="link"
    )

    def show(link: str, choice: str | None) -> dict:
        private = choice not in tab.workspace.served
        reach = "This model is yours: it opens for nobody else." if private else ""
        return gr.update(value=link, visible=True, info=f"It opens this tab, model and text. {reach}")

    hub = f"https://huggingface.co/spaces/{space_id()}" if space_id() else None
    make = _MAKE_LINK % (json.dumps(tab.trainer.name), json.dumps(hub))
    on([button.click], show, [box, tab.model], field, js=make)
    hide = "() => ({__type__: 'update', visible: false})"  # it no longer matches what is on show
    in_browser([box.change, tab.model.change], hide, None, field)
