"""What training gives: networks, and the draft of a model that blends them."""

from dataclasses import dataclass, field, replace

import numpy as np

from trainers.data.dataset import Examples
from trainers.model.card import Figure, ScoredOn, TaskCard, Trial
from trainers.model.folder import StoredMember
from trainers.model.held_out import HeldOutAnswers


@dataclass(frozen=True)
class Trained(StoredMember):
    """The dictionaries go by the tasks' numbers in the data set."""

    heads: dict[int, int]  # the tasks that it answers, and its head for each
    validation: dict[int, Examples]
    logits: dict[int, np.ndarray]  # on those examples, from weights that had not trained on them
    seconds: float
    remarks: tuple[str, ...] = ()
    familiarity: dict[int, np.ndarray] = field(default_factory=dict)  # of those examples, where it can tell
    refit_rows: int = 0  # if it has since trained again, on the validation rows too

    def only(self, tasks: list[int]) -> "Trained":
        return replace(self, heads={task: self.heads[task] for task in tasks})


@dataclass(frozen=True)
class Draft:
    members: list[Trained]
    tasks: list[TaskCard]
    answers: dict[str, HeldOutAnswers] = field(default_factory=dict)  # behind each task's scores, by its name
    trials: list[Trial] = field(default_factory=list)
    remarks: tuple[str, ...] = ()
    figures: list[Figure] = field(default_factory=list)
    # On a table's training rows, each from networks that had not seen it. They stay in the run's folder.
    training_answers: HeldOutAnswers | None = None

    def scored(self, name: str, logits: np.ndarray, examples: Examples, scored_on: ScoredOn) -> "Draft":
        """With scores for the task called `name`."""
        card = next(task for task in self.tasks if task.name == name)
        probabilities = card.target.probabilities(logits)
        scores = card.target.score(probabilities, examples.labels, card.labels)
        scored = card.but(scores=scores, scored_on=scored_on)
        return replace(
            self,
            tasks=[scored if task is card else task for task in self.tasks],
            answers=self.answers | {name: HeldOutAnswers.of(*card.target.decide(probabilities), examples)},
        )
