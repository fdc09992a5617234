"""Scoring a stored model on labelled examples."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trainers.data.dataset import Examples
from trainers.data.progress import Progress
from trainers.data.table_dataset import match_labels, read_as, summarize
from trainers.data.tables import LabelledRows, label_key
from trainers.model.card import TaskCard
from trainers.model.classifier import Answers, Classifier
from trainers.model.metrics import Scores
from trainers.model.target import are_right, names_of


@dataclass(frozen=True, slots=True)
class Failure:
    """A table's row to which `predict` does not give the row's label."""

    line: int
    text: str
    wanted: str
    got: str | None  # None for a text that gets no label


@dataclass(frozen=True)
class Evaluation:
    task: str
    scored_on: str  # a split, or a file's name
    scores: Scores
    unjudged: int  # texts that `predict` would give no label; they are scored by their likeliest class
    remarks: tuple[str, ...] = ()  # on a table's rows that were dropped or merged, and on its encoding
    unknown_labels: int = 0  # a table's rows that were left out, because the model lacks their label
    head: str = ""  # the task that scored a table, where the model has several
    failures: tuple[Failure, ...] = ()  # among a table's scored rows

    @property
    def passed(self) -> int:
        """Of a table's scored rows. Unlike the accuracy, it gives nothing for a text with no label."""
        return self.scores.examples - len(self.failures)

    def summary(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "scored_on": self.scored_on,
            "unjudged": self.unjudged,
            "unknown_labels": self.unknown_labels,
        } | self.scores.summary()


def score_rows(
    classifier: Classifier, rows: LabelledRows, filename: str, task: str | None, progress: Progress
) -> Evaluation:
    card = classifier.task(task) if task else _task_with_labels(classifier, rows.label_names)
    examples, lines, unknown = match_labels(rows, card.labels, filename, card.target.is_several)
    remarks = [*rows.remarks, *summarize([*unknown, *rows.notices]), *read_as(filename, rows.encoding)]
    if unknown:
        share = f"{len(unknown):,} of {len(rows.texts):,} rows"
        remarks.insert(0, f"The score leaves out {share}, whose labels the model lacks.")
    answers = classifier.answer(examples.texts, card.name, progress)
    return replace(
        _scored(card, answers, examples, filename),
        failures=_failures(card, answers, examples, lines),
        remarks=tuple(remarks),
        unknown_labels=len(unknown),
        head=card.name if len(classifier.card.tasks) > 1 else "",
    )


def _failures(card: TaskCard, answers: Answers, examples: Examples, lines: np.ndarray) -> tuple[Failure, ...]:
    return tuple(
        Failure(
            int(lines[row]),
            examples.texts[row],
            ", ".join(names_of(examples.labels[row], card.labels)),
            ", ".join(names_of(answers.predicted[row], card.labels)) if answers.judged[row] else None,
        )
        for row in np.flatnonzero(~answers.judged | ~are_right(answers.predicted, examples.labels))
    )


def _task_with_labels(classifier: Classifier, labels: list[str]) -> TaskCard:
    """The task that a table with these labels is meant for: of those that know them all, the narrowest."""
    wanted = set(map(label_key, labels))
    return min(
        classifier.card.tasks,
        key=lambda task: (len(wanted - set(map(label_key, task.labels))), len(task.labels)),
    )


def score_examples(
    classifier: Classifier, task: str, examples: Examples, scored_on: str, progress: Progress
) -> Evaluation:
    answers = classifier.answer(examples.texts, task, progress)
    return _scored(classifier.task(task), answers, examples, scored_on)


def _scored(card: TaskCard, answers: Answers, examples: Examples, scored_on: str) -> Evaluation:
    scores = card.target.score(answers.probabilities, examples.labels, card.labels)
    return Evaluation(card.name, scored_on, scores, int((~answers.judged).sum()))
