"""A recipe: a configuration, with where its data comes from and the plan that trains on it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import Field

from trainers.data.dataset import Dataset, Task
from trainers.data.progress import Progress, silent
from trainers.data.public.download import find
from trainers.data.public.sources import Source
from trainers.data.table_dataset import load_tables
from trainers.errors import UserError
from trainers.model.card import Card, Figure
from trainers.model.classifier import Classifier
from trainers.nets.runtime import on_network_thread
from trainers.training.configuration import Configuration
from trainers.training.drafts import Draft, Trained
from trainers.training.session import Session


class Recipe(Configuration):
    """Trainer modules subclass this to say where the data comes from and, if need be, how to train on it."""

    summary: str
    seconds: float  # about how long the unchanged recipe trains on two cores
    own_split: bool = True  # whether a table's own marks of test rows are obeyed
    tokens: float = 300_000  # about how many subwords its own data has

    data_file: str = Field("", description="A table to train on in place of the recipe's own data.")
    test_file: str = Field("", description="A table to test on; otherwise rows are held out.")
    text_column: str = Field("", description="The table's text column; guessed if empty.")
    label_column: str = Field("", description="The table's label column; guessed if empty.")
    encoding: str = Field("", description="The table's encoding, such as cp1250; detected if empty.")

    def sources(self) -> list[Source]:
        """The downloads that `load_own` reads. Training may need more: see `downloads`."""
        return []

    def downloads(self) -> dict[Source, bool]:
        """All that training needs, and whether each is here."""
        needed = {source: bool(find(source)) for source in ([] if self.data_file else self.sources())}
        for member in self.members.values():
            needed |= member.network.downloads()
        return needed

    def missing_downloads(self) -> list[Source]:
        return [source for source, is_here in self.downloads().items() if not is_here]

    def download_notice(self) -> str:
        """To be told before training starts."""
        missing = ", ".join(
            f"{source.title} ({source.megabytes:g} MB)" for source in self.missing_downloads()
        )
        return f"It first downloads {missing}." if missing else ""

    def load_own(self, progress: Progress) -> Dataset:
        raise UserError(f"{self.name} needs a table to train on: give one with --data FILE.")

    def load(self, progress: Progress) -> Dataset:
        if self.data_file:
            progress("Reading the table", 0, 0)
            test = Path(self.test_file) if self.test_file else None
            columns = self.text_column, self.label_column
            return load_tables(Path(self.data_file), test, *columns, self.seed, self.encoding, self.own_split)
        if self.test_file:
            raise UserError("--test-data goes with --data. To score a model on a table, use evaluate --data.")
        return self.load_own(progress)

    def load_again(self, card: Card, progress: Progress) -> Dataset | None:
        """The data that `card`'s model trained on, or None if it has changed."""
        readings = [self]
        if self.data_file:  # runs of format 1 guessed columns and encodings otherwise, and obeyed no split
            named = self.but(text_column=card.columns[0], label_column=card.columns[1])
            encodings = [self.encoding] if self.encoding else ["", "cp1252", "gb18030"]
            readings += [
                named.but(encoding=name, own_split=own) for name in encodings for own in (True, False)
            ]
        refusals = []
        for recipe in readings:
            try:
                if (dataset := recipe.load(progress)).digest() == card.data_digest:
                    return dataset
            except UserError as error:
                refusals.append(error)
        if len(refusals) == len(readings):
            raise refusals[0]
        return None

    def holds_out_test(self, task: Task) -> bool:
        """Whether training leaves the task's test rows alone."""
        return True

    @on_network_thread
    def fit(self, dataset: Dataset, progress: Progress = silent) -> Classifier:
        """Train in memory, with no folder and no new process."""
        session = Session(self, dataset, progress)
        return session.classifier(self.train(session), finished=True)

    def train(self, session: Session) -> Draft:
        return self.finish(session, self.plan(session))

    def finish(self, session: Session, draft: Draft) -> Draft:
        return session.finish(draft, None if self.data_file else partial(self.figures, session))

    def figures(self, session: Session, draft: Draft) -> list[Figure]:
        """Further tests of a model that trained on the recipe's own data."""
        return []

    def plan(self, session: Session) -> Draft:
        return session.blend(self.train_members(session))

    def train_members(self, session: Session, main: bool = True) -> list[Trained]:
        """The quick partners first, and then the `main` network."""
        trained: list[Trained] = []
        for name, member in reversed(list(self.members.items())[0 if main else 1 :]):
            trained.append(session.train(name, member, session.prepare(member), alongside=list(trained)))
        return trained

    def expected_seconds(self, original: Self) -> float:
        """A rough time, scaled from the unchanged recipe by the work of its main network."""
        now, before = (next(iter(recipe.members.values())).training for recipe in (self, original))
        return self.seconds * now.work(before) / before.work(before)


@dataclass(frozen=True)
class Trainer:
    """What a trainer module offers: its recipes, and the models that ship with it."""

    name: str
    recipes: tuple[Recipe, ...]
    shipped: dict[str, str]  # each model's title, by its name; the tab opens on the first
