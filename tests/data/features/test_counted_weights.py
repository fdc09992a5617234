import random
from collections import Counter
from math import log

import numpy as np

from tests.made_up import as_texts
from trainers.data.features.counted_weights import SMOOTHING, language_model_weights
from trainers.data.features.ngrams import build_table
from trainers.data.features.tokenizers import TokenizedTexts


def log_likelihood(name, names, order):
    """Witten-Bell interpolation, one letter at a time, as the textbooks have it."""

    def steps(word):
        word = f"#{word}#"
        return [[(word[i - n : i], word[i]) for n in range(min(order, i + 1))] for i in range(1, len(word))]

    counts, total = Counter(pair for word in names for step in steps(word) for pair in step), 0
    for step in steps(name):
        chance = 1 / 5
        for context, letter in step:
            if after := [count for (seen, _), count in counts.items() if seen == context]:
                room = SMOOTHING * len(after)
                chance = (counts[context, letter] + room * chance) / (sum(after) + room)
        total += log(chance)
    return total


def test_the_linear_table_gives_the_language_models_log_odds():
    rng = random.Random(1)
    names = ["".join(rng.choices("abce", [1, 2, 3, 1 + 4 * (n % 3)], k=rng.randint(1, 6))) for n in range(31)]
    labels, texts = np.arange(31) % 3, TokenizedTexts.of(names)
    table, _ = build_table(texts, labels, (3, 0), "counts", 1, 1000)
    distinct = {f"#{name}#"[i : i + n] for name in names for n in (1, 2, 3) for i in range(len(name) + 3 - n)}
    assert table.size == 1 + len(distinct)  # no two share a bucket
    weights = language_model_weights(texts, labels, table, 3)
    for name in ["a", "ecba", "aaaaab", names[4]]:
        bag = table.encode(as_texts([name], "letters"))
        expected = np.array(
            [
                (log_likelihood(name, own, 3) + log_likelihood(name[::-1], [n[::-1] for n in own], 3)) / 2
                + log(len(own) + 1)
                for own in (names[label::3] for label in range(3))
            ]
        )
        np.testing.assert_allclose(bag.weights @ weights[bag.ids], expected - expected.mean(), atol=1e-6)
