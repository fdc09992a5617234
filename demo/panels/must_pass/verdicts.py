"""How each model of a tab does on a list, by the code that `evaluate` uses."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import gradio as gr
import numpy as np
from markupsafe import Markup

from demo.events import plain_message
from demo.hosting.limits import MB
from demo.panels.context import TabContext
from demo.panels.must_pass.lists import COLUMNS, Entry
from trainers.data.progress import Progress, part_of
from trainers.data.tables import LabelledRows, label_key
from trainers.encoders.store import KNOWN, find
from trainers.errors import UserError
from trainers.insight.evaluation import score_rows
from trainers.model.card import Card
from trainers.model.folder import data_files, read_card
from trainers.phrasing import megabytes
from trainers.views.markup import heading, join, short_label, shorten, table

_NEWEST_RUNS = 5  # the model host keeps six, so the chosen one stays loaded for Predict
_LARGE = 50 * MB
_RIGHT, _WRONG = Markup('<span class="right">✓ {}</span>'), Markup('<span class="wrong">✗ {}</span>')
_REMOVE = Markup('<button data-remove="{}" aria-label="Remove text {}" title="Remove">✕</button>')


@dataclass(frozen=True)
class Verdict:
    """Of one head of one model. Entries are numbered from 1."""

    model: str
    head: str = ""
    judged: frozenset[int] = frozenset()  # the entries that it was asked
    failed: dict[int, str | None] = field(default_factory=dict)  # what it answered to them
    unchecked: str = ""  # why, if it was not asked

    @property
    def title(self) -> str:
        return f"{self.model}, {self.head}" if self.head else self.model


def verdicts_on(
    entries: list[Entry], tab: TabContext, request: gr.Request, every_model: bool, progress: Progress
) -> list[Verdict]:
    choices = tab.workspace.model_choices(request, tab.trainer.name)
    older = [choice for _, choice in choices if choice not in tab.workspace.served][_NEWEST_RUNS:]
    verdicts: list[Verdict] = []
    for number, (title, choice) in enumerate(choices):
        try:
            card = read_card(folder := tab.folder(request, choice))
            if not (by_head := _shared_out(entries, card)):
                verdicts.append(Verdict(title))
            elif not every_model and (reason := _reason_to_wait(folder, card, choice in older)):
                verdicts.append(Verdict(title, unchecked=reason))
            else:
                part = part_of(progress, "Checking", number, 1, len(choices))
                verdicts += _asked(by_head, tab, folder, title, part)
        except (UserError, OSError) as error:  # one model's trouble hides no other's result
            verdicts.append(Verdict(title, unchecked=plain_message(error)))
    return verdicts


def _shared_out(entries: list[Entry], card: Card) -> dict[str, dict[int, Entry]]:
    """By head, the numbered entries that it is judged on: of the heads with a label, those of fewest classes.

    So “Very positive” from a head with five grades does not fail a text that is only said to be positive.
    """
    heads = {task.name: set(map(label_key, task.labels)) for task in card.tasks}
    shares: dict[str, dict[int, Entry]] = {head: {} for head in heads}
    for number, entry in enumerate(entries, 1):
        sizes = {head: len(labels) for head, labels in heads.items() if label_key(entry.label) in labels}
        for head, size in sizes.items():
            if size == min(sizes.values()):
                shares[head][number] = entry
    return {head: share for head, share in shares.items() if share}


def _reason_to_wait(folder: Path, card: Card, is_older: bool) -> str:
    for encoder in card.encoders:
        if find(encoder):
            continue
        size = f" ({KNOWN[encoder.name].megabytes} MB)" if encoder.name in KNOWN else ""
        return f"It would download {encoder.name}{size}."
    if card.encoders:
        return "It would load an encoder."
    if (weights := sum((folder / name).stat().st_size for name in data_files(card))) > _LARGE:
        return f"It would load {megabytes(weights)}."
    return "It is an older run." if is_older else ""


def _asked(
    by_head: dict[str, dict[int, Entry]], tab: TabContext, folder: Path, title: str, progress: Progress
) -> Iterator[Verdict]:
    for head, judged in by_head.items():
        progress("Checking", 0, 1)
        texts, labels = map(list, zip(*judged.values(), strict=True))
        names, numbers = np.unique(labels, return_inverse=True)
        rows = LabelledRows(
            texts, numbers, names.tolist(), np.array(list(judged)), [], COLUMNS[0], COLUMNS[1]
        )
        result = tab.workspace.ask(folder, score_rows, rows, "the list", head, progress=progress)
        failed = {failure.line: failure.got for failure in result.failures}
        yield Verdict(title, result.head, frozenset(judged), failed)


def sheets(entries: list[Entry], verdicts: list[Verdict]) -> Markup:
    lacking = {
        verdict.model: set(range(1, len(entries) + 1)) for verdict in verdicts if not verdict.unchecked
    }
    for verdict in verdicts:
        lacking.get(verdict.model, set()).difference_update(verdict.judged)
    by_model = [(verdict.title, _score(verdict, len(lacking.get(verdict.model, ())))) for verdict in verdicts]
    by_text = [
        (
            number,
            shorten(entry.text),
            short_label(entry.label),
            _outcome(number, verdicts, lacking),
            _REMOVE.format(entry.key, number),
        )
        for number, entry in enumerate(entries, 1)
    ]
    models = heading("By model") + table(["Model", "Passes"], by_model) if verdicts else Markup("")
    return (
        models + heading("By text") + table(["", "Text", "Right answer", "Result", ""], by_text, numbers=[0])
    )


def _score(verdict: Verdict, lacking: int) -> str:
    if verdict.unchecked:
        return f"Not checked. {verdict.unchecked}"
    if not verdict.judged:
        return "It has none of these labels."
    judged = len(verdict.judged)
    score = (_WRONG if verdict.failed else _RIGHT).format(f"{judged - len(verdict.failed)} of {judged}")
    return score + _small(f"It lacks the label of {lacking} more.") if lacking else score


def _outcome(number: int, verdicts: list[Verdict], lacking: dict[str, set[int]]) -> Markup:
    """`lacking` has, for each model that was checked, the entries whose label none of its heads has."""
    lines = [
        _WRONG.format(f"{verdict.title}: {short_label(verdict.failed[number] or 'no answer')}")
        for verdict in verdicts
        if number in verdict.failed
    ]
    if not lines and any(number in verdict.judged for verdict in verdicts):
        lines.append(_RIGHT.format("passes"))
    if models := [model for model, numbers in lacking.items() if number in numbers]:
        lines.append(_small(f"No such label in: {', '.join(models)}"))
    return join(Markup("<div>{}</div>").format(line) for line in lines)


def _small(text: str) -> Markup:
    return Markup(" <small>{}</small>").format(text)
