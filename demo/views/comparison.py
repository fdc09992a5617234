"""Several models side by side: their curves, their settings, and whether their scores really differ."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

from markupsafe import Markup

from demo.views.charts import Line, line_chart
from demo.views.markup import heading, note, shorten, table
from trainers.errors import UserError
from trainers.model.card import Card
from trainers.model.held_out import HeldOutAnswers, compare

CHANCE = 0.05


@dataclass(frozen=True)
class Entry:
    title: str
    folder: Path
    card: Card


def comparison(entries: list[Entry]) -> Markup:
    return _curves(entries) + (_differences(entries) + _settings(entries) if len(entries) > 1 else Markup(""))


def _curves(entries: list[Entry]) -> Markup:
    def line(card: Card, measure: str, scale: float) -> Line:
        # Of the main network. Models are listed with it last.
        points = [point for point in card.curves if point.stage == card.members[-1].name]
        return [
            (point.epoch, scale * value) for point in points if (value := getattr(point, measure)) is not None
        ]

    charts = [
        line_chart(title, "Epoch", {entry.title: line(entry.card, measure, scale) for entry in entries})
        for title, measure, scale in (
            ("Training loss", "loss", 1),
            ("Validation accuracy, %", "validation_accuracy", 100),
        )
    ]
    return Markup('<div class="pair">{}{}</div>').format(*charts)


def _differences(entries: list[Entry]) -> Markup:
    rows = []
    for first, second in combinations(entries, 2):
        for task, other in product(first.card.tasks, second.card.tasks):
            with suppress(UserError):  # an unfinished run has no answers to compare
                if task.labels != other.labels:
                    continue
                if found := compare(
                    HeldOutAnswers.load(first.folder, task), HeldOutAnswers.load(second.folder, other)
                ):
                    lead = found.only_first - found.only_second
                    ahead, behind = (first, second) if lead >= 0 else (second, first)
                    verdict = "More than chance" if found.p_value < CHANCE else "Could be chance"
                    odds = "p < 0.001" if found.p_value < 0.001 else f"p = {found.p_value:.3f}"
                    margin = f"{100 * abs(lead) / found.examples:.1f} points on {found.examples:,}"
                    rows.append((ahead.title, behind.title, f"{margin} ({task.name})", f"{verdict} ({odds})"))
    title = heading("Is the difference real?")
    if not rows:
        return title + note(
            "No two of these were scored on the same examples, so their scores cannot be compared."
        )
    return (
        title
        + table(["Ahead", "Behind", "By", "Verdict"], rows)
        + note("McNemar's exact test, at the 5% level.")
    )


def _settings(entries: list[Entry]) -> Markup:
    settings = [{"recipe": entry.card.recipe} | entry.card.settings for entry in entries]
    rows = [
        (key, *(shorten(str(values.get(key, "–")), 60) for values in settings))
        for key in dict.fromkeys(key for values in settings for key in values)
        if len({str(values[key]) for values in settings if key in values}) > 1
    ]
    body = table(["Setting", *(entry.title for entry in entries)], rows) if rows else note("None.")
    return heading("Settings that differ") + body
