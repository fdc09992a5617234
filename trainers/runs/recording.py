"""A session that keeps its work in a run's folder.

Each stage's state is saved under its name. Resuming runs the plan again: finished stages come back
from disk at once, and the one that was cut short goes on from its last step.
"""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from trainers.data.cache import digest
from trainers.data.dataset import Examples
from trainers.data.tables import write_table
from trainers.encoders.features import EncoderFeatures
from trainers.errors import UserError
from trainers.model.folder import read_card, save_model
from trainers.model.held_out import keys_of
from trainers.model.target import names_of
from trainers.nets.replica import standing_by
from trainers.processes import release_memory
from trainers.runs.monitor import Monitor, Stopped
from trainers.runs.run import Guess
from trainers.storage import write_atomically
from trainers.training.drafts import Draft
from trainers.training.loop import Loop, Snapshot
from trainers.training.recipe import Recipe
from trainers.training.session import Drafter, Session

SAVE_EVERY = 20.0  # seconds of work that a crash may cost
GUESSES = 8
_CHANGED = "The data has changed since this run began, so it cannot be resumed."


class RecordedSession(Session):
    def __init__(self, recipe: Recipe, monitor: Monitor, most_bytes: float = inf) -> None:
        started, run, progress = time.monotonic(), monitor.run, monitor.progress
        card = read_card(run.folder) if run.has_model else None
        if card and card.format < 3 and card.settings.get("taught_sentences"):
            raise UserError(
                "This run began with another teacher, so it cannot be resumed. Its model is whole."
            )
        dataset = recipe.load_again(card, progress) if card else recipe.load(progress)
        if not dataset:
            raise UserError(_CHANGED)
        super().__init__(recipe, dataset, progress)
        self.monitor, self.run, self.most_bytes, self.started = monitor, run, most_bytes, started
        if self.dataset.notices:
            write_table(self.run.folder / "notices.csv", ["line", "row", "why"], self.dataset.notices)

    def second_core(self) -> AbstractContextManager:
        return standing_by()

    def decide(self, question: str, decide: Callable[[], Any]) -> Any:
        path = self.run.folder / "resume" / "decisions.json"
        decisions = json.loads(path.read_bytes()) if path.exists() else {}
        if question not in decisions:
            decisions[question] = decide()
            write_atomically(path, json.dumps(decisions).encode())
        return decisions[question]

    def publish(self, draft: Draft, finished: bool = False, folder: Path | None = None) -> None:
        if (
            sum(2 * values.size for member in draft.members for values in member.weights.values())
            > self.most_bytes
        ):
            raise self.too_large()
        files = {name: answers.store(self.run.folder) for name, answers in draft.answers.items()}
        if draft.training_answers:
            write_atomically(self.run.training_answers, save(asdict(draft.training_answers)))
        if finished and not self.dataset.public:
            self._keep_vectors(draft)
        recorded = {
            "tasks": [task.but(answers_file=files.get(task.name)) for task in draft.tasks],
            "curves": self.run.history()[0],
            "seconds": round(self.monitor.seconds, 1),
        }
        save_model(
            folder or self.run.folder, self.card(draft, finished).model_copy(update=recorded), draft.members
        )

    def _keep_vectors(self, draft: Draft) -> None:
        """Of the rows that an encoder has read, for finding those nearest to a text."""
        features = next((m.features for m in draft.members if isinstance(m.features, EncoderFeatures)), None)
        if features is None:
            return
        texts, last = self.preparer.texts(self.dataset.tasks[0].everything()), features.encoder.depth
        known = features.remembered(texts)
        rows = [row for row, text in enumerate(texts.clipped) if text in known]
        vectors = np.array([known[texts.clipped[row]].pooled[last] for row in rows], np.float16)
        keys = keys_of([texts.raw[row] for row in rows])
        write_atomically(self.run.row_vectors, save({"keys": keys, "vectors": vectors}))

    def drive(self, loop: Loop, most_seconds: float, draft: Drafter | None) -> None:
        self._restore(loop)
        release_memory()
        at, published, saved = loop.position, None, time.monotonic()
        for point in loop.run(most_seconds):
            if point:
                self.run.record(point, self._guesses(loop, loop.latest) if loop.latest and draft else [])
            if loop.latest and draft and loop.training.keep_last:
                self.publish(
                    draft(loop.latest), folder=self.run.folder / "checkpoints" / f"step-{at.step:07}"
                )
                for old in sorted((self.run.folder / "checkpoints").iterdir())[: -loop.training.keep_last]:
                    shutil.rmtree(old)
            self.monitor.show(f"Training {loop.stage}", at.fraction, 1)
            stopping = self.monitor.should_stop
            first_model = loop.best is not None and not self.run.has_model and draft is not None
            if stopping or at.finished or first_model or time.monotonic() - saved > SAVE_EVERY:
                self._save(loop)
                saved = time.monotonic()
                if draft and loop.best and loop.best is not published:
                    self.publish(draft(published := loop.best))
            if stopping:
                if draft and not self.run.has_model:  # stopped before the first validation
                    self.publish(draft(loop.snapshot()[0]))
                raise Stopped

    def _guesses(self, loop: Loop, snapshot: Snapshot) -> list[Guess]:
        rng = np.random.default_rng(loop.position.step)
        task = loop.tasks[rng.integers(len(loop.tasks))]
        if task.number in snapshot.logits:
            examples, logits = task.split.validation, snapshot.logits[task.number]
        else:  # nothing is held out
            examples, logits = (
                task.split.train,
                replace(task, validation=task.train).validate(loop.network)[0],
            )
        return self._sample(self.dataset.tasks[task.number].labels, examples, logits, rng)

    def show_guesses(self, examples: Examples, logits: np.ndarray) -> None:
        guesses = self._sample(self.dataset.tasks[0].labels, examples, logits, np.random.default_rng(0))
        self.run.record(self.run.history()[0][-1], guesses)

    def _sample(
        self, names: list[str], examples: Examples, logits: np.ndarray, rng: np.random.Generator
    ) -> list[Guess]:
        predicted, _ = self.target.decide(self.target.probabilities(logits))
        texts, actual = examples.texts, examples.labels
        return [
            Guess(
                text=texts[row][:200],
                predicted=", ".join(names_of(predicted[row], names)),
                actual=", ".join(names_of(actual[row], names)),
            )
            for row in np.sort(rng.permutation(len(examples))[:GUESSES])
        ]

    def _state_file(self, loop: Loop) -> Path:
        return self.run.folder / "resume" / f"{digest([loop.stage])[:12]}.safetensors"

    def _save(self, loop: Loop) -> None:
        arrays, position = loop.state()
        details = {"position": json.dumps(position), "data": self.data_digest}
        write_atomically(self._state_file(loop), save(arrays, details))

    def _restore(self, loop: Loop) -> None:
        if not self._state_file(loop).exists():
            return
        try:
            with safe_open(self._state_file(loop), "numpy") as file:
                details = file.metadata()
                if details["data"] != self.data_digest:
                    raise UserError(_CHANGED)
                names = file.keys()
                loop.restore({name: file.get_tensor(name) for name in names}, json.loads(details["position"]))
        except (SafetensorError, KeyError, ValueError) as error:
            raise UserError(
                "This run's saved state is damaged, so it cannot be resumed. Start a new one."
            ) from error
