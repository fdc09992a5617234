"""Scoring a stored model on labelled examples."""

from dataclasses import dataclass, replace
from typing import Any

from trainers.data.dataset import Examples
from trainers.data.progress import Progress
from trainers.data.table_dataset import match_labels, read_as, summarize
from trainers.data.tables import LabelledRows, label_key
from trainers.model.card import TaskCard
from trainers.model.classifier import Classifier
from trainers.model.metrics import Scores


@dataclass(frozen=True)
class Evaluation:
    task: str
    scored_on: str  # a split, or a file's name
    scores: Scores
    unjudged: int  # texts that `predict` would give no label; they are scored by their likeliest class
    remarks: tuple[str, ...] = ()  # on a table's rows that were dropped or merged, and on its encoding
    unknown_labels: int = 0  # a table's rows that were left out, because the model lacks their label
    head: str = ""  # the task that scored a table, where the model has several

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
    examples, unknown = match_labels(rows, card.labels, filename)
    remarks = [*summarize([*unknown, *rows.notices]), *read_as(filename, rows.encoding)]
    if unknown:
        share = f"{len(unknown):,} of {len(rows.texts):,} rows"
        remarks.insert(0, f"The score leaves out {share}, whose labels the model lacks.")
    return replace(
        score_examples(classifier, card.name, examples, filename, progress),
        remarks=tuple(remarks),
        unknown_labels=len(unknown),
        head=card.name if len(classifier.card.tasks) > 1 else "",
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
    card = classifier.task(task)
    scores = card.target.score(answers.probabilities, examples.labels, card.labels)
    return Evaluation(task, scored_on, scores, int((~answers.judged).sum()))
