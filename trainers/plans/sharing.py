"""Training several tasks: apart, jointly, after a language model, and fine-tuned."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from trainers.data.cache import Arrays
from trainers.data.dataset import Dataset, Examples
from trainers.data.progress import Progress
from trainers.data.public.benchmarks import SOURCES, load_benchmarks
from trainers.data.public.sources import IMDB, Source
from trainers.model.card import Trial
from trainers.nets.options import LanguageModelOptions, SingleOptions, Sizes
from trainers.plans.taught_benchmarks import TaughtRecipe
from trainers.training.drafts import Draft, Trained
from trainers.training.options import Member
from trainers.training.preparation import Prepared
from trainers.training.session import Session
from trainers.training.tasks import EncodedTask, NextWordTask

TaskName = Literal["sst1", "sst2", "subj", "imdb"]
TASKS: dict[TaskName, str] = {"sst1": "SST-1", "sst2": "SST-2", "subj": "SUBJ", "imdb": "IMDB"}
SINGLE = "single task"
_NUMERALS = {"uniform": "I", "coupled": "II", "shared": "III"}
_SHARE_OF_TIME = {"sst1": 0.2, "sst2": 0.1, "subj": 0.05, "imdb": 0.65}
_GUESSED_WORDS = 2000  # the language model tells these apart, and counts all others as one
_FEWEST_STEPS = 64  # in an epoch of any task


class MultitaskRecipe(TaughtRecipe):
    tokens: float = 17e6
    tasks: tuple[TaskName, ...] = Field(tuple(TASKS), min_length=1, description="The tasks to learn.")
    task_weights: tuple[Annotated[float, Field(gt=0, le=100)], ...] = Field(
        (), description="Weight of each task's loss; equal if empty."
    )
    baseline: bool = Field(False, description="Also train each task alone, to compare.")
    language_model_epochs: int = Field(0, ge=0, le=20, description="Pre-train Model III's shared layer.")
    fine_tune_epochs: int = Field(0, ge=0, le=20, description="Afterwards, train a copy on each task alone.")
    fine_tune_rate: float = Field(0.002, gt=0, le=10, description="Learning rate in fine-tuning.")
    fine_tune_vectors: bool = Field(
        True, description="Tune the word vectors too. Otherwise the copies share one stored table."
    )
    phrases: bool = Field(True, description="For SST, train on every labelled phrase.")
    imdb_text: bool = Field(True, description="Learn word vectors from IMDB's reviews (an 84 MB download).")

    @property
    def member(self) -> Member:
        return self.members["lstm"]

    @model_validator(mode="after")
    def _check(self) -> Self:
        scheme = self.member.network.architecture
        if len(set(self.tasks)) < len(self.tasks):
            raise ValueError("Name each task once.")
        if scheme == "coupled" and len(self.tasks) != 2:
            raise ValueError(f"Model II couples exactly two tasks, not {len(self.tasks)}.")
        if self.task_weights and len(self.task_weights) != len(self.tasks):
            raise ValueError(f"task_weights needs one number for each of the {len(self.tasks)} tasks.")
        if self.language_model_epochs and scheme != "shared":
            raise ValueError("Only Model III has a shared layer to pre-train as a language model.")
        if self.data_file:
            raise ValueError("The multi-task recipes train on their own data. For a table, use own-data.")
        return self

    def sources(self) -> list[Source]:
        return list(dict.fromkeys([*(SOURCES[task] for task in self.tasks), *[IMDB] * self.imdb_text]))

    def load_own(self, progress: Progress) -> Dataset:
        return load_benchmarks(self.tasks, progress, self.phrases, self.imdb_text, validation_percent=5)

    def expected_seconds(self, original: Self) -> float:
        now, before = (sum(_SHARE_OF_TIME[task] for task in recipe.tasks) for recipe in (self, original))
        return super().expected_seconds(original) * now / before * (1.5 if self.baseline else 1)

    def plan(self, session: Session) -> Draft:
        scheme = self.member.network.architecture
        variants: dict[str, list[Trained]] = {}  # by their rows in the results table
        if scheme == "single" or self.baseline:
            title = f"{SINGLE}, teacher" if self.taught_sentences else SINGLE
            variants[title] = kept = self._train_apart(session, publish=scheme == "single")
        if scheme != "single":
            helps = {"language model": self.language_model_epochs, "teacher": self.taught_sentences}
            title = ", ".join([_NUMERALS[scheme], *(name for name, is_used in helps.items() if is_used)])
            prepared = self._weighted(session.prepare(self.member))
            start = self._pretrain(session, prepared) if self.language_model_epochs else None
            joint = session.train("joint", self.member, replace(prepared, start=start), alongside=[])
            variants[f"{title}, joint"] = kept = [joint]
            if self.fine_tune_epochs:
                variants[f"{title}, fine-tuned"], kept = self._fine_tune(session, prepared, joint)

        session.publish(draft := session.blend(kept))
        tested = {title: session.test(session.blend(members)) for title, members in variants.items()}
        trials, scored = [], {}
        for title, variant in tested.items():
            for card in variant.tasks:
                scored[card.name, *card.heads] = card, variant.answers[card.name]
                trials.append(Trial.of(title, card))
        chosen = [scored[card.name, *card.heads] for card in draft.tasks]
        return Draft(
            draft.members,
            [card for card, _ in chosen],
            {card.name: answers for card, answers in chosen},
            trials,
        )

    def _train_apart(self, session: Session, publish: bool) -> list[Trained]:
        options = SingleOptions(**self.member.network.model_dump(exclude={"architecture"}))
        member = self.member.but(network=options)
        trained: list[Trained] = []
        for number, task in enumerate(session.dataset.tasks):
            prepared = self._weighted(session.prepare(member, {number: task}))
            trained.append(
                session.train(f"{task.name} alone", member, prepared, list(trained) if publish else None)
            )
        return trained

    def _weighted(self, prepared: Prepared) -> Prepared:
        tasks = [
            replace(
                task,
                weight=self.task_weights[task.number] if self.task_weights else 1.0,
                largest_batch=1 << (len(task.train) // _FEWEST_STEPS).bit_length() >> 1 or 1,
            )
            for task in prepared.tasks
        ]
        return replace(prepared, tasks=tasks)

    def _pretrain(self, session: Session, prepared: Prepared) -> Arrays:
        """The embedding and shared layer of a language model on the tasks' training texts."""
        counts = sum(np.bincount(task.train.ids, minlength=prepared.sizes.inputs) for task in prepared.tasks)
        classes = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _GUESSED_WORDS - 1)
        tasks: list[EncodedTask] = [
            NextWordTask(task.number, 0, task.split, task.train, classes, task.validation)
            for task in prepared.tasks
        ]
        options = LanguageModelOptions(**prepared.options.model_dump())
        sizes = Sizes(prepared.sizes.inputs, (_GUESSED_WORDS,))
        member = self.member.trained_with(
            epochs=self.language_model_epochs, keep="last", batch_size=64, word_dropout=0
        )
        model = session.train(
            "language model", member, replace(prepared, options=options, sizes=sizes, tasks=tasks)
        )
        kept = ("embedding.", "shared.")
        return {name: values for name, values in model.weights.items() if name.startswith(kept)}

    def _fine_tune(
        self, session: Session, prepared: Prepared, joint: Trained
    ) -> tuple[list[Trained], list[Trained]]:
        """A copy tuned on each task's own rows, and those to keep: a copy only where it validates better."""
        member = self.member.trained_with(epochs=self.fine_tune_epochs, learning_rate=self.fine_tune_rate)
        options = prepared.options
        if not self.fine_tune_vectors:
            options = options.but(freeze_vectors=True)
        tasks = [
            _on_rows(task, own.train, prepared, session)
            for task, own in zip(prepared.tasks, session.own_tasks, strict=True)
        ]
        prepared = self._weighted(replace(prepared, options=options, start=joint.weights, tasks=tasks))
        copies, better = [], []
        for number, task in enumerate(session.dataset.tasks):
            copy = session.train(f"{task.name} fine-tuned", member, prepared.only(number))
            copies.append(copy)
            tuned, untuned = (
                session.target.right(m.logits[number], task.validation.labels).sum() for m in (copy, joint)
            )
            if tuned > untuned:
                better.append(copy)
        rest = [task for task in joint.heads if not any(task in copy.heads for copy in better)]
        return copies, [joint.only(rest), *better]


def _on_rows(task: EncodedTask, rows: Examples, prepared: Prepared, session: Session) -> EncodedTask:
    encoded = prepared.features.encode(session.preparer.texts(rows))
    return replace(task, train=encoded, labels=rows.labels, doubts=rows.doubts)
