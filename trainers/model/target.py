"""What a task asks for: its loss, its link from logits to probabilities, its decision and its scores."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.special import expit, log_expit, log_softmax, logit, logsumexp, softmax

from trainers.model.metrics import Scores, score, score_several

Loss = Literal["cross-entropy", "squared-hinge"]

_THRESHOLDS = np.linspace(0.05, 0.7, 66)
_FEWEST_FOR_OWN = 20  # validation rows of a class, for a threshold of its own


@dataclass(frozen=True)
class Target:
    """One label for each text. Logits and probabilities are [texts, classes], and labels [texts]."""

    link: ClassVar[str] = "Softmax"  # as an exported graph has it
    is_several: ClassVar[bool] = False

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits.astype(np.float64), axis=1)

    def log_odds(self, logits: np.ndarray, label: int) -> np.ndarray:
        return logits[:, label] - logsumexp(np.delete(logits, label, 1), axis=1)

    def decide(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels, and the confidence in each."""
        return probabilities.argmax(1), probabilities.max(1)

    def right(self, logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return are_right(self.decide(self.probabilities(logits))[0], labels)

    def score(self, probabilities: np.ndarray, labels: np.ndarray, names: list[str]) -> Scores:
        return score(*self.decide(probabilities), labels, names)

    def counts(self, labels: np.ndarray, classes: int) -> np.ndarray:
        """The rows of each class."""
        return np.bincount(labels, minlength=classes)

    def goals(self, labels: np.ndarray, classes: int, doubts: np.ndarray | float = 0.0) -> np.ndarray:
        """The probabilities to aim for. `doubts` is the share of each that goes to the other classes."""
        goals = np.empty((len(labels), classes), np.float32)
        goals.T[:] = doubts / (classes - 1)
        goals[np.arange(len(labels)), labels] = 1 - doubts
        return goals

    def log_loss(self, logits: np.ndarray, labels: np.ndarray) -> float:
        return self.log_loss_and_slope(logits, self.goals(labels, logits.shape[1]))[0]

    def log_loss_and_slope(self, logits: np.ndarray, goals: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean over the texts, and its gradient with respect to the logits."""
        logs = log_softmax(logits.astype(np.float64), axis=1)
        return float(-np.vdot(goals, logs) / len(goals)), (np.exp(logs) - goals) / len(goals)

    def training_loss(self, logits: Any, goals: np.ndarray, kind: Loss) -> Any:
        """Terms that sum to a batch's loss, as a tensor."""
        from mindspore import Tensor, ops  # a web server needs the rest of this class, and no MindSpore

        if kind == "cross-entropy":
            return self._cross_entropy(logits, Tensor.from_numpy(goals))
        # Each class against the rest, as a linear SVM is trained.
        return ops.square(ops.relu(logits * Tensor.from_numpy(1 - 2 * goals) + 1.0))

    def _cross_entropy(self, logits: Any, goals: Any) -> Any:
        return _operation("SoftmaxCrossEntropyWithLogits")(logits, goals)[0]

    def centred(self, logits: np.ndarray) -> np.ndarray:
        """Without what the link ignores."""
        return logits - logits.mean(-1, keepdims=True)

    def priors(self, labels: np.ndarray, classes: int) -> np.ndarray:
        """[terms, classes]: logits that hold for every text, of which a blend may add any multiple."""
        return self.centred(np.log(self.counts(labels, classes) + 1.0))[None]

    def fitted(self, logits: np.ndarray, labels: np.ndarray) -> "Target":
        """With its decision fitted to validation rows."""
        return self

    def as_decided_by(self, other: "Target", logits: np.ndarray) -> np.ndarray:
        """Logits on which this target decides as `other` does on `logits`."""
        return logits


@dataclass(frozen=True)
class SeveralLabels(Target):
    """Any number of labels for each text: they are a mask [texts, classes], and right only as a whole."""

    link = "Sigmoid"
    is_several = True

    thresholds: tuple[float, ...] = (0.5,)  # for each class
    at_least_one: bool = False  # a text that passes no threshold gets its likeliest class

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return expit(logits.astype(np.float64))

    def log_odds(self, logits: np.ndarray, label: int) -> np.ndarray:
        return logits[:, label]

    def decide(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chosen = probabilities >= self.thresholds
        if self.at_least_one:
            chosen[np.arange(len(chosen)), probabilities.argmax(1)] = True
        return chosen, np.where(chosen, probabilities, 1 - probabilities).prod(1)

    def score(self, probabilities: np.ndarray, labels: np.ndarray, names: list[str]) -> Scores:
        return score_several(*self.decide(probabilities), labels, names)

    def counts(self, labels: np.ndarray, classes: int) -> np.ndarray:
        return labels.reshape(-1, classes).sum(0)

    def goals(self, labels: np.ndarray, classes: int, doubts: np.ndarray | float = 0.0) -> np.ndarray:
        return np.abs(labels - np.reshape(doubts, (-1, 1))).astype(np.float32)

    def log_loss_and_slope(self, logits: np.ndarray, goals: np.ndarray) -> tuple[float, np.ndarray]:
        logits = logits.astype(np.float64)
        total = np.vdot(1 - goals, logits) - log_expit(logits).sum()
        return float(total / len(goals)), (expit(logits) - goals) / len(goals)

    def _cross_entropy(self, logits: Any, goals: Any) -> Any:
        return _operation("SigmoidCrossEntropyWithLogits")(logits, goals)

    def centred(self, logits: np.ndarray) -> np.ndarray:
        return logits

    def priors(self, labels: np.ndarray, classes: int) -> np.ndarray:
        return np.stack([np.ones(classes), logit((self.counts(labels, classes) + 1) / (len(labels) + 2))])

    def fitted(self, logits: np.ndarray, labels: np.ndarray) -> "SeveralLabels":
        """Each class gets the threshold of its best F1, and the rare ones share that of the best macro-F1."""
        from scipy.ndimage import gaussian_filter1d

        probabilities, examples = self.probabilities(logits), labels.sum(0)
        f1 = np.empty((len(_THRESHOLDS), len(examples)))
        for row, threshold in enumerate(_THRESHOLDS):
            chosen = probabilities >= threshold
            f1[row] = 2 * (chosen & labels).sum(0) / np.maximum(examples + chosen.sum(0), 1)
        # The steps of the curve are luck, and on a level stretch the threshold nearest a half is safest.
        f1 = gaussian_filter1d(f1, 4, axis=0, mode="nearest") - 1e-3 * np.abs(_THRESHOLDS - 0.5)[:, None]
        best = np.where(examples >= _FEWEST_FOR_OWN, f1.argmax(0), f1.mean(1).argmax())
        return SeveralLabels(tuple(_THRESHOLDS[best].round(2).tolist()), bool(labels.any(1).all()))

    def as_decided_by(self, other: Target, logits: np.ndarray) -> np.ndarray:
        assert isinstance(other, SeveralLabels)
        return logits - logit(other.thresholds) + logit(self.thresholds)


@cache
def _operation(name: str) -> Any:
    from mindspore import ops

    return getattr(ops, name)()


def target_for(labels: np.ndarray) -> Target:
    return SeveralLabels() if labels.ndim == 2 else Target()


def are_right(predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    same = predicted == actual
    return same.all(1) if same.ndim == 2 else same


def names_of(decided: np.ndarray, names: list[str]) -> list[str]:
    """Of one text's label, or of its mask of labels."""
    return [names[number] for number in (np.flatnonzero(decided) if np.ndim(decided) else [decided])]


ONE_LABEL = Target()
