"""Why a model answered as it did. These only ask it about altered texts, so they serve every architecture."""

from dataclasses import dataclass, replace

import numpy as np

from trainers.data.features.interface import Excerpts
from trainers.model.classifier import Classifier, Prediction

WHOLE = 40  # a text of up to this many tokens is always judged whole
CORE, CONTEXT = 8, 8  # in a longer one, tokens that share a window, and tokens on each side of them
MOST_PREFIXES = 60
_READING_COST = 1_200_000  # tokens times their cost, over all beginnings; an encoder gets fewer of them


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


def explanation(classifier: Classifier, text: str, task: str | None = None) -> Explanation:
    (prediction,) = classifier.predict([text], task)
    return Explanation(prediction, influences_on(classifier, prediction, task))


def influences_on(classifier: Classifier, prediction: Prediction, task: str | None) -> list[Influence]:
    """Leave out each span of the text in turn, whatever tokens the members make of it.

    In a long text a span is left out of a window around it, so the cost grows in proportion to length.
    """
    if prediction.label is None:
        return []
    text, gap, card = prediction.text, classifier.tokenizer.gap, classifier.task(task)
    known: dict[tuple[int, int], bool] = {}  # for each span; one ß is read as two letters
    for word, start, end in classifier.read(text):
        known[start, end] = known.get((start, end), True) and classifier.knows(word)
    spans = list(known)
    core = WHOLE if len(spans) <= WHOLE else CORE
    cuts: list[tuple[int, int, int, int]] = []
    pairs = []  # for each span: the excerpt that has it, and the one that lacks it
    for first in range(0, len(spans), core):
        window, whole = spans[max(first - CONTEXT, 0) : first + core + CONTEXT], len(cuts)
        opening, close = window[0][0], window[-1][1]
        cuts.append((opening, close, close, close))
        for span in spans[first : first + core]:
            pairs.append((whole, len(cuts)))
            cuts.append((opening, close, *span))
    texts = classifier.texts(
        [text[opening:start] + gap + text[end:close] for opening, close, start, end in cuts]
    )
    logits = classifier.logits(replace(texts, excerpts=Excerpts(text, cuts)), task)
    odds = card.target.log_odds(logits, card.labels.index(prediction.label))
    return [
        Influence(text[start:end], start, end, float(odds[with_it] - odds[without]), known[start, end])
        for (start, end), (with_it, without) in zip(spans, pairs, strict=True)
    ]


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
    cost = len(tokens) * max(features.cost for features in classifier.features.values())
    counts = np.unique(
        np.linspace(1, len(tokens), int(np.clip(_READING_COST / cost, 5, MOST_PREFIXES))).round().astype(int)
    ).tolist()
    last = [tokens[count - 1] for count in counts]
    logits = classifier.logits(classifier.texts([text[: token.end] for token in last]))
    typed, probabilities = (
        [text[token.start : token.end] for token in last],
        classifier.task().target.probabilities(logits),
    )
    return Reading(classifier.labels, classifier.tokenizer.unit, counts, typed, probabilities)
