"""The README of an exported model."""

import re

import yaml

from trainers.encoders.store import KNOWN, Reference
from trainers.exporting.request import ExportOptions
from trainers.model.card import Card
from trainers.phrasing import percent

DESCRIPTION = "A text classifier that shows why it answers as it does"
_SHORT_DESCRIPTION = 60  # characters that the Hub takes


def front_matter(options: ExportOptions, **settings: str) -> str:
    """What configures a Space."""
    description = " ".join(options.description.split()) or DESCRIPTION
    if len(description) > _SHORT_DESCRIPTION:
        description = description[: _SHORT_DESCRIPTION - 1] + "…"
    fields = {"title": " ".join(options.title.split()), **settings, "short_description": description}
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=1000)}---\n\n"


def describe(card: Card, title: str, usage: str) -> str:
    lines = [
        f"# {as_text(title)}",
        "",
        f"A text classifier from TextLab's recipe {as_text(card.recipe)}.",
        f"Its data: {as_text(card.data)}.",
        *map(as_text, card.remarks),  # they credit a teacher
        *map(_credit, card.encoders),
        f"It reads the first {card.max_tokens:,} tokens. Expect lower accuracy on texts unlike its data.",
        "",
        "| Task | Labels | Accuracy | Macro-F1 | Scored on |",
        "|---|---|---|---|---|",
    ]
    for task in card.tasks:
        figures = ["", "", "nothing"]
        if scores := task.scores:
            figures = [
                percent(scores.accuracy),
                f"{scores.macro_f1:.3f}",
                f"{scores.examples:,} examples ({task.scored_on})",
            ]
        lines.append(f"| {' | '.join([as_text(task.name), as_text(', '.join(task.labels)), *figures])} |")
    return "\n".join([*lines, "", usage])


def _credit(encoder: Reference) -> str:
    licence = f" ({KNOWN[encoder.name].licence})" if encoder.name in KNOWN else ""
    return f"It is built on the pretrained encoder {as_text(encoder.name)}{licence}."


def as_text(text: str) -> str:
    """With nothing that Markdown or HTML would act on."""
    return re.sub(r"[\\`*_\[\]<>|&$~#!:]", lambda mark: f"\\{mark[0]}", " ".join(text.split()))
