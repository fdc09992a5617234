"""The TextCNN tab."""

from demo.panels.context import TabContext
from demo.panels.moving import closing_panels
from demo.panels.predict import PredictPanel, predict_panel
from demo.panels.textcnn import textcnn_panel
from demo.panels.train import train_panel
from demo.panels.why import why_panel
from trainers import textcnn

TRAINER = textcnn.TRAINER
TITLE = "TextCNN"
LEAD = "A convolutional network small enough to follow: it knows only the words of six sentences."


def build(tab: TabContext) -> PredictPanel:
    predict = predict_panel(tab, "Sentence")
    why_panel(tab, predict)
    textcnn_panel(tab, predict)
    train_panel(tab, featured=["sentences"])
    closing_panels(tab, predict)
    return predict
