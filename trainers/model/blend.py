"""Mixes the members' logits so that the probabilities mean what they say on validation data.

With one member this is temperature scaling (Guo et al. 2017).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from trainers.model.target import Target
from trainers.settings import Record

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
    target: Target,
    by_length: bool = False,
    with_prior: bool = False,
    most_on_short: Mapping[str, float] | None = None,
) -> Blend:
    """Minimize the log loss. It is convex, and has one or two weights for each member.

    A strongly penalized head has small logits and a full-sized bias, which scaling it up would exaggerate.
    `with_prior` adds a weight for the classes' log shares, which takes that back. Sigmoids always need it.
    """
    from scipy.optimize import minimize  # slow to import, and only trainers need it

    kept = slice(None, None, 1 + len(actual) * len(offsets) // _MOST_VALUES)
    short = _shortness(lengths[kept])
    shares = [short, 1 - short] if by_length else [np.ones(len(short))]
    features = np.stack([share[:, None] * logits[kept] for logits in members.values() for share in shares])
    features, scaled = target.centred(features), len(features)  # [weights, N, C]
    priors = target.priors(actual, len(offsets))[: None if with_prior or target.is_several else 0]
    start = np.r_[np.full(scaled, 1 / len(members)), np.zeros(len(priors))]
    limits = [[(most_on_short or {}).get(name), None][: len(shares)] for name in members]
    bounds = [(_SMALLEST_WEIGHT, most) for own in limits for most in own] + [(None, None)] * len(priors)
    # Platt's softened targets: a few examples, all right, do not prove certainty.
    goals = target.goals(actual[kept], len(offsets), 1 / (len(short) + 2))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.tensordot(weights[:scaled], features, 1) + weights[scaled:] @ priors + offsets
        mean, slope = target.log_loss_and_slope(logits, goals)
        return mean, np.r_[np.tensordot(features, slope, 2), priors @ slope.sum(0)]

    weights = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-8}).x
    if with_prior and np.allclose(weights[:scaled], _SMALLEST_WEIGHT):  # the prior alone would answer
        return fit_blend(members, lengths, actual, offsets, target, by_length, most_on_short=most_on_short)
    pairs = weights[:scaled].reshape(len(members), -1)[:, [0, -1]]
    offsets = offsets + weights[scaled:] @ priors
    return Blend(weights=dict(zip(members, pairs.tolist(), strict=True)), offsets=offsets.tolist())


def _shortness(lengths: Any) -> Any:
    return MIDDLING_LENGTH**2 / (lengths * lengths + MIDDLING_LENGTH**2)
