"""Which texts to ask about: those that stand for the most others that the model is unsure of.

It is greedy facility location. Vectors have unit length, so their products are cosines.
"""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from trainers.labelling.vectors import as_texts

_JUDGES, _CANDIDATES = 2000, 1000  # the least certain texts, and those of them that may be picked
_DOUBT_POWER = 4
_KEYWORDS, _EXAMPLES = 4, 3


class Group(NamedTuple):
    keys: list[int]  # its most typical text, and a few others
    keywords: list[str]
    share: float  # of the unlabelled texts


def doubts_of(probabilities: np.ndarray) -> np.ndarray:
    """Near 1 where the two likeliest classes are level, and near 0 where one is far ahead."""
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return (1 - (first - second)) ** _DOUBT_POWER + np.float32(1e-9)


def choose(
    vectors: np.ndarray, doubts: np.ndarray, known: np.ndarray, count: int, rng: np.random.Generator
) -> list[int]:
    """Rows of `vectors`, best first. Each adds most to what those before it, and the `known`, cover."""
    judges = np.lexsort((rng.random(len(doubts)), -doubts))[:_JUDGES]
    weights, judging = doubts[judges], vectors[judges]
    # A sample in proportion to the doubts, without replacement.
    candidates = judges[np.argsort(rng.exponential(size=len(judges)) / weights)[:_CANDIDATES]]
    covered = _nearness((known @ judging.T).max(0, initial=0))  # [judges]
    nearness = _nearness(vectors[candidates] @ judging.T)  # [candidates, judges]
    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        gains = np.maximum(nearness, covered) @ weights
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, nearness[chosen[-1]])
    return candidates[chosen].tolist()


def find_groups(
    texts: dict[int, str], vectors: np.ndarray, known: np.ndarray, count: int, rng: np.random.Generator
) -> list[Group]:
    """Of the texts that are not like any of the `known` vectors, largest first."""
    keys, centres = list(texts), choose(vectors, np.ones(len(vectors), np.float32), known, count, rng)
    cosines = vectors @ vectors[centres].T
    cosines[centres, range(len(centres))] = 2  # so that each leads its own group, even among equals
    nearest = np.where(cosines.max(1) >= (vectors @ known.T).max(1, initial=-1), cosines.argmax(1), -1)
    tokens = as_texts(list(texts.values())).tokens
    words = tokens.found(
        [word[0].isalpha() and (len(word) > 2 or not word.isascii()) for word in tokens.words]
    )
    everywhere = Counter(word for own in words for word in own)
    groups = []
    for number in range(len(centres)):
        members = np.flatnonzero(nearest == number)
        members = members[np.argsort(-cosines[members, number], kind="stable")]
        # Spread over the nearer half, as the very nearest only repeat the first.
        shown = members[:: max(len(members) // (2 * _EXAMPLES), 1)][: 1 + _EXAMPLES]
        keywords = _keywords([words[row] for row in members], everywhere, len(words))
        groups.append(Group([keys[row] for row in shown], keywords, len(members) / len(keys)))
    return sorted(groups, key=lambda group: -group.share)


def _keywords(members: Sequence[list[str]], everywhere: Counter[str], texts: int) -> list[str]:
    """Words that are common in the group, and much commoner there than in all `texts`."""
    here = Counter(word for own in members for word in own)
    merit = {
        word: count * log(count * texts / (2 * len(members) * everywhere[word]))
        for word, count in here.items()
    }
    return [word for word in sorted(merit, key=lambda word: -merit[word])[:_KEYWORDS] if merit[word] > 0]


def _nearness(cosines: np.ndarray) -> np.ndarray:
    """Cubed, so that a few close neighbours count for more than many distant ones."""
    positive = np.maximum(cosines, 0)
    return positive * positive * positive
