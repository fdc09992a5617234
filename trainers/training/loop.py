"""The one training loop. It is a generator, so its caller decides when to report, save or stop."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from math import inf

import numpy as np

from trainers.data.cache import Arrays
from trainers.errors import UserError
from trainers.model.card import Point
from trainers.nets.network import Network
from trainers.nets.replica import Replica, replica_for
from trainers.processes import release_memory
from trainers.training.gradients import Gradients, in_replica
from trainers.training.optimizers import Optimizer, learning_rate
from trainers.training.options import Training
from trainers.training.tasks import Batch, EncodedTask

LARGEST_WEIGHT = float(np.finfo(np.float16).max)  # models are stored in half precision


@dataclass
class Position:
    """All that the loop needs, besides weights and the optimizer's state, to go on exactly where it was."""

    epoch: int = 0
    batch: int = 0  # within the epoch
    step: int = 0
    fraction: float = 0.0  # of all the training that is planned
    finished: bool = False
    best_score: float = -1e30
    stale: int = 0  # validations since the best one
    calm_epochs: int = 0  # in a row under `stop_loss`
    epoch_loss: float = 0.0
    recent_loss: float = 0.0  # since the last point
    recent_steps: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Snapshot:
    weights: Arrays
    logits: dict[int, np.ndarray]  # on each task's validation examples


class Loop:
    def __init__(
        self, stage: str, network: Network, tasks: list[EncodedTask], training: Training, seed: list[int]
    ) -> None:
        self.stage, self.network, self.tasks = stage, network, tasks
        self.training, self.seed = training, seed
        self.optimizer = Optimizer(training)
        self.position = Position()
        self.replica: Replica | None = None
        self.best: Snapshot | None = None
        self.latest: Snapshot | None = None  # if this step was validated
        self.gradients = [Gradients(network, task.head, task.target, training) for task in tasks]

    def run(self, most_seconds: float = inf, replicate: bool = True) -> Iterator[Point | None]:
        """Train, yielding after each step: a point for the curves, or None."""
        at, ticked = self.position, time.monotonic()
        tokens = sum(len(task.train.ids) for task in self.tasks) * self.training.epochs
        with replica_for(self.network, tokens if replicate and not at.finished else 0) as self.replica:
            for point in self._epochs():
                now = time.monotonic()
                at.seconds, ticked = at.seconds + now - ticked, now
                if at.seconds > most_seconds and not at.finished:
                    at.finished = True
                    point = point if self.latest else self.validate()
                yield point
                self.latest = None
                if at.step % 50 == 0:
                    release_memory()
        self.replica = None

    def _epochs(self) -> Iterator[Point | None]:
        at, training = self.position, self.training
        while not at.finished:
            # Randomness is a function of the seed and the position, so a resumed run repeats it.
            rng = np.random.default_rng([*self.seed, 1, at.epoch])
            batches = [(n, rows) for n, task in enumerate(self.tasks) for rows in task.epoch(training, rng)]
            steps_per_point = max(1, min(100, len(batches) * training.epochs // 100))
            for index in rng.permutation(len(batches))[at.batch :]:
                loss = self._step(*batches[index])
                at.step, at.batch, at.recent_steps = at.step + 1, at.batch + 1, at.recent_steps + 1
                at.recent_loss, at.epoch_loss = at.recent_loss + loss, at.epoch_loss + loss
                at.fraction = (at.epoch + at.batch / len(batches)) / training.epochs
                if at.batch == len(batches):
                    self._end_epoch()
                due = at.step % training.validate_every == 0 if training.validate_every else at.batch == 0
                if due or at.finished:
                    yield self.validate()
                else:
                    yield self._point() if at.step % steps_per_point == 0 else None
                if at.finished:
                    return

    def _step(self, number: int, rows: np.ndarray) -> float:
        at, task, training, replica = self.position, self.tasks[number], self.training, self.replica

        def part(half: int, chosen: np.ndarray) -> tuple[Batch, float, list[int]]:
            seed = [*self.seed, 2 + half, at.step]
            batch = task.batch(chosen, training, np.random.default_rng(seed))
            return batch, task.weight * len(chosen) / len(rows), [*seed, 1]

        weights = self.gradients[number].weights
        if replica and len(rows) > 1:
            replica.ask(in_replica, (task.head, task.target, training), *part(1, rows[1::2]))
            loss, gradients = self.gradients[number].of(*part(0, rows[::2]))
            loss += replica.reply()
            for name, gradient in zip(weights, gradients, strict=True):
                gradient.asnumpy()[...] += replica.gradients[name]
        else:
            loss, gradients = self.gradients[number].of(*part(0, rows))
        if not np.isfinite(loss):
            raise self._diverged()
        self.optimizer.step(weights, gradients, learning_rate(training, at.step, at.fraction))
        if replica:
            replica.catch_up()
        return loss

    def _end_epoch(self) -> None:
        at, training = self.position, self.training
        at.calm_epochs = at.calm_epochs + 1 if at.epoch_loss / at.batch < training.stop_loss else 0
        at.epoch, at.batch, at.epoch_loss = at.epoch + 1, 0, 0.0
        at.finished = at.epoch == training.epochs or at.calm_epochs == training.stop_epochs

    def snapshot(self) -> tuple[Snapshot, float | None, float | None]:
        """The present weights, with their mean validation loss and accuracy if there is validation data."""
        weights = self.network.weights()
        if not all(
            -LARGEST_WEIGHT < values.min() <= values.max() < LARGEST_WEIGHT for values in weights.values()
        ):
            raise self._diverged()
        held_out = [task for task in self.tasks if len(task.validation)]
        results = [(task, *task.validate(self.network, self.replica)) for task in held_out]
        snapshot = Snapshot(weights, {task.number: logits for task, logits, _ in results})
        if not results:
            return snapshot, None, None
        loss = np.mean([task.target.log_loss(logits, labels) for task, logits, labels in results])
        accuracy = np.mean([task.target.right(logits, labels).mean() for task, logits, labels in results])
        return snapshot, float(loss), float(accuracy)

    def validate(self) -> Point:
        at, training = self.position, self.training
        self.latest, loss, accuracy = self.snapshot()
        if loss is None or accuracy is None or training.keep == "last":
            score = float(at.step)
        else:
            score = -loss if training.keep == "loss" else accuracy - 1e-6 * loss
        if score > at.best_score:
            self.best, at.best_score, at.stale = self.latest, score, 0
        else:
            at.stale += 1
            at.finished |= at.stale == training.patience
        return self._point().but(validation_loss=loss, validation_accuracy=accuracy)

    def _point(self) -> Point:
        at = self.position
        loss = at.recent_loss / at.recent_steps if at.recent_steps else None
        at.recent_loss, at.recent_steps = 0.0, 0
        epoch = round(at.fraction * self.training.epochs, 3)
        return Point(stage=self.stage, step=at.step, epoch=epoch, loss=loss, plane=self.network.word_plane())

    def _diverged(self) -> UserError:
        return UserError(
            f"Training diverged at step {self.position.step + 1}: the loss or the weights are no longer "
            "finite numbers (NaN). Lower learning_rate, or set clip_norm."
        )

    def state(self) -> tuple[Arrays, dict]:
        groups: dict[str, Arrays] = {}
        if not self.position.finished:
            groups |= {"weights": self.network.weights(), "optimizer": self.optimizer.state()}
        if self.best:
            groups |= {"best": self.best.weights, "logits": {str(k): v for k, v in self.best.logits.items()}}
        arrays = {
            f"{group}:{name}": values for group, named in groups.items() for name, values in named.items()
        }
        return arrays, asdict(self.position)

    def restore(self, arrays: Arrays, position: dict) -> None:
        def group(prefix: str) -> Arrays:
            return {key.partition(":")[2]: values for key, values in arrays.items() if key.startswith(prefix)}

        self.position = Position(**{field.name: position[field.name] for field in fields(Position)})
        if not self.position.finished:
            self.network.load(group("weights:"))
            self.optimizer.restore(group("optimizer:"))
        if best := group("best:"):
            self.best = Snapshot(best, {int(task): logits for task, logits in group("logits:").items()})
