"""Why a model answered as it did. These only ask it about altered texts, so they serve every architecture."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import logsumexp

from trainers.data.features.tokenizers import TokenizedTexts
from trainers.model.classifier import Classifier, Prediction

WHOLE = 40  # a text of up to this many tokens is always judged whole
CORE, CONTEXT = 8, 8  # in a longer one, tokens that share a window, and tokens on each side of them
MOST_PREFIXES = 60


@dataclass(frozen=True)
class Influence:
    text: str  # as typed
    start: int
    end: int
    weight: float  # the log-odds of the predicted label with this token, less those without it
    known: bool


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    influences: list[Influence]  # none where the model gives no label


def explain(classifier: Classifier, text: str, task: str | None = None) -> list[Influence]:
    """How each token of `text` pushed for or against its label."""
    return explanation(classifier, text, task).influences


def explanations(classifier: Classifier, text: str) -> dict[str, Explanation]:
    """For each task."""
    return {task.name: explanation(classifier, text, task.name) for task in classifier.card.tasks}


def explanation(classifier: Classifier, text: str, task: str | None = None) -> Explanation:
    (prediction,) = classifier.predict([text], task)
    return Explanation(prediction, influences_on(classifier, prediction, task))


def influences_on(classifier: Classifier, prediction: Prediction, task: str | None) -> list[Influence]:
    """Leave out each token in turn.

    In a long text a token is left out of a window around it, so the cost grows in proportion to length.
    """
    if prediction.label is None:
        return []
    text, tokens = prediction.text, classifier.read(prediction.text)
    words, core = [token.text for token in tokens], WHOLE if len(tokens) <= WHOLE else CORE
    variants: list[list[str]] = []
    pairs = []  # for each token: the variant that has it, and the one that lacks it
    for first in range(0, len(words), core):
        start, stop, whole = max(first - CONTEXT, 0), first + core + CONTEXT, len(variants)
        variants.append(words[start:stop])
        for place in range(first, min(first + core, len(words))):
            pairs.append((whole, len(variants)))
            variants.append(words[start:place] + words[place + 1 : stop])
    logs = classifier.log_probabilities(TokenizedTexts.of(variants), task)
    label = classifier.task(task).labels.index(prediction.label)
    odds = logs[:, label] - logsumexp(np.delete(logs, label, 1), axis=1)
    weights = iter(odds[with_it] - odds[without] for with_it, without in pairs)
    influences = []
    for (start, end), group in groupby(tokens, key=lambda token: token[1:]):  # one ß is read as two letters
        known = [classifier.knows(token.text) for token in group]
        influences.append(
            Influence(text[start:end], start, end, float(sum(next(weights) for _ in known)), all(known))
        )
    return influences


def in_short(influences: list[Influence], most: int = 5) -> str:
    """The strongest tokens on each side, on one line."""
    floor = 0.1 * max((abs(influence.weight) for influence in influences), default=0)
    sides = []
    for name, sign in (("for", 1), ("against", -1)):
        ranked = sorted(influences, key=lambda influence: -sign * influence.weight)[:most]
        if strong := [f"{i.text} ({i.weight:+.1f})" for i in ranked if sign * i.weight > floor]:
            sides.append(f"{name}: {', '.join(strong)}")
    return "; ".join(sides)


@dataclass(frozen=True)
class Reading:
    labels: list[str]
    unit: str  # what a token is called
    counts: list[int]  # tokens read so far
    last_tokens: list[str]  # as typed
    probabilities: np.ndarray  # [counts, classes]


def read_along(classifier: Classifier, text: str) -> Reading | None:
    """The answer to each beginning of `text`: after every token or, in a long text, at even intervals."""
    if not (tokens := classifier.read(text)):
        return None
    counts = np.unique(np.linspace(1, len(tokens), MOST_PREFIXES).round().astype(int)).tolist()
    words = [token.text for token in tokens]
    logs = classifier.log_probabilities(TokenizedTexts.of(words[:count] for count in counts))
    last_tokens = [text[tokens[count - 1].start : tokens[count - 1].end] for count in counts]
    return Reading(classifier.labels, classifier.tokenizer.unit, counts, last_tokens, np.exp(logs))
