"""The IMDB sentiment tab."""

from demo.panels.context import TabContext
from demo.panels.moving import closing_panels
from demo.panels.predict import PredictPanel, predict_panel
from demo.panels.textcnn import textcnn_panel
from demo.panels.train import train_panel
from demo.panels.why import reading_panel, why_panel
from trainers import sentiment

TRAINER = sentiment.TRAINER
TITLE = "Sentiment"
LEAD = "Is a film review positive or negative? Type a line, or paste a whole review in English."


def build(tab: TabContext) -> PredictPanel:
    predict = predict_panel(tab, "Review", lines=3)
    why_panel(tab, predict)
    reading_panel(tab, predict)
    textcnn_panel(tab, predict)
    train_panel(tab)
    closing_panels(tab, predict)
    return predict
