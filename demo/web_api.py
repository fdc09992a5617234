"""One endpoint for each shipped model: a text in, a `gr.Label` value out."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import gradio as gr

from demo.events import friendly
from demo.workspace import Workspace
from trainers.catalog import SHIPPED
from trainers.engine.classifier import Prediction
from trainers.engine.explanation import explain
from trainers.errors import UserError


def add_endpoints(workspace: Workspace) -> None:
    for name in SHIPPED:
        gr.api(
            friendly(_endpoint(workspace, name)),
            api_name=name,
            api_description=f"Classify one text with the shipped {name} model.",
            concurrency_id="api",
            concurrency_limit=16,
        )

    def explain_text(text: str, model: str = "sentiment", task: str = "") -> dict:
        if model not in SHIPPED:
            raise UserError(f"There is no model called {model}. Choose from {', '.join(SHIPPED)}.")
        classifier, text = workspace.load(SHIPPED[model]), str(text or "")
        influences = explain(classifier, text, task or None)
        return _as_label(classifier.predict([text], task or None)[0]) | {
            "explanation": list(map(asdict, influences))
        }

    gr.api(
        friendly(explain_text),
        api_name="explain",
        api_description="Classify one text, and weigh each of its words or letters for or against the label.",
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
