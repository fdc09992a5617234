"""Why this answer: the text coloured by how each word pushed, and the answer as the text goes by."""

from contextlib import nullcontext
from dataclasses import replace

import gradio as gr
import numpy as np
from markupsafe import Markup

from demo.events import on, plain_message
from demo.panels.context import TabContext
from demo.panels.fold import Fold
from demo.panels.predict import Answer, PredictPanel
from trainers.errors import UserError
from trainers.insight.explanation import Influence, influences_on, read_along
from trainers.views.charts import line_chart
from trainers.views.markup import heading, join, note, short_label, short_labels

_FAINTEST_FULL_COLOUR = 0.5  # in log-odds, so that a text where nothing matters does not look dramatic
_MOST_LINES = 4
_MOST_NAMED_TOKENS = 24


def why_panel(tab: TabContext, predict: PredictPanel, beside_answer: bool = True) -> None:
    with predict.under_answer if beside_answer else nullcontext():
        picture = gr.HTML(elem_classes=["why", "of-answer"])

    def show(answer: Answer | None, request: gr.Request) -> Markup:
        if answer is None:
            return Markup("")
        parts = []
        for task, prediction in answer.by_task.items():
            if prediction.label is None:
                continue
            for label in (prediction.labels or [prediction.label])[:_MOST_LINES]:
                title = f"Why {short_label(label)}"
                if len(answer.by_task) > 1:
                    title += f" ({task})"
                try:
                    influences = tab.ask(
                        request, answer.model, influences_on, replace(prediction, label=label), task
                    )
                except UserError as error:
                    return note(plain_message(error), "strong")
                parts.append(_coloured(title, answer.text, influences))
        return join(parts) + _KEY if parts else Markup("")

    on([predict.answer.change], show, predict.answer, picture, show_progress="minimal")


_KEY = Markup(
    '<p class="note key"><mark class="for">pushed for</mark> <mark class="against">pushed against</mark> '
    '<mark class="unknown">not known</mark></p>'
)


def _coloured(title: str, text: str, influences: list[Influence]) -> Markup:
    full = max([_FAINTEST_FULL_COLOUR, *(abs(influence.weight) for influence in influences)])
    mark = Markup('{}<mark class="{}" style="--push:{:.2f}" title="{:+.2f}{}">{}</mark>')
    parts, place = [], 0
    for token in influences:
        kind = ("for" if token.weight >= 0 else "against") + " unknown" * (not token.known)
        remark = ", not known" * (not token.known)
        parts.append(
            mark.format(
                text[place : token.start], kind, abs(token.weight) / full, token.weight, remark, token.text
            )
        )
        place = token.end
    return heading(title) + Markup('<p class="typed">{}<span class="unread">{}</span></p>').format(
        join(parts), text[place:]
    )


def reading_panel(tab: TabContext, predict: PredictPanel) -> None:
    fold = Fold("As it reads")
    with fold.section:
        picture = gr.HTML(elem_classes=["reading", "of-answer"])

    def show(answer: Answer | None, request: gr.Request) -> Markup:
        reading = tab.ask(request, answer.model, read_along, answer.text) if answer else None
        if reading is None:
            return note("There is no answer to follow.")
        shares, labels = reading.probabilities, short_labels(reading.labels)
        # The final answer first, then whatever else led along the way.
        leaders = np.argsort(-(shares.max(0) + (shares[-1] == shares[-1].max())))[:_MOST_LINES]
        lines = {labels[n]: list(zip(reading.counts, 100 * shares[:, n], strict=True)) for n in leaders}
        names = reading.last_tokens if len(reading.counts) <= _MOST_NAMED_TOKENS else None
        chart = line_chart("Probability, %", f"{reading.unit.capitalize()} read", lines, names)
        return chart + note("The answer that the model would give if the text ended at each point.")

    fold.keep_fresh([predict.answer.change], show, [predict.answer], [picture])
