"""Rows of a table whose label is probably wrong, by the model's own answers on rows that it had not seen."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load_file

from trainers.data.tables import LabelledRows, label_key
from trainers.model.card import TaskCard
from trainers.model.held_out import HeldOutAnswers, keys_of
from trainers.model.target import names_of
from trainers.runs.run import Run

SURE = 0.8  # of another label


@dataclass(frozen=True)
class Suspect:
    line: int
    text: str
    label: str
    likelier: str
    confidence: float


def find_suspects(folder: Path, task: TaskCard, rows: LabelledRows) -> tuple[list[Suspect], int]:
    """The surest first, and how many of the rows have a held-out answer."""
    parts = [HeldOutAnswers.load(folder, task)]
    with suppress(FileNotFoundError):  # in cross-validation, the scores' answers are on every row
        parts.append(HeldOutAnswers(**load_file(Run(folder).training_answers)))
    answers = {
        key: (names_of(predicted, task.labels), confidence)
        for part in parts
        for key, predicted, confidence in zip(
            part.keys.tolist(), part.predicted, part.confidence.tolist(), strict=True
        )
    }
    suspects, checked = [], 0
    for row, key in enumerate(keys_of(rows.texts).tolist()):
        if key in answers:
            checked += 1
            (likelier, confidence), given = answers[key], rows.names_of(row)
            if confidence >= SURE and set(map(label_key, likelier)) != set(map(label_key, given)):
                names = ", ".join(given), ", ".join(likelier)
                suspects.append(Suspect(int(rows.lines[row]), rows.texts[row], *names, confidence))
    return sorted(suspects, key=lambda suspect: -suspect.confidence), checked
