"""A run at work. A recipe's plan calls `train` once for each stage, then `finish`.

Each stage's state is saved under its name. Resuming runs the plan again: finished stages come back
from disk at once, and the one that was cut short goes on from its last step.
"""

import json
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from trainers.data.cache import digest
from trainers.data.dataset import Task
from trainers.data.tables import write_table
from trainers.errors import UserError
from trainers.model.card import TaskCard
from trainers.nets.options import TooLarge
from trainers.nets.runtime import release_memory
from trainers.runs.monitor import Monitor, Stopped
from trainers.runs.run import Guess
from trainers.storage import write_atomically
from trainers.training.loop import Loop, Snapshot
from trainers.training.options import Member
from trainers.training.preparation import Prepared, Preparer
from trainers.training.publisher import Publisher, Trained
from trainers.training.recipe import Recipe

SAVE_EVERY = 20.0  # seconds of work that a crash may cost
GUESSES = 8


class Session:
    def __init__(self, recipe: Recipe, monitor: Monitor, model_bytes: float = inf) -> None:
        self.recipe, self.monitor, self.run = recipe, monitor, monitor.run
        self.dataset = recipe.load(monitor.progress)
        if self.dataset.notices:
            write_table(self.run.folder / "notices.csv", ["line", "row", "why"], self.dataset.notices)
        self.preparer = Preparer(recipe, self.dataset, monitor.progress)
        self.publisher = Publisher(self.preparer, monitor, model_bytes)

    def prepare(self, member: Member, tasks: dict[int, Task] | None = None) -> Prepared:
        release_memory()
        return self.preparer.prepare(member.network, tasks or dict(enumerate(self.dataset.tasks)))

    def train(
        self,
        name: str,
        member: Member,
        prepared: Prepared,
        alongside: list[Trained] | None = None,
        most_seconds: float = inf,
    ) -> Trained:
        """Train one network, for `most_seconds` at most.

        With `alongside`, its best weights so far are published, blended with those members, as it goes.
        """
        seed = [self.recipe.seed, int(digest([name])[:8], 16)]
        try:  # two bytes a weight, as they are stored
            network = prepared.options.build(
                prepared.sizes, np.random.default_rng(seed), self.publisher.most_bytes / 2
            )
        except TooLarge:
            raise self.publisher.too_large() from None
        if prepared.vectors:
            network.start_from_vectors(**prepared.vectors)
        if prepared.start:
            network.load(network.weights() | prepared.start)
        loop = Loop(name, network, prepared.lessons, member.training, seed)
        self._restore(loop)
        heads = {lesson.task: lesson.head for lesson in prepared.lessons}

        def as_member(snapshot: Snapshot) -> Trained:
            shape = prepared.options, prepared.sizes, prepared.encoder
            return Trained(name, *shape, snapshot.weights, heads, snapshot.logits, loop.position.seconds)

        def publish(snapshot: Snapshot, folder: Path | None = None) -> None:
            members = [*(alongside or []), as_member(snapshot)]
            self.publisher.publish(members, self.publisher.task_cards(members), folder=folder)

        if not loop.position.finished:
            self._drive(loop, None if alongside is None else publish, most_seconds)
        assert loop.best
        return as_member(loop.best)

    def decide(self, question: str, decide: Callable[[], Any]) -> Any:
        """For a choice that hangs on the clock: a resumed run makes it as it was first made."""
        path = self.run.folder / "resume" / "decisions.json"
        decisions = json.loads(path.read_bytes()) if path.exists() else {}
        if question not in decisions:
            decisions[question] = decide()
            write_atomically(path, json.dumps(decisions).encode())
        return decisions[question]

    def finish(self, members: list[Trained], tasks: list[TaskCard] | None = None) -> None:
        """Score on the test split, which nothing has read until now, and publish."""
        publisher = self.publisher
        tasks = tasks or publisher.task_cards(members)
        if not any(task.answers_file for task in tasks):
            publisher.publish(members, tasks)  # usable while a long test runs, and if it is stopped
            tasks = [publisher.scored(task, *publisher.test(task, members)) for task in tasks]
        publisher.publish(members, tasks, finished=True)

    def _drive(self, loop: Loop, publish: Callable[..., None] | None, most_seconds: float) -> None:
        release_memory()
        at, published = loop.position, None
        saved = ticked = time.monotonic()
        for point in loop.run():
            if at.seconds > most_seconds and not at.finished:
                at.finished = True
                point = point if point and loop.latest else loop.validate()
            validated, loop.latest = loop.latest, None
            if point:
                self.run.record(point, self._guesses(loop, validated) if validated and publish else [])
            if validated and publish and loop.training.keep_last:
                publish(validated, self.run.folder / "checkpoints" / f"step-{at.step:07}")
                for old in sorted((self.run.folder / "checkpoints").iterdir())[: -loop.training.keep_last]:
                    shutil.rmtree(old)
            now = time.monotonic()
            at.seconds, ticked = at.seconds + now - ticked, now
            self.monitor.show(f"Training {loop.stage}", at.fraction, 1)
            if at.step % 50 == 0:
                release_memory()
            stopping = self.monitor.should_stop
            first_model = loop.best is not None and not self.run.has_model and publish is not None
            if stopping or at.finished or first_model or now - saved > SAVE_EVERY:
                self._save(loop)
                saved = time.monotonic()
                if publish and loop.best is not published:
                    publish(published := loop.best)
            if stopping:
                if publish and not self.run.has_model:  # stopped before the first validation
                    publish(loop.snapshot()[0])
                raise Stopped

    def _guesses(self, loop: Loop, snapshot: Snapshot) -> list[Guess]:
        rng = np.random.default_rng(loop.position.step)
        lesson = loop.lessons[rng.integers(len(loop.lessons))]
        task = self.dataset.tasks[lesson.task]
        if lesson.task in snapshot.logits:
            examples, logits = self.publisher.validation[lesson.task], snapshot.logits[lesson.task]
        else:  # nothing is held out
            examples, (logits, _) = (
                task.train,
                replace(lesson, validation=lesson.train).validate(loop.network),
            )
        return [
            Guess(
                text=examples.texts[row][:200],
                predicted=task.labels[logits[row].argmax()],
                actual=task.labels[examples.labels[row]],
            )
            for row in np.sort(rng.permutation(len(examples))[:GUESSES])
        ]

    def _state_file(self, loop: Loop) -> Path:
        return self.run.folder / "resume" / f"{digest([loop.stage])[:12]}.safetensors"

    def _save(self, loop: Loop) -> None:
        arrays, position = loop.state()
        details = {"position": json.dumps(position), "data": self.publisher.data_digest}
        write_atomically(self._state_file(loop), save(arrays, details))

    def _restore(self, loop: Loop) -> None:
        if not self._state_file(loop).exists():
            return
        try:
            with safe_open(self._state_file(loop), "numpy") as file:
                details = file.metadata()
                if details["data"] != self.publisher.data_digest:
                    raise UserError("The data has changed since this run began, so it cannot be resumed.")
                names = file.keys()
                loop.restore({name: file.get_tensor(name) for name in names}, json.loads(details["position"]))
        except (SafetensorError, KeyError, ValueError) as error:
            raise UserError(
                "This run's saved state is damaged, so it cannot be resumed. Start a new one."
            ) from error
