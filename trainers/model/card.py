"""`model.json`: what a model is, how it was trained and how well it did."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from trainers.data.features.tokenizers import TokenizerName
from trainers.encoders.options import EncoderOptions
from trainers.encoders.store import Reference
from trainers.errors import UserError
from trainers.model.abstaining import Cut, Familiarity, promises, rows_needed
from trainers.model.blend import Blend
from trainers.model.metrics import Scores
from trainers.model.target import ONE_LABEL, SeveralLabels, Target, are_right
from trainers.nets.options import AnyOptions, Sizes
from trainers.settings import Record

FORMAT = 3
TAUGHT = "It also trained on"  # opens each remark that credits a teacher
ScoredOn = Literal["test", "cross-validation", "validation", "training"]


class Point(Record):
    """One point of the curves."""

    stage: str
    step: int
    epoch: float
    loss: float | None = None  # mean training loss since the last point
    validation_loss: float | None = None
    validation_accuracy: float | None = None
    plane: list[tuple[float, float]] | None = None  # each word's vector, where those are few and two long


class Trial(Record):
    """One of the things that a run compared."""

    name: str
    task: str
    accuracy: float | None = None  # None if it was not tried
    examples: int = 0
    scored_on: ScoredOn = "validation"
    seconds: float = 0.0
    outcome: str = ""

    @classmethod
    def of(cls, name: str, task: "TaskCard") -> "Trial":
        assert task.scores
        accuracy, examples = task.scores.accuracy, task.scores.examples
        return cls(name=name, task=task.name, accuracy=accuracy, examples=examples, scored_on=task.scored_on)


class Figure(Record):
    """What a finished model scored on a test other than its own."""

    name: str
    value: float
    examples: int


class MemberCard(Record):
    name: str
    network: AnyOptions
    sizes: Sizes
    files: dict[str, str]  # words, weights and, for n-grams, table


class TaskCard(Record):
    name: str
    labels: list[str]
    heads: dict[str, int]  # the members that answer this task, and with which head
    blend: Blend
    train_examples: int
    scores: Scores | None = None
    scored_on: ScoredOn = "validation"
    answers_file: str | None = None  # what it answered on the examples behind `scores`
    several: SeveralLabels | None = None  # where a text may have several labels
    promises: list[Cut] = Field([])  # from validation rows, by rising precision
    familiarity: Familiarity | None = None

    @property
    def target(self) -> Target:
        return self.several or ONE_LABEL

    def with_target(self, target: Target) -> Self:
        return self.but(several=target if isinstance(target, SeveralLabels) else None)

    def promising(self, logits: np.ndarray, labels: np.ndarray) -> Self:
        """With the promises that these held-out answers bear out."""
        predicted, confidence = self.target.decide(self.target.probabilities(logits))
        return self.but(promises=promises(confidence, are_right(predicted, labels)))

    def cut_for(self, precision: float) -> Cut | None:
        """The one that answers most, of those that promise `precision`."""
        if not 0 < precision < 1:
            raise UserError(f"A precision is a share between 0 and 1, such as 0.95, not {precision:g}.")
        return next((cut for cut in self.promises if cut.precision >= precision), None)

    def why_no_cut(self, precision: float) -> str:
        if not self.promises:
            return (
                "This model keeps no held-out answers, so it can promise no precision. Train one that does."
            )
        return (
            f"It has too few held-out rows, or too many wrong, to promise {100 * precision:g}%: "
            f"that takes at least {rows_needed(precision):,} right answers. "
            f"This model can promise {int(100 * self.promises[-1].precision)}%."
        )


class Card(Record):
    format: int = FORMAT
    recipe: str
    settings: dict[str, Any]
    tokenizer: TokenizerName
    max_tokens: int = Field(ge=1, le=10_000)
    aliases: dict[str, str] = Field({})  # for a word, the others that are read as it, split by spaces
    no_opinion_below: float = 0.0  # a confidence
    members: list[MemberCard] = Field([], max_length=16)
    tasks: list[TaskCard] = Field(min_length=1, max_length=8)
    finished: bool
    seconds: float
    data: str
    data_digest: str
    columns: tuple[str, str] = ("", "")  # of text and label, for a model trained on a table
    remarks: list[str]
    curves: list[Point]
    trials: list[Trial]
    figures: list[Figure] = Field([])
    versions: dict[str, str]

    @property
    def encoders(self) -> set[Reference]:
        return {
            member.network.encoder for member in self.members if isinstance(member.network, EncoderOptions)
        }

    @property
    def from_table(self) -> bool:
        """Whether it was trained on a user's rows."""
        return bool(self.settings.get("data_file")) or any(self.columns)

    @property
    def holds_sentences(self) -> bool:
        """A toy's few sentences are one of its settings."""
        return "sentences" in self.settings and not self.from_table
