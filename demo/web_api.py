"""The web API: texts in, `gr.Label` values out."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import gradio as gr

from demo.events import friendly
from demo.workspace import Workspace
from trainers.catalog import SHIPPED
from trainers.data.progress import silent
from trainers.errors import UserError
from trainers.insight.explanation import explanation
from trainers.model.classifier import Classifier, Prediction

MOST_TEXTS = 1000
MOST_BATCH_CHARACTERS = 2_000_000


def add_endpoints(workspace: Workspace) -> None:
    shipped = [name for name, folder in SHIPPED.items() if folder in workspace.served_folders]
    default, names = (shipped or list(workspace.served))[0], ", ".join(workspace.served)

    def folder_of(model: str) -> Path:
        if str(model) not in workspace.served:
            raise UserError(f"There is no model called {str(model)[:80]}. Choose from {names}.")
        return workspace.served[model].folder

    def labels(model: str, texts: list[str], precision: float) -> list[dict]:
        """For each text a label's value or, from a model with several tasks, one for each task."""
        # A batch may take longer than the model host's deadline, for as long as it makes progress.
        reports: dict = {"progress": silent} if len(texts) > 1 else {}
        if not isinstance(precision, int | float | None):
            raise UserError("precision has to be a number, such as 0.95.")
        values = [
            {task: _as_label(prediction) for task, prediction in by_task.items()}
            for by_task in workspace.ask(
                folder_of(model), Classifier.predict_tasks, texts, precision=precision or None, **reports
            )
        ]
        return [by_task if len(by_task) > 1 else by_task.popitem()[1] for by_task in values]

    def predict(text: str, model: str = default, precision: float = 0) -> dict:
        """Classify one text.

        Args:
            text: The text to classify.
            model: The name of a model on offer.
            precision: Give only a label that is right this often, such as 0.95; 0 to always answer.
        """
        return labels(model, [_as_text(text)], precision)[0]

    def batch(texts: list[str], model: str = default, precision: float = 0) -> list[dict]:
        """Classify many texts.

        Args:
            texts: The texts to classify.
            model: The name of a model on offer.
            precision: Give only labels that are right this often, such as 0.95; 0 to always answer.
        """
        if not isinstance(texts, list):
            raise UserError("texts has to be a list of texts.")
        texts = list(map(_as_text, texts))
        if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_BATCH_CHARACTERS:
            raise UserError(
                f"A batch holds {MOST_TEXTS:,} texts and {MOST_BATCH_CHARACTERS:,} characters at most."
            )
        return labels(model, texts, precision)

    def explain_text(text: str, model: str = default, task: str = "") -> dict:
        """Classify one text, and say why.

        Args:
            text: The text to classify.
            model: The name of a model on offer.
            task: One task of a multi-task model.
        """
        why = workspace.ask(folder_of(model), explanation, _as_text(text), task or None)
        return _as_label(why.prediction) | {"explanation": list(map(asdict, why.influences))}

    def endpoint_of(name: str) -> Callable[[str], dict]:
        def classify(text: str) -> dict:
            """Classify one text.

            Args:
                text: The text to classify.
            """
            return predict(text, name)

        return classify

    def add(name: str, handler: Callable, description: str, queue: str = "api", at_once: int = 16) -> None:
        handler.__name__ = name  # MCP names its tools by this
        gr.api(
            friendly(handler),
            api_name=name,
            api_description=description,
            concurrency_id=queue,
            concurrency_limit=at_once,
        )

    for name in shipped:
        add(name, endpoint_of(name), f"Classify one text with the shipped {name} model.")
    add("predict", predict, f"Classify one text. Models: {names}.")
    add("batch", batch, f"Classify up to {MOST_TEXTS:,} texts, in order. Models: {names}.", "batch", 1)
    why = "Classify one text, and weigh each of its words or letters for or against the label."
    add("explain", explain_text, f"{why} Models: {names}.", "explain", 4)


def _as_text(text: Any) -> str:
    return "" if text is None else str(text)


def _as_label(prediction: Prediction) -> dict[str, Any]:
    ranked = sorted(prediction.probabilities.items(), key=lambda pair: -pair[1])
    value: dict[str, Any] = {
        "label": prediction.label,
        "confidences": [{"label": label, "confidence": p} for label, p in ranked],
    }
    extras = {"labels": prediction.labels, "note": prediction.note}
    return value | {key: extra for key, extra in extras.items() if extra is not None}
