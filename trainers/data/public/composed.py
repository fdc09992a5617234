"""Negations and contrasts, put together by rule from labelled phrases.

Reviews are so long that a model can score well on them by counting words. Visitors type "never dull".
"""

import random
import re
from collections import Counter

import numpy as np

from trainers.data.dataset import Examples

# No phrase with one of these is used, so that tests on them show whether the rule has been learned.
HELD_OUT = frozenset(
    "good bad pretty bore boring terrible dull awful disappointing stupid weak predictable "
    "funny great enjoyable interesting convincing memorable original entertaining".split()
)
_AFTER_ADVERB = re.compile(r"\b(?:very|quite|truly|extremely|is so|was so) ([a-z]+)[.,!]")
_NEGATES = re.compile(r"\b(?:not|no|never|but|though|although|yet)\b|n't")
_SUBJECTS = "it|this|the film|the movie|this movie|the story|the acting|the ending|that".split("|")
_PLAIN = ("", "", "", "very ", "really ", "so ", "quite ", "always ", "just ")
_NEGATIONS = (
    "not {}|not {}|not {} at all|never {}|not very {}|not really {}|not that {}|not at all {}|"
    "not {} in the slightest|not exactly {}|hardly {}|far from {}|anything but {}"
).split("|")
_CONTRASTS = (
    "{} , but {}|{} , but {}|{} but {}|{} . But {}|{} , yet {}|although {} , {}|though {} , {}".split("|")
)


def composed(phrases: Examples, reviews: list[str], count: int) -> Examples:
    """`count` short texts. `reviews` show which of the one-word `phrases` are adjectives."""
    rng = random.Random(0)
    graded = Counter(word for review in reviews for word in _AFTER_ADVERB.findall(review))
    adjectives: tuple[list[str], list[str]] = [], []  # by label
    clauses: tuple[list[str], list[str]] = [], []
    for text, label in zip(map(str.lower, phrases.texts), phrases.labels, strict=True):
        if HELD_OUT.isdisjoint(words := text.split()) and not _NEGATES.search(text):
            if graded[text] >= 2:
                adjectives[label].append(text)
            elif 3 <= len(words) <= 9 and words[0].isalpha() and words[-1].isalpha():
                clauses[label].append(text)
    if not all((*adjectives, *clauses)):
        return Examples.of([])

    def statement(label: int, negated: bool) -> str:
        word = rng.choice(adjectives[label ^ negated])
        said = rng.choice(_NEGATIONS).format(word) if negated else rng.choice(_PLAIN) + word
        if rng.random() < 0.35:
            return said
        said = f"{rng.choice(_SUBJECTS)} {rng.choice(['is', 'was'])} {said}"
        return said.replace("s not ", "sn't ") if rng.random() < 0.4 else said

    def side(label: int) -> str:
        return rng.choice(clauses[label]) if rng.random() < 0.3 else statement(label, rng.random() < 0.15)

    texts, labels = [], np.arange(count, dtype=np.int32) % 2
    for label in labels.tolist():
        if (kind := rng.random()) < 0.5:
            text = statement(label, negated=kind < 0.38)
        elif kind < 0.9:
            text = rng.choice(_CONTRASTS).format(side(1 - label), side(label))
        else:  # so that a second half is not taken to overrule the first by itself
            text = f"{side(label)} {rng.choice(['and', ',', ', and'])} {side(label)}"
        texts.append(text + rng.choice(["", "", " .", " .", " !"]))
    return Examples(texts, labels, np.full(count, 0.03))
