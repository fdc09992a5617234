"""The sentiment tab."""

import gradio as gr

from demo.events import on
from demo.panels.context import TabContext
from demo.panels.moving import closing_panels
from demo.panels.predict import Answer, PredictPanel, predict_panel
from demo.panels.textcnn import textcnn_panel
from demo.panels.train import train_panel
from demo.panels.why import reading_panel, why_panel
from trainers import sentiment
from trainers.encoders.language import is_foreign
from trainers.model.classifier import Classifier

TRAINER = sentiment.TRAINER
TITLE = "Sentiment"
LEAD = "Is it positive or negative? Type a line about anything, or paste a whole review."

_MULTILINGUAL = "sentiment-multilingual"


def build(tab: TabContext) -> PredictPanel:
    predict = predict_panel(tab, "Review", lines=3)
    if _MULTILINGUAL in tab.workspace.served:
        _offer_multilingual(tab, predict)
    why_panel(tab, predict)
    reading_panel(tab, predict)
    textcnn_panel(tab, predict)
    train_panel(tab)
    closing_panels(tab, predict)
    return predict


def _offer_multilingual(tab: TabContext, predict: PredictPanel) -> None:
    with predict.under_answer:
        offer = gr.Button("Not English? Try the multilingual model", visible=False)

    def show(answer: Answer | None, request: gr.Request) -> dict:
        if not answer or answer.model == _MULTILINGUAL:
            return gr.update(visible=False)
        english = tab.ask(request, "sentiment", Classifier.known_share, answer.text)
        return gr.update(visible=is_foreign(answer.text, english))

    on([predict.answer.change], show, predict.answer, offer)
    on([offer.click], lambda: _MULTILINGUAL, None, tab.model)
