"""One model's part of a site: its files, and what its tab shows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from trainers.errors import UserError
from trainers.exporting.onnx_file import as_onnx
from trainers.exporting.privacy import shareable
from trainers.exporting.request import Exported, ExportOptions, usual_examples
from trainers.exporting.rules import check_precision
from trainers.exporting.site.compact import halve, quantize
from trainers.exporting.site.description import reading_files
from trainers.exporting.site.packing import pack
from trainers.exporting.site.rescoring import rescored
from trainers.exporting.tracing import trace
from trainers.model.card import Card, TaskCard
from trainers.model.classifier import NO_OPINION, Classifier
from trainers.views.charts import curves
from trainers.views.markup import join, note, short_labels
from trainers.views.report import method_sheet, result_sheet
from trainers.views.wording import SURNAME_CAVEAT, TITLES

_PRECISIONS = 0.7, 0.8, 0.9, 0.95, 0.99  # that a visitor may label a file with, if the model can promise them
_MOST_BYTES = 1_000_000_000  # of weights; WebAssembly has 4 GB, and loading them takes several copies


@dataclass(frozen=True)
class Tab:
    title: str
    card: Card
    unit: str
    examples: list[str]
    caveat: str
    precisions: dict[str, str]  # the name of each, by its key in the model's cuts
    report: Markup
    model: dict[str, Any]  # `Model` in tab.js


def write_tab(
    model: Exported, name: str, title: str, examples: list[str], site: Path, options: ExportOptions
) -> Tab:
    options.progress(f"Converting {title}", 0, 0)
    with shareable(model.folder) as copy:
        classifier = Classifier.load(copy, options.progress)
    card = classifier.card
    check_precision(card, options.precision)
    precisions = [
        precision
        for precision in sorted({*_PRECISIONS, *filter(None, [options.precision])})
        if all(task.cut_for(precision) for task in card.tasks)
    ]
    network, is_quantized = _network(classifier)
    tasks = [(task, "") for task in card.tasks]
    if is_quantized:
        tasks = rescored(model, classifier, network, options)
    elif options.data:
        raise UserError(f"{title} is not quantized, so its report stands as it is. Leave out the table.")
    contents = reading_files(classifier, precisions) | {"network": network}
    shown = {
        "name": name,
        "files": {kind: pack(site, kind, content) for kind, content in contents.items()},
        "text_column": card.columns[0],
        "precision": str(options.precision or ""),
        "tasks": [
            {
                "name": task.name,
                "title": TITLES.get(task.name, task.name) if len(tasks) > 1 else "Answer",
                "labels": task.labels,
                "short_labels": short_labels(task.labels),
                "no_opinion": NO_OPINION,
            }
            for task in card.tasks
        ],
    }
    return Tab(
        title,
        card.but(tasks=[task for task, _ in tasks]),
        classifier.tokenizer.unit,
        examples or usual_examples(card),
        SURNAME_CAVEAT if card.recipe.startswith("surname") else "",
        {str(precision): f"{100 * precision:g}%" for precision in precisions},
        _report(card, tasks),
        shown,
    )


def _network(classifier: Classifier) -> tuple[bytes, bool]:
    """The ONNX file, and whether it is quantized."""
    graph = trace(classifier, with_logits=True)
    graph.refuse_over(_MOST_BYTES, "A site's network")
    network = as_onnx(graph)
    is_quantized = bool(classifier.card.encoders) and quantize(network)
    halve(network)
    return network.SerializeToString(), is_quantized


def _report(card: Card, tasks: list[tuple[TaskCard, str]]) -> Markup:
    def of_task(task: TaskCard, remark: str) -> Markup:
        stages = [point.stage for point in card.curves if point.stage in task.heads]
        training = curves(card.curves, stages[-1]) if stages else ""
        return join([note(remark, "strong"), result_sheet(card, task), training, method_sheet(card, task)])

    if len(tasks) == 1:
        return of_task(*tasks[0])
    fold = Markup("<details><summary>{}</summary>{}</details>")
    return join(
        fold.format(TITLES.get(task.name, task.name), of_task(task, remark)) for task, remark in tasks
    )
