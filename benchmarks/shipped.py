"""`surname-world` beside a tuned n-gram SVM, and `sentiment-multilingual` on Chinese reviews.

python -m benchmarks.shipped FOLDER

FOLDER has online_shopping_10_cats.zip, which nothing trains on.
"""

import sys
from pathlib import Path

import numpy as np

import trainers
from benchmarks.few_rows import shopping
from trainers.data.dataset import Examples
from trainers.data.progress import silent
from trainers.data.public.world_surnames import load_world_surnames


def svm_macro_f1(train: Examples, test: Examples, longest: int, c: float, weights: str | None) -> float:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, longest), sublinear_tf=True)
    model = make_pipeline(ngrams, LinearSVC(C=c, class_weight=weights)).fit(train.texts, train.labels)
    return float(f1_score(test.labels, model.predict(test.texts), average="macro"))


def surnames() -> None:
    (task,) = load_world_surnames(silent).tasks
    grid = [(longest, c, weights) for longest in (4, 5) for c in (0.3, 1) for weights in (None, "balanced")]
    best = max(grid, key=lambda settings: svm_macro_f1(task.train, task.validation, *settings))
    peer, (ours,) = (
        svm_macro_f1(task.train + task.validation, task.test, *best),
        trainers.evaluate("surname-world"),
    )
    print(
        f"Macro-F1 on {len(task.test):,} names: "
        f"SVM {best} {peer:.3f}, surname-world {ours.scores.macro_f1:.3f}"
    )


def chinese(folder: Path) -> None:
    texts, labels = zip(*shopping(1, folder)[1], strict=True)
    answers, is_positive = trainers.load("sentiment-multilingual").answer(texts), np.array(labels) == "1"
    negative, _, positive = answers.probabilities.T
    print(
        f"{len(texts):,} Chinese reviews: "
        f"{np.mean((positive > negative) == is_positive):.1%} by the likelier side, "
        f"{np.mean(answers.predicted == 2 * is_positive):.1%} where Neutral counts as wrong"
    )


if __name__ == "__main__":
    surnames()
    chinese(Path(sys.argv[1]))
