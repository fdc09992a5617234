"""Bits of HTML. `Markup` escapes whatever is formatted into it, so users' text stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from trainers.model.card import Trial
from trainers.model.metrics import Scores
from trainers.phrasing import duration, percent

_LONGEST_CELL, _LONGEST_LABEL = 300, 48
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)

SCORED_ON = {
    "test": "held-out test examples",
    "cross-validation": "rows, each scored by a model that had not seen it (cross-validation)",
    "validation": "validation examples, which also chose this model",
    "training": "training examples",
}


def join(parts: Iterable[object]) -> Markup:
    return Markup("").join(parts)  # type: ignore[arg-type]


def note(text: str | None, kind: str = "") -> Markup:
    return Markup('<p class="note {}">{}</p>').format(kind, text) if text else Markup("")


def heading(text: str) -> Markup:
    return Markup("<h3>{}</h3>").format(text)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], numbers: Sequence[int] = ()) -> Markup:
    """`numbers` are the columns to align on the right. A long cell is cut short, unless it is `Markup`."""

    def fitted(value: object) -> object:
        return value if isinstance(value, Markup) else shorten(str(value), _LONGEST_CELL)

    def line(tag: str, cells: Sequence[object]) -> Markup:
        cell = Markup('<{0} class="{1}">{2}</{0}>')
        return Markup("<tr>{}</tr>").format(
            join(
                cell.format(tag, "number" if place in numbers else "", fitted(value))
                for place, value in enumerate(cells)
            )
        )

    frame = Markup('<div class="sheet" tabindex="0"><table><thead>{}</thead><tbody>{}</tbody></table></div>')
    return frame.format(line("th", columns), join(line("td", row) for row in rows))


def facts(pairs: Iterable[tuple[str, str]]) -> Markup:
    listed = join(Markup("<dt>{}</dt><dd>{}</dd>").format(*pair) for pair in pairs)
    return Markup('<dl class="facts">{}</dl>').format(listed)


def tiles(figures: Iterable[tuple[str, str, str]]) -> Markup:
    """Each is a name, a large value and a line of small print."""
    tile = Markup('<div class="tile"><span>{}</span><strong>{}</strong><small>{}</small></div>')
    return Markup('<div class="tiles">{}</div>').format(join(tile.format(*figure) for figure in figures))


def shorten(text: str, length: int = 160) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def short_label(label: str, length: int = _LONGEST_LABEL) -> str:
    return shorten(label, length)


def short_labels(labels: Iterable[str], length: int = _LONGEST_LABEL) -> list[str]:
    """Labels that would be cut to the same beginning are numbered, so that they stay apart."""
    short = [short_label(label, length) for label in labels]
    counts = Counter(short)
    return [f"{label} ({number})" if counts[label] > 1 else label for number, label in enumerate(short, 1)]


def with_line_breaks(text: str) -> str:
    """IMDB's reviews write a line break as `<br />`, which the models read as white space."""
    return _LINE_BREAK.sub("\n", text)


def excerpt(text: str, length: int = 160) -> str:
    """The beginning of a data set's text, on one line."""
    return shorten(" ".join(with_line_breaks(text).split()), length)


def score_tiles(scores: Scores) -> Markup:
    low, high = map(percent, scores.interval)
    name = "Accuracy" if scores.micro_f1 is None else "Rows with all labels right"
    micro = (
        []
        if scores.micro_f1 is None
        else [("Micro-F1", f"{scores.micro_f1:.3f}", "every label counts the same")]
    )
    return tiles(
        [
            (name, percent(scores.accuracy), f"95% interval {low} to {high}"),
            ("Macro-F1", f"{scores.macro_f1:.3f}", "every class counts the same"),
            *micro,
            ("Calibration error", f"{scores.calibration_error:.3f}", "gap between confidence and accuracy"),
        ]
    )


def class_table(scores: Scores) -> Markup:
    labels = short_labels(row.label for row in scores.classes)
    rows = [
        (label, f"{row.precision:.3f}", f"{row.recall:.3f}", f"{row.f1:.3f}", f"{row.examples:,}")
        for label, row in zip(labels, scores.classes, strict=True)
    ]
    return table(["Class", "Precision", "Recall", "F1", "Examples"], rows, numbers=range(1, 5))


def trial_table(trials: list[Trial]) -> Markup:
    rows = [
        (
            trial.name,
            "–" if trial.accuracy is None else percent(trial.accuracy),
            duration(trial.seconds) if trial.seconds else "",
            trial.outcome,
        )
        for trial in trials
    ]
    return table(["Model", f"Accuracy ({trials[0].scored_on})", "Time", ""], rows, numbers=(1, 2))
