"""What a task asks for: its loss, its link from logits to probabilities, its decision and its scores."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from trainers.model.metrics import Scores, score

Loss = Literal["cross-entropy", "squared-hinge"]


@dataclass(frozen=True)
class Target:
    """One label for each text. Logits and probabilities are [texts, classes], and labels [texts]."""

    link = "Softmax"  # as an exported graph has it

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits.astype(np.float64), axis=1)

    def log_odds(self, logits: np.ndarray, label: int) -> np.ndarray:
        return logits[:, label] - logsumexp(np.delete(logits, label, 1), axis=1)

    def decide(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels, and the confidence in each."""
        return probabilities.argmax(1), probabilities.max(1)

    def right(self, logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return self.decide(logits)[0] == labels

    def score(self, probabilities: np.ndarray, labels: np.ndarray, names: list[str]) -> Scores:
        return score(*self.decide(probabilities), labels, names)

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
            return _cross_entropy()(logits, Tensor.from_numpy(goals))[0]
        # Each class against the rest, as a linear SVM is trained.
        return ops.square(ops.relu(logits * Tensor.from_numpy(1 - 2 * goals) + 1.0))


@cache
def _cross_entropy() -> Any:
    from mindspore import ops

    return ops.SoftmaxCrossEntropyWithLogits()


ONE_LABEL = Target()
