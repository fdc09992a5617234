"""A model's report, from its card."""

from markupsafe import Markup, escape

from trainers.model.card import Card, TaskCard
from trainers.model.metrics import Scores
from trainers.phrasing import duration, percent
from trainers.views import markup
from trainers.views.charts import line_chart
from trainers.views.markup import heading, note, shorten, table
from trainers.views.plots import confusion_figure

_PRECISIONS = 80, 90, 95, 99


def score_sheet(scores: Scores) -> Markup:
    pair, by_class = (
        Markup('<div class="pair"><div>{}</div><div>{}</div></div>'),
        heading("By class") + markup.class_table(scores),
    )
    if scores.micro_f1 is None:
        by_class = pair.format(by_class, heading("Confusion matrix") + confusion_figure(scores))
    return markup.score_tiles(scores) + by_class


def _when_to_answer(task: TaskCard) -> Markup:
    if not (task.scores and task.promises and task.scores.precision_curve):
        return Markup("")
    points = [(100 * cut.share, 100 * cut.precision) for cut in task.scores.precision_curve]
    chart = line_chart("Precision, %", "Rows answered, surest first, %", {"scored rows": points})
    rows = [
        (f"{wanted}%", percent(cut.share), percent(cut.confidence))
        if cut
        else (f"{wanted}%", "too few rows", "")
        for wanted in _PRECISIONS
        for cut in [task.cut_for(wanted / 100)]
    ]
    promised = table(["Promise", "Answered", "Confidence"], rows, numbers=range(3))
    basis = note(
        "Each promise is a lower bound on validation rows, at 99% confidence. "
        "Label a file with one to have the rest marked."
    )
    return heading("When to leave it to a person") + Markup('<div class="pair">{}<div>{}</div></div>').format(
        chart, promised + basis
    )


def _other_tests(card: Card) -> Markup:
    rows = [(figure.name, f"{figure.value:.3f}", f"{figure.examples:,}") for figure in card.figures]
    return (
        heading("Other tests") + table(["Test", "Result", "Texts"], rows, numbers=(1, 2))
        if rows
        else Markup("")
    )


def result_sheet(card: Card, task: TaskCard) -> Markup:
    unfinished = note(
        None if card.finished else "This run has not finished, so it has not been tested.", "strong"
    )
    if task.scores is None and card.finished:
        return note("This model has no held-out data.", "strong")
    if task.scores is None:
        return unfinished + note("Let it finish for a score, or score it on a labelled file of your own.")
    basis = note(f"Scored on {task.scores.examples:,} {markup.SCORED_ON[task.scored_on]}.")
    if task.scored_on == "training":
        basis = note(
            f"This model has no held-out data. The figures are on the {task.scores.examples} examples "
            "that it trained on, and say nothing about new sentences.",
            "strong",
        )
    return unfinished + basis + score_sheet(task.scores) + _other_tests(card) + _when_to_answer(task)


def method_sheet(card: Card, task: TaskCard) -> Markup:
    facts = [
        ("Recipe", f"{card.recipe}, seed {card.settings.get('seed')}"),
        ("Data", card.data),
        ("Trained on", f"{task.train_examples:,} examples"),
        ("Networks", ", ".join(task.heads)),
        *(("Encoder", f"{encoder.name}, digest {encoder.digest[:12]}") for encoder in card.encoders),
        ("Time", duration(card.seconds)),
        ("Versions", ", ".join(f"{name} {number}" for name, number in card.versions.items())),
        *(("Note", shorten(remark, 400)) for remark in card.remarks),
    ]
    settings = table(
        ["Setting", "Value"], [(key, escape(value)) for key, value in card.settings.items() if value != ""]
    )
    return heading("How it was trained") + Markup(
        "{}<details><summary>Every setting</summary>{}</details>"
    ).format(markup.facts(facts), settings)
