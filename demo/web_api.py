"""One endpoint for each shipped model: a text in, a `gr.Label` value out."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from demo.events import friendly
from demo.workspace import Workspace
from trainers.catalog import SHIPPED
from trainers.engine.classifier import Prediction


def add_endpoints(workspace: Workspace) -> None:
    for name in SHIPPED:
        gr.api(
            friendly(_endpoint(workspace, name)),
            api_name=name,
            api_description=f"Classify one text with the shipped {name} model.",
            concurrency_id="api",
            concurrency_limit=16,
        )


def _endpoint(workspace: Workspace, name: str) -> Callable[[str], dict]:
    def classify(text: str) -> dict:
        classifier = workspace.load(SHIPPED[name])
        text = "" if text is None else str(text)
        answers = {
            task.name: _as_label(classifier.predict([text], task.name)[0]) for task in classifier.card.tasks
        }
        return answers if len(answers) > 1 else next(iter(answers.values()))

    return classify


def _as_label(prediction: Prediction) -> dict[str, Any]:
    ranked = sorted(prediction.probabilities.items(), key=lambda pair: -pair[1])
    value = {
        "label": prediction.label,
        "confidences": [{"label": label, "confidence": p} for label, p in ranked],
    }
    return value | ({"note": prediction.note} if prediction.note else {})
