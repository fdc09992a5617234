"""The surname tab."""

from demo.panels.context import TabContext
from demo.panels.moving import closing_panels
from demo.panels.predict import PredictPanel, predict_panel
from demo.panels.train import train_panel
from demo.panels.why import reading_panel, why_panel
from trainers import surname
from trainers.views.wording import SURNAME_CAVEAT

TRAINER = surname.TRAINER
TITLE = "Surname"
LEAD = "Which language does a surname's spelling suggest?"


def build(tab: TabContext) -> PredictPanel:
    predict = predict_panel(tab, "Surname", caveat=SURNAME_CAVEAT)
    why_panel(tab, predict)
    reading_panel(tab, predict)
    train_panel(tab)
    closing_panels(tab, predict)
    return predict
