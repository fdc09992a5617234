"""What a model is stripped of before it leaves: in an export, or to be featured."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from trainers.model.card import FORMAT, TAUGHT, Card
from trainers.model.folder import load_members, read_card, save_model

TOY_NOTICE = "This toy’s own sentences go with it. Anyone who has the export can read them."
_TABLE = "a private table"


def copy_without_data(folder: Path, target: Path, with_answers: bool = False, travels: bool = True) -> Card:
    """A copy that answers the same. `with_answers` keeps what it answered on a public test set.

    One that `travels` to another machine takes along an encoder that cannot be fetched there.
    """
    card = read_card(folder)
    members = load_members(folder, card)
    if not card.holds_sentences:
        for number, member in enumerate(members):
            features, weights = member.features.shareable(card.from_table, member.weights)
            members[number] = replace(member, features=features, weights=weights)
        curves = [point.but(plane=None) for point in card.curves]  # in the old word order
        card = card.but(curves=curves)
    if card.from_table:
        card = _without_table(card)
    if card.from_table or not with_answers:  # answers are filed under checksums of the texts
        card = card.but(tasks=[t.but(answers_file=None) for t in card.tasks])
    card = save_model(target, card.but(format=FORMAT), members)
    for name in filter(None, (task.answers_file for task in card.tasks)):
        shutil.copy(folder / name, target)
    bundled = {name: path for member in members for name, path in member.features.bundled().items()}
    for name, path in bundled.items() if travels else ():
        shutil.copyfile(path, target / name)
    return card


@contextmanager
def shareable(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        copy_without_data(folder, copy := Path(scratch, folder.name), with_answers=True)
        yield copy


def _without_table(card: Card) -> Card:
    """Remarks quote rows, and the task is called by the table's file name."""
    files = {key: "private" for key, name in card.settings.items() if key.endswith("_file") and name}
    settings = {key: value for key, value in card.settings.items() if key != "sentences"}
    names = {task.name: "Table" if len(card.tasks) == 1 else task.name for task in card.tasks}
    return card.but(
        data=_TABLE,
        remarks=[remark for remark in card.remarks if remark.startswith(TAUGHT)],
        settings=settings | files,
        tasks=[task.but(name=names[task.name]) for task in card.tasks],
        trials=[trial.but(task=names.get(trial.task, "")) for trial in card.trials],
    )
