"""`model.json`: what a model is, how it was trained and how well it did."""

from typing import Any, Literal

from pydantic import Field

from trainers.data.features.tokenizers import TokenizerName
from trainers.encoders.options import EncoderOptions
from trainers.encoders.store import Reference
from trainers.model.blend import Blend
from trainers.model.metrics import Scores
from trainers.model.target import ONE_LABEL, Target
from trainers.nets.options import AnyOptions, Sizes
from trainers.settings import Record

FORMAT = 2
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

    @property
    def target(self) -> Target:
        return ONE_LABEL


class Card(Record):
    format: int = FORMAT
    recipe: str
    settings: dict[str, Any]
    tokenizer: TokenizerName
    max_tokens: int = Field(ge=1, le=10_000)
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
