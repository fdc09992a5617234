"""The page of an exported Space: one model, whatever it was trained on."""

from demo.panels.context import TabContext
from demo.panels.files import files_panel
from demo.panels.predict import PredictPanel, predict_panel
from demo.panels.report import report_panel
from demo.panels.why import why_panel
from trainers.model.folder import read_card

TITLE = "Model"
LEAD = "Type a text to get its label, and the parts of it that decided."


def build(tab: TabContext) -> PredictPanel:
    (offer,) = tab.workspace.served.values()
    predict = predict_panel(tab, "Text", lines=3, tasks=len(read_card(offer.folder).tasks), alone=True)
    why_panel(tab, predict)
    report_panel(tab, predict)
    files_panel(tab)
    return predict
