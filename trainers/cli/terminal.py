"""Progress, answers and scores as the command line shows them."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

import regex
from tqdm import tqdm

from trainers.data.progress import Progress
from trainers.insight.evaluation import Evaluation, Failure
from trainers.insight.explanation import Influence, in_short
from trainers.model.classifier import Prediction
from trainers.model.metrics import Scores
from trainers.phrasing import percent

# Control codes, line breaks, half a surrogate pair, and the marks that turn the direction of writing.
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]")
_LONGEST_TEXT = 200


def printable(line: str) -> str:
    """With JSON's escape for each character that a terminal would obey, so JSON stays valid."""
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], line)


@contextmanager
def progress_bar(disable: bool = False) -> Iterator[Progress]:
    """A bar for each activity on a terminal; elsewhere, a line for each."""
    bar: tqdm | None = None
    shown = ""

    def progress(activity: str, done: float, total: float) -> None:
        nonlocal bar, shown
        if disable:
            return
        if not sys.stderr.isatty():
            if activity != shown:
                print(f"{activity}…", file=sys.stderr)
        elif bar is None or activity != shown or bool(total) != bool(bar.total) or done < bar.n:
            if bar is not None:
                bar.close()
            layout = "{l_bar}{bar}| {remaining} left" if total else "{desc}…"
            bar = tqdm(desc=activity, total=total or None, initial=done, leave=False, bar_format=layout)
        else:
            bar.update(done - bar.n)
        shown = activity

    try:
        yield progress
    finally:
        if bar is not None:
            bar.close()


def as_json(by_task: dict[str, Prediction], reasons: dict[str, list[Influence]]) -> str:
    fields = {task: asdict(answer) for task, answer in by_task.items()}
    for answer in fields.values():
        if answer["labels"] is None:  # only a model that gives several has them
            del answer["labels"]
    for task, influences in reasons.items():
        fields[task]["explanation"] = list(map(asdict, influences))
    first = next(iter(fields.values()))
    return json.dumps(first | {"tasks": fields} if len(fields) > 1 else first, ensure_ascii=False)


def as_line(by_task: dict[str, Prediction], reasons: dict[str, list[Influence]]) -> str:
    cells: list[str | None] = []
    for task, answer in by_task.items():
        if answer.label is not None:
            labels = [answer.label] if answer.labels is None else answer.labels
            verdict = (
                ", ".join(f"{label} ({percent(answer.probabilities[label])})" for label in labels)
                or "none applies"
            )
            cells += [f"{task}: {verdict}" if len(by_task) > 1 else verdict, in_short(reasons.get(task, []))]
    return "\t".join(filter(None, [*(cells or ["no label"]), next(iter(by_task.values())).note]))


def headline(title: str, scores: Scores, split: str = "") -> str:
    low, high = map(percent, scores.interval)
    measure = "accuracy" if scores.micro_f1 is None else "all labels right on"
    return printable(
        f"{title}: {measure} {percent(scores.accuracy)} (95% interval {low} to {high}), "
        f"macro-F1 {scores.macro_f1:.3f}, on {scores.examples:,} examples{f' ({split})' if split else ''}"
    )


def class_table(scores: Scores) -> str:
    width = max(len(row.label) for row in scores.classes)
    lines = [
        f"  {row.label:{width}} {row.precision:9.3f} {row.recall:6.3f} {row.f1:5.3f} {row.examples:8,}"
        for row in scores.classes
    ]
    return "\n".join([f"  {'':{width}} precision recall    F1 examples", *map(printable, lines)])


def failure_line(failure: Failure) -> str:
    text = failure.text if len(failure.text) <= _LONGEST_TEXT else f"{failure.text[:_LONGEST_TEXT]}…"
    return f"line {failure.line}: “{text}”: wanted {failure.wanted}, got {failure.got or 'no answer'}"


def verdict_line(title: str, result: Evaluation, minimum: float, is_met: bool) -> str:
    rows = result.scores.examples
    line = f"{title}: {result.passed:,} of {rows:,} pass ({percent(result.passed / rows)}), "
    line += f"which {'meets' if is_met else 'is under'} the minimum of {100 * minimum:g}%."
    if result.unknown_labels:
        line += f" Left out, for a label that the model lacks: {result.unknown_labels:,}."
    return line
