"""An earlier model beside a later one, on rows that neither had seen, judged by the later one's labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trainers.data.dataset import Examples, text_key
from trainers.data.progress import Progress, silent
from trainers.data.table_dataset import read_for_scoring
from trainers.labelling.work import Work
from trainers.model.card import TaskCard
from trainers.model.classifier import Classifier
from trainers.model.folder import read_card
from trainers.model.held_out import Difference, HeldOutAnswers, compare, keys_of
from trainers.model.target import names_of

_MOST_ASKED = 2000  # rows that have come since the earlier model was trained

Answer = frozenset[str]


@dataclass(frozen=True)
class OldAndNew:
    old: float  # the share of the rows that each got right
    new: float
    difference: Difference
    added: int  # of the rows, those that the earlier model's table did not have


def old_and_new(
    old: Classifier,
    old_folder: Path,
    old_table: tuple[Path, str],
    new_folder: Path,
    held_out: Examples,
    work_folder: Path,
    progress: Progress = silent,
) -> OldAndNew | None:
    """`old_table` is a file and its encoding. None if the two have no unseen row in common."""
    ledger, old_task, new_task = Work(work_folder).ledger, old.task(), read_card(new_folder).tasks[0]

    def named(task: TaskCard, answers: np.ndarray) -> list[Answer]:
        """Under today's names, as classes may have been renamed or merged."""
        names = [ledger.present_name(label) or label for label in task.labels]
        return [frozenset(names_of(own, names)) for own in answers]

    def stored(folder: Path, task: TaskCard) -> dict[int, Answer]:
        answers = HeldOutAnswers.load(folder, task)
        return dict(zip(answers.keys.tolist(), named(task, answers.predicted), strict=True))

    keys, before, after = (
        keys_of(held_out.texts).tolist(),
        stored(old_folder, old_task),
        stored(new_folder, new_task),
    )
    seen = set(map(text_key, read_for_scoring(old_table[0], ("", ""), old.card.columns, old_table[1]).texts))
    unseen = {
        key: text
        for key, text in sorted(zip(keys, held_out.texts, strict=True))
        if key in after and key not in before and text_key(text) not in seen
    }
    asked = list(unseen)[:_MOST_ASKED]
    if asked:
        answers = old.answer([unseen[key] for key in asked], None, progress)
        before |= zip(asked, named(old_task, answers.predicted), strict=True)
    rows = [
        pair
        for pair in zip(keys, named(new_task, held_out.labels), strict=True)
        if pair[0] in before and pair[0] in after
    ]
    if not rows:
        return None
    right = [np.array([answers[key] == actual for key, actual in rows]) for answers in (before, after)]
    places, always = np.arange(len(rows)), np.ones(len(rows), bool)
    difference = compare(*(HeldOutAnswers(places, always, own, always) for own in right))
    assert difference
    return OldAndNew(float(right[0].mean()), float(right[1].mean()), difference, len(asked))
