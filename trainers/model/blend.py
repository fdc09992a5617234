"""Mixes the members' logits so that the probabilities mean what they say on validation data.

With one member this is temperature scaling (Guo et al. 2017).
"""

from typing import Any

import numpy as np

from trainers.model.metrics import Record, log_softmax

MIDDLING_LENGTH = 50  # tokens at which a text counts as half short, half long
_SMALLEST_WEIGHT = 0.01  # so that useless validation data cannot flatten a model, or turn it round
_MOST_VALUES = 4_000_000


class Blend(Record):
    weights: dict[str, tuple[float, float]]  # for each member: on short texts, and on long ones
    offsets: list[float]  # for each class

    def logits(self, members: dict[str, np.ndarray], lengths: np.ndarray) -> np.ndarray:
        return self.mix(members, lengths[:, None])

    def mix(self, members: dict[str, Any], lengths: Any) -> Any:
        """`lengths` is a column. This is plain arithmetic, so that an export can trace it."""
        short = _shortness(lengths)
        mixed: Any = self.offsets
        for name, (on_short, on_long) in self.weights.items():
            mixed = members[name] * (short * (on_short - on_long) + on_long) + mixed
        return mixed


def fit_blend(
    members: dict[str, np.ndarray],
    lengths: np.ndarray,
    actual: np.ndarray,
    offsets: np.ndarray,
    by_length: bool,
) -> Blend:
    """Minimize the log loss by Newton's method. It is convex, and has one or two weights for each member."""
    kept = slice(None, None, 1 + len(actual) * len(offsets) // _MOST_VALUES)
    short = _shortness(lengths[kept])
    shares = [short, 1 - short] if by_length else [np.ones(len(short))]
    features = np.stack([share[:, None] * logits[kept] for logits in members.values() for share in shares])
    features -= features.mean(2, keepdims=True)  # [weights, N, C]
    examples, classes = features.shape[1:]
    # Platt's softened targets: a few examples, all right, do not prove certainty.
    doubt = 1 / (examples + 2)
    targets = np.full((examples, classes), doubt / (classes - 1))
    targets[np.arange(examples), actual[kept]] = 1 - doubt

    def log_probabilities(weights: np.ndarray) -> np.ndarray:
        return log_softmax(np.tensordot(weights, features, 1) + offsets)

    weights = np.full(len(features), 1 / len(members))
    current = log_probabilities(weights)
    for _ in range(30):
        chances = np.exp(current)
        gradient = np.einsum("knc,nc->k", features, chances - targets)
        free = (weights > _SMALLEST_WEIGHT) | (gradient < 0)
        centred = features[free] - np.einsum("knc,nc->kn", features[free], chances)[..., None]
        hessian = np.tensordot(centred * chances, centred, ((1, 2), (1, 2)))
        direction = np.zeros_like(weights)
        direction[free] = np.linalg.solve(hessian + 1e-3 * np.eye(len(hessian)), gradient[free])
        for size in 0.5 ** np.arange(12):
            trial = np.maximum(weights - size * direction, _SMALLEST_WEIGHT)
            tried = log_probabilities(trial)
            if (gain := (targets * (tried - current)).sum() / examples) > 0:
                weights, current = trial, tried
                break
        if gain < 1e-6:
            break
    pairs = weights.reshape(len(members), -1)[:, [0, -1]]
    return Blend(weights=dict(zip(members, pairs.tolist(), strict=True)), offsets=offsets.tolist())


def _shortness(lengths: Any) -> Any:
    return MIDDLING_LENGTH**2 / (lengths * lengths + MIDDLING_LENGTH**2)
