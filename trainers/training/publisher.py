"""From trained networks to a model folder: blend, calibrate, score, write."""

import platform
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np

from trainers.data.dataset import Examples
from trainers.data.features.tokenizers import TokenizedTexts
from trainers.errors import UserError
from trainers.model.blend import Blend, fit_blend
from trainers.model.card import Card, ScoredOn, TaskCard, Trial
from trainers.model.classifier import Classifier
from trainers.model.folder import StoredMember, save_model
from trainers.model.held_out import HeldOutAnswers
from trainers.model.metrics import score
from trainers.phrasing import megabytes
from trainers.runs.monitor import Monitor
from trainers.training.preparation import Preparer


@dataclass(frozen=True)
class Trained(StoredMember):
    heads: dict[int, int]  # the tasks that it answers, by number in the data set, and its head for each
    logits: dict[int, np.ndarray]  # on each task's validation examples
    seconds: float

    def only(self, tasks: list[int]) -> "Trained":
        return replace(self, heads={task: self.heads[task] for task in tasks})


class Publisher:
    def __init__(self, preparer: Preparer, monitor: Monitor, most_bytes: float) -> None:
        self.preparer, self.monitor, self.most_bytes = preparer, monitor, most_bytes
        self.recipe, self.dataset, self.run = preparer.recipe, preparer.dataset, monitor.run
        self.validation = [task.validation for task in self.dataset.tasks]  # what members' logits are on
        self.trials: list[Trial] = []
        self.remarks = list(self.dataset.remarks)

    def offsets(self, task: int) -> np.ndarray:
        spec = self.dataset.tasks[task]
        log_prior = np.log(np.bincount(spec.train.labels, minlength=len(spec.labels)) + 1.0)
        return self.recipe.balance * (log_prior.mean() - log_prior)

    def blend(self, task: int, logits: dict[str, np.ndarray], examples: Examples) -> Blend:
        """Fitted to the members' `logits` on held-out `examples`."""
        offsets = self.offsets(task)
        if not len(examples):
            return Blend(weights=dict.fromkeys(logits, (1 / len(logits),) * 2), offsets=offsets.tolist())
        lengths = self.preparer.tokens(examples).lengths
        return fit_blend(logits, lengths, examples.labels, offsets, self.recipe.calibrate_by_length)

    def task_card(self, number: int, members: list[Trained], held_out: Examples | None = None) -> TaskCard:
        """Calibrated on the members' validation logits. Those rows chose the model, so they give no score."""
        task = self.dataset.tasks[number]
        held_out = self.validation[number] if held_out is None else held_out
        members = [member for member in members if number in member.heads]
        logits = {member.name: member.logits.get(number, np.zeros(0)) for member in members}
        blend = self.blend(number, logits, held_out)
        heads = {member.name: member.heads[number] for member in members}
        return TaskCard(
            name=task.name,
            labels=task.labels,
            heads=heads,
            blend=blend,
            train_examples=len(task.train),
        )

    def task_cards(self, members: list[Trained]) -> list[TaskCard]:
        return [
            self.task_card(n, members) for n in sorted({task for member in members for task in member.heads})
        ]

    def test(self, card: TaskCard, members: list[Trained]) -> tuple[np.ndarray, Examples, ScoredOn]:
        """The probabilities on a task's test split."""
        task = next(task for task in self.dataset.tasks if task.name == card.name)
        examples = task.unseen_test() if len(task.test) else task.train
        probabilities = self.probabilities(card, members, self.preparer.tokens(examples))
        return probabilities, examples, "test" if len(task.test) else "training"

    def probabilities(self, card: TaskCard, members: list[Trained], texts: TokenizedTexts) -> np.ndarray:
        """From the weights as they will be stored."""
        stored = [
            replace(
                member, weights={name: values.astype(np.float16) for name, values in member.weights.items()}
            )
            for member in members
            if member.name in card.heads
        ]
        classifier = Classifier(self._card([card], finished=False), list(stored))
        return np.exp(classifier.log_probabilities(texts, None, self.monitor.progress))

    def scored(
        self, card: TaskCard, probabilities: np.ndarray, examples: Examples, scored_on: ScoredOn
    ) -> TaskCard:
        return card.model_copy(
            update={
                "scores": score(probabilities, examples.labels, card.labels),
                "scored_on": scored_on,
                "answers_file": HeldOutAnswers.of(probabilities, examples).store(self.run.folder),
            }
        )

    def publish(
        self,
        members: list[Trained],
        tasks: list[TaskCard],
        finished: bool = False,
        folder: Path | None = None,
    ) -> None:
        used = [member for member in members if any(member.name in task.heads for task in tasks)]
        if sum(2 * values.size for member in used for values in member.weights.values()) > self.most_bytes:
            raise self.too_large()
        save_model(folder or self.run.folder, self._card(tasks, finished), list(used))

    def too_large(self) -> UserError:
        return UserError(
            f"The model would be larger than {megabytes(self.most_bytes)}, which is the limit here. "
            "Choose a smaller vocabulary or network."
        )

    def _card(self, tasks: list[TaskCard], finished: bool) -> Card:
        return Card(
            recipe=self.recipe.name,
            # A model travels, and must not tell where its maker keeps their files.
            settings={
                key: Path(setting.value).name if setting.is_path else setting.value
                for key, setting in self.recipe.settings().items()
            },
            tokenizer=self.recipe.tokenizer,
            max_tokens=self.recipe.max_tokens,
            tasks=tasks,
            finished=finished,
            seconds=round(self.monitor.seconds, 1),
            data=self.dataset.credit,
            data_digest=self.data_digest,
            columns=self.dataset.columns,
            remarks=self.remarks,
            curves=self.run.history()[0],
            trials=self.trials,
            versions={"python": platform.python_version()}
            | {name: version(name) for name in ("mindspore", "numpy")},
        )

    @cached_property
    def data_digest(self) -> str:
        return self.dataset.digest()
