"""Several models side by side: their scores, whether those really differ, their curves and their settings."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product, takewhile
from pathlib import Path

from markupsafe import Markup

from trainers.errors import UserError
from trainers.model.card import Card
from trainers.model.held_out import HeldOutAnswers, compare
from trainers.phrasing import percent
from trainers.views.charts import Line, line_chart
from trainers.views.markup import heading, join, note, table

CHANCE = 0.05
_CONTEXT = 20  # characters shown on each side of where two settings differ


@dataclass(frozen=True)
class Entry:
    title: str
    folder: Path
    card: Card


def comparison(entries: list[Entry]) -> Markup:
    if not entries:
        return Markup("")
    if len(entries) == 1:
        return _scores(entries) + _curves(entries)
    return _scores(entries) + _differences(entries) + _curves(entries) + _settings(entries)


def _scores(entries: list[Entry]) -> Markup:
    rows = []
    for entry in entries:
        for task in entry.card.tasks:
            if task.scores:
                basis = f"{task.name}: {task.scores.examples:,} examples ({task.scored_on})"
                rows.append((entry.title, percent(task.scores.accuracy), basis))
            else:
                rows.append((entry.title, "–", f"{task.name}: not tested"))
    return heading("Scores") + table(["Model", "Accuracy", "Scored on"], rows, numbers=[1])


def _is_one_stage(card: Card) -> bool:
    """Otherwise it is a blend, or was trained in folds or stages, and no curve is the model's own."""
    return len(card.members) == 1 and len({point.stage for point in card.curves}) <= 1


def _curves(entries: list[Entry]) -> Markup:
    """Curves share axes only if they are alike: on one split, and all of whole models or all of parts."""
    groups: dict[tuple, list[Entry]] = {}
    for entry in entries:
        card = entry.card
        split = card.data_digest, *(task.train_examples for task in card.tasks)
        groups.setdefault((split, _is_one_stage(card)), []).append(entry)
    parts = [heading("Curves")]
    for (_, whole), group in groups.items():
        if whole:
            parts.append(_charts({entry.title: entry.card for entry in group}))
        elif len(group) > 1:
            parts += [
                _charts({f"{entry.title} ({_main_stage(entry.card)} only)": entry.card for entry in group}),
                note("Each of these lines is one network in one stage. It is not the finished model’s."),
            ]
        else:
            parts.append(
                note(
                    f"{group[0].title} is a blend, or was trained in several stages, so no one curve "
                    "describes it. Its Report has the curves of each stage."
                )
            )
    return join(parts)


def _main_stage(card: Card) -> str:
    """A card lists its main network last."""
    return card.members[-1].name


def _charts(cards: dict[str, Card]) -> Markup:
    def line(card: Card, measure: str, scale: float) -> Line:
        points = [point for point in card.curves if point.stage == _main_stage(card)]
        return [
            (point.epoch, scale * value) for point in points if (value := getattr(point, measure)) is not None
        ]

    charts = [
        line_chart(title, "Epoch", {name: line(card, measure, scale) for name, card in cards.items()})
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
        (key, *_where_they_differ([str(values.get(key, "–")) for values in settings]))
        for key in dict.fromkeys(key for values in settings for key in values)
        if len({str(values[key]) for values in settings if key in values}) > 1
    ]
    body = table(["Setting", *(entry.title for entry in entries)], rows) if rows else note("None.")
    return heading("Settings that differ") + body


def _shared_length(values: list[str]) -> int:
    """Of the beginning that they all have."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*values, strict=False))))


def _where_they_differ(values: list[str]) -> list[Markup]:
    """Only a long beginning or end that all have in common is left out."""
    same_start = _shared_length(values)
    same_end = _shared_length([value[same_start:][::-1] for value in values])
    start, end = (max(same - _CONTEXT, 0) for same in (same_start, same_end))
    cell = Markup('<span class="value">{}{}{}</span>')
    return [
        cell.format("…" if start else "", value[start : len(value) - end], "…" if end else "")
        for value in values
    ]
