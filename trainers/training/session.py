"""Training in memory. A recipe's plan calls `train` once for each stage, and `blend` on what it keeps.

`runs.recording` adds a folder: progress, stopping, resuming and publishing.
"""

import platform
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib.metadata import version
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from trainers.data.cache import digest
from trainers.data.dataset import NO_EXAMPLES, Dataset, Examples, Task
from trainers.data.progress import Progress, silent
from trainers.errors import UserError
from trainers.model.abstaining import fit_familiarity
from trainers.model.blend import Blend, fit_blend
from trainers.model.card import Card, Figure, TaskCard
from trainers.model.classifier import Classifier
from trainers.model.target import target_for
from trainers.nets.options import TooLarge
from trainers.phrasing import megabytes
from trainers.processes import release_memory
from trainers.training.configuration import Configuration
from trainers.training.drafts import Draft, Trained
from trainers.training.options import Member
from trainers.training.preparation import Prepared, Preparer

if TYPE_CHECKING:
    from trainers.training.loop import Loop, Snapshot

Drafter = Callable[["Snapshot"], Draft]


class Session:
    most_bytes = inf  # of the model's weights, at two bytes each

    def __init__(self, configuration: Configuration, dataset: Dataset, progress: Progress = silent) -> None:
        self.configuration, self.dataset, self.progress = configuration, dataset, progress
        self.own_tasks = dataset.tasks  # without what a teacher adds
        self.preparer = Preparer(configuration, dataset, progress)
        self.started, self.data_digest = time.monotonic(), dataset.digest()
        self.target = target_for(dataset.tasks[0].train.labels)

    def go_on_with(self, dataset: Dataset, aliases: dict[str, list[str]]) -> None:
        """Train from here on with more data, and with these words read as others. The test rows stay."""
        joined = {word: " ".join(others) for word, others in aliases.items() if others}
        self.dataset, self.preparer = dataset, Preparer(self.configuration, dataset, self.progress, joined)

    def learn_also(self, more: list[tuple[Examples, str]]) -> None:
        """Add to each task's training examples, with a remark on where they come from."""
        tasks = [
            replace(task, train=task.train + examples)
            for task, (examples, _) in zip(self.dataset.tasks, more, strict=True)
        ]
        self.started = time.monotonic()  # a time budget is for what follows
        self.dataset = replace(
            self.dataset, tasks=tasks, remarks=(*self.dataset.remarks, *(remark for _, remark in more))
        )

    def prepare(
        self, member: Member, splits: dict[int, Task] | None = None, start: Trained | None = None
    ) -> Prepared:
        """With `start`, the network takes over that one's weights."""
        release_memory()
        prepared = self.preparer.prepare(member.network, splits or dict(enumerate(self.dataset.tasks)))
        return replace(prepared, start=start.weights) if start else prepared

    def train(
        self,
        name: str,
        member: Member,
        prepared: Prepared,
        alongside: list[Trained] | None = None,
        most_seconds: float = inf,
    ) -> Trained:
        """Train one network. With `alongside`, its best weights so far are published, blended with those."""
        seed = [self.configuration.seed, int(digest([name])[:8], 16)]
        try:
            network = prepared.options.build(prepared.sizes, np.random.default_rng(seed), self.most_bytes / 2)
        except TooLarge:
            raise self.too_large() from None
        if prepared.vectors:
            network.start_from_vectors(**prepared.vectors)
        if prepared.start:
            network.load(network.weights() | prepared.start)
        from trainers.training.loop import Loop  # needs MindSpore, which `build` has started

        loop = Loop(name, network, prepared.tasks, member.training, seed)
        heads = {task.number: task.head for task in prepared.tasks}
        validation = {task.number: task.split.validation for task in prepared.tasks}
        familiarity = self._familiarity(prepared) if self.configuration.unfamiliar_share else {}

        def trained(snapshot: "Snapshot") -> Trained:
            stored = name, prepared.options, prepared.sizes, prepared.features, snapshot.weights
            return Trained(
                *stored,
                heads,
                validation,
                snapshot.logits,
                loop.position.seconds,
                prepared.remarks,
                familiarity,
            )

        def draft(snapshot: "Snapshot") -> Draft:
            return self.blend([*(alongside or []), trained(snapshot)])

        self.drive(loop, most_seconds, None if alongside is None else draft)
        assert loop.best
        return trained(loop.best)

    def _familiarity(self, prepared: Prepared) -> dict[int, np.ndarray]:
        found = {
            task.number: prepared.features.familiarity(
                self.preparer.texts(task.split.validation), task.validation
            )
            for task in prepared.tasks
            if len(task.validation)
        }
        return {number: values for number, values in found.items() if values is not None}

    def show_guesses(self, examples: Examples, logits: np.ndarray) -> None:
        """Of a blend, for whoever watches the run."""

    def refit(self, stage: str, member: Member, trained: Trained, pool: Examples) -> Trained:
        """Train again on all of `pool`. The earlier validation logits stay, for the blend."""
        everything = replace(self.dataset.tasks[0], train=pool, validation=NO_EXAMPLES)
        again = self.train(stage, member, self.prepare(member, {0: everything}))
        refitted = replace(trained, options=again.options, sizes=again.sizes, refit_rows=len(pool))
        return replace(refitted, features=again.features, weights=again.weights)

    def validated(self, trained: Trained) -> Trained:
        """With its logits on the validation rows, which its training left alone."""
        (task,), alone = self.dataset.tasks, self.classifier(self.blend([trained]))
        logits = alone.logits(self.preparer.texts(task.validation), None, self.progress) - self.offsets(0)
        return replace(trained, validation={0: task.validation}, logits={0: logits})

    def offsets(self, number: int) -> np.ndarray:
        task = self.dataset.tasks[number]
        log_prior = np.log(self.target.counts(task.train.labels, len(task.labels)) + 1.0)
        return self.configuration.balance * (log_prior.mean() - log_prior)

    def blend(self, members: list[Trained]) -> Draft:
        """Calibrated on the members' validation logits. Those rows chose the model, so they give no score."""
        members = [member for member in members if member.heads]
        numbers = sorted({number for member in members for number in member.heads})
        return Draft(members, [self._blend(n, [m for m in members if n in m.heads]) for n in numbers])

    def _blend(self, number: int, members: list[Trained]) -> TaskCard:
        task, examples = self.dataset.tasks[number], members[0].validation[number]
        offsets = self.offsets(number)
        heads = {member.name: member.heads[number] for member in members}
        blend = Blend(weights=dict.fromkeys(heads, (1 / len(heads),) * 2), offsets=offsets.tolist())
        rows = max(len(task.train), *(member.refit_rows for member in members))
        card = TaskCard(name=task.name, labels=task.labels, heads=heads, blend=blend, train_examples=rows)
        card = card.with_target(self.target)
        if not len(examples):
            return card
        configuration, labels = self.configuration, examples.labels
        logits = {member.name: member.logits[number] for member in members}
        lengths = self.preparer.texts(examples).tokens.lengths
        by_length, with_prior = configuration.calibrate_by_length, configuration.calibrates_prior
        blend = fit_blend(
            logits, lengths, labels, offsets, self.target, by_length, with_prior, configuration.most_on_short
        )
        blended = blend.logits(logits, lengths)
        # Beside an encoder, n-grams only blur what it can tell.
        telling = [member for member in members if number in member.familiarity]
        dearest = max((member.features.cost for member in telling), default=0)
        familiar = {m.name: m.familiarity[number] for m in telling if m.features.cost == dearest}
        card = card.but(
            blend=blend,
            familiarity=fit_familiarity(
                familiar, configuration.unfamiliar_share, configuration.unfamiliar_up_to
            ),
        )
        return card.with_target(self.target.fitted(blended, labels)).promising(blended, labels)

    def test(self, draft: Draft) -> Draft:
        """Score on the test split, which nothing else reads."""
        classifier = self.classifier(draft)
        for task in self.dataset.tasks:
            examples = task.unseen_test() if len(task.test) else task.train
            logits = classifier.logits(self.preparer.texts(examples), task.name, self.progress)
            draft = draft.scored(task.name, logits, examples, "test" if len(task.test) else "training")
        return draft

    def finish(self, draft: Draft, figures: Callable[[Draft], list[Figure]] | None = None) -> Draft:
        if not draft.answers:
            self.publish(draft)  # usable while a long test runs, and if it is stopped
            draft = self.test(draft)
        draft = replace(draft, figures=figures(draft)) if figures else draft
        self.publish(draft, finished=True)
        return draft

    def classifier(self, draft: Draft, finished: bool = False) -> Classifier:
        """With the weights as they are stored."""
        return Classifier(self.card(draft, finished), [member.halved() for member in draft.members])

    def card(self, draft: Draft, finished: bool) -> Card:
        configuration, dataset = self.configuration, self.dataset
        return Card(
            recipe=configuration.name,
            settings=configuration.public_values(),
            tokenizer=configuration.tokenizer,
            max_tokens=configuration.max_tokens,
            aliases=self.preparer.aliases,
            no_opinion_below=configuration.no_opinion_below,
            tasks=draft.tasks,
            finished=finished,
            seconds=round(time.monotonic() - self.started, 1),
            data=dataset.credit,
            data_digest=self.data_digest,
            columns=dataset.columns,
            remarks=[
                *dataset.remarks,
                *draft.remarks,
                *(remark for member in draft.members for remark in member.remarks),
            ],
            curves=[],
            trials=draft.trials,
            figures=draft.figures,
            versions={"python": platform.python_version()}
            | {name: version(name) for name in ("mindspore", "numpy")},
        )

    def too_large(self) -> UserError:
        return UserError(
            f"The model would be larger than {megabytes(self.most_bytes)}, which is the limit here. "
            "Choose a smaller vocabulary or network."
        )

    # A recorded session does more in each of these.

    def drive(self, loop: "Loop", most_seconds: float, draft: Drafter | None) -> None:
        for _ in loop.run(most_seconds, replicate=False):
            self.progress(f"Training {loop.stage}", loop.position.fraction, 1)

    def second_core(self) -> AbstractContextManager:
        """For many short stages in a row."""
        return nullcontext()

    def decide(self, question: str, decide: Callable[[], Any]) -> Any:
        """For a choice that hangs on the clock: a resumed run makes it as it was first made."""
        return decide()

    def publish(self, draft: Draft, finished: bool = False) -> None:
        """Make `draft` the model that others see."""
