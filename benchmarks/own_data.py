"""`own-data` with no encoder beside scikit-learn's linear SVM, on the same training and test rows.

python -m benchmarks.own_data FOLDER_WITH_BANKING77_CSVS
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import trainers
from trainers.data.dataset import Examples, Task
from trainers.data.progress import silent
from trainers.data.public.sentences import load_mr, load_sst, load_subj
from trainers.data.table_dataset import load_tables
from trainers.data.tables import write_table
from trainers.model.folder import read_card

SAMPLES = 2  # drawn at each small size


def comparisons(banking: Path) -> Iterator[tuple[str, list[tuple[Examples, Examples]]]]:
    """A title, and the training and test examples of each of its runs."""
    table = load_tables(banking / "banking77-train.csv", banking / "banking77-test.csv", "", "", 0).tasks[0]
    yield "Banking77", [(table.train + table.validation, table.test)]
    for task in (load_mr(silent), load_subj(silent), load_sst(False, False, silent)):
        yield task.name, [(task.train + task.validation, task.test)]
        for size in (1000, 200):
            yield f"{task.name}, {size} rows", [sample(task, size, seed) for seed in range(SAMPLES)]


def sample(task: Task, size: int, seed: int) -> tuple[Examples, Examples]:
    """Tested on all the other rows, so that the comparison is not lost in the test set's own noise."""
    everything = task.everything()
    drawn = np.random.default_rng(100 + seed).permutation(len(everything)) < size
    return everything.where(drawn), everything.where(~drawn)


def textlab(train: Examples, test: Examples) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("train.jsonl", "test.jsonl")]
        for path, examples in zip(paths, (train, test), strict=True):
            write_table(path, ["text", "label"], zip(examples.texts, map(str, examples.labels), strict=True))
        out, settings = Path(scratch, "run"), {"encoder": "none", "time_budget": 60}
        folder = trainers.train("own-data", data=paths[0], test_data=paths[1], out=out, settings=settings)
        scores = read_card(folder).tasks[0].scores
    assert scores
    return scores.accuracy


def svm(train: Examples, test: Examples) -> float:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True)
    model = make_pipeline(make_union(words, characters), LinearSVC()).fit(train.texts, train.labels)
    return float(model.score(test.texts, test.labels))


def main() -> None:
    print("| Table | TextLab | Seconds | SVM | Seconds |\n|---|--:|--:|--:|--:|")
    for title, runs in comparisons(Path(sys.argv[1])):
        cells = [title]
        for contender in (textlab, svm):
            start = time.perf_counter()
            accuracy = np.mean([contender(*run) for run in runs])
            cells += [f"{100 * accuracy:.1f}", f"{(time.perf_counter() - start) / len(runs):.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
