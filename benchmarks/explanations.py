"""Are explanations faithful, and quick? On IMDB test reviews, by default with the shipped sentiment model.

python -m benchmarks.explanations [MODEL [REVIEWS]]
"""

import sys
import time

import numpy as np

import trainers
from trainers.data.progress import silent
from trainers.data.public.imdb import load_imdb
from trainers.insight.explanation import Influence


def without(text: str, words: list[Influence]) -> str:
    for word in sorted(words, key=lambda word: -word.start):
        text = f"{text[: word.start]} {text[word.end :]}"
    return text


def main(name: str = "sentiment", count: str = "500") -> None:
    model, rng = trainers.load(name), np.random.default_rng(0)
    test = load_imdb(10, silent).test.texts
    reviews = [test[row] for row in rng.choice(len(test), int(count), replace=False)]
    by_rank, by_chance = [], []
    for review in reviews:
        words = [token for token in trainers.explain(model, review) if token.text[0].isalnum()]
        tenth = max(1, len(words) // 10)
        by_rank.append(without(review, sorted(words, key=lambda word: -word.weight)[:tenth]))
        by_chance.append(without(review, [words[n] for n in rng.choice(len(words), tenth, replace=False)]))
    whole = model.answer(reviews).probabilities
    predicted = np.arange(len(reviews)), whole.argmax(1)
    for title, texts in (("top tenth", by_rank), ("random tenth", by_chance)):
        fall = (whole - model.answer(texts).probabilities)[predicted].mean()
        print(f"Without the {title} of words, the predicted class's probability falls by {fall:.3f}")

    words = " ".join(reviews).split()
    for length in (12, 150, 300, 600, 1200):
        times = []
        for first in range(0, 5 * length, length):
            start = time.perf_counter()
            trainers.explain(model, " ".join(words[first : first + length]))
            times.append(time.perf_counter() - start)
        print(f"Explaining {length} words takes {np.median(times):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
