"""Several labels a row, promised precision and unfamiliar texts, with `own-data`.

python -m benchmarks.trust FOLDER [emotions] [banking] [clinc] [promises] [--set KEY=VALUE ...]

FOLDER has Banking77's two CSV files, clinc150-data_full.json and goemotions/.
"""

import argparse
import json
import random
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import trainers
from benchmarks.few_rows import Rows, banking, clinc, sentences
from trainers.data.public.sentences import load_mr, load_subj
from trainers.model.classifier import Classifier
from trainers.training.configuration import parse_changes

PRECISION = 0.95
# Each table, the rows that a draw takes of it, and how many draws. Under 3,000 rows are cross-validated.
DRAWS = {
    "Banking77": (banking, 2500, 7),
    "SUBJ": (partial(sentences, load_subj), 6000, 7),
    "MR": (partial(sentences, load_mr), 8000, 6),
}


def trained(rows: Rows, settings: dict, seed: int = 0) -> Classifier:
    with tempfile.TemporaryDirectory() as scratch:
        texts, labels = zip(*rows, strict=True)
        out = Path(scratch, "run")
        return trainers.load(
            trainers.train("own-data", data=texts, labels=labels, out=out, seed=seed, settings=settings)
        )


def kept_promise(model: Classifier, test: Rows) -> tuple[float, float]:
    """The precision of the answers, and their share of the rows."""
    answers = model.predict([text for text, _ in test], precision=PRECISION)
    right = [answer.label == label for answer, (_, label) in zip(answers, test, strict=True) if answer.label]
    return float(np.mean(right)) if right else float("nan"), len(right) / len(test)


def emotions(folder: Path, settings: dict) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start, data = time.perf_counter(), folder / "goemotions"
        run = trainers.train(
            "own-data",
            data=data / "train.tsv",
            test_data=data / "test.tsv",
            out=Path(scratch, "run"),
            settings=settings,
        )
        seconds, task = time.perf_counter() - start, trainers.load(run).task()
    assert task.scores
    print(f"GoEmotions: macro-F1 {task.scores.macro_f1:.3f} in {seconds:.0f} s, from {', '.join(task.heads)}")


def coverage(folder: Path, settings: dict) -> None:
    train, test = banking(folder)
    precision, share = kept_promise(model := trained(train, settings), test)
    print(
        f"Banking77: {precision:.1%} right of the {share:.1%} answered, from {', '.join(model.task().heads)}"
    )


def out_of_scope(folder: Path, settings: dict) -> None:
    model, splits = (
        trained(clinc(folder)[0], settings),
        json.loads((folder / "clinc150-data_full.json").read_bytes()),
    )
    for split in ("val", "test"):
        inside, outside = (
            model.answer([text for text, _ in splits[name]], precision=PRECISION)
            for name in (split, f"oos_{split}")
        )
        print(
            f"CLINC150 {split}, from {', '.join(model.task().heads)}: "
            f"{outside.unfamiliar.mean():.1%} of out-of-scope queries are unfamiliar, and "
            f"{1 - inside.unfamiliar.mean():.1%} of the others are not. With a precision, "
            f"{1 - outside.answered.mean():.1%} are marked, and {inside.answered.mean():.1%} answered."
        )


def promises(folder: Path, settings: dict) -> None:
    for name, (load, rows, draws) in DRAWS.items():
        pool, test = load(folder)
        for seed in range(draws):
            precision, share = kept_promise(
                trained(random.Random(seed).sample(pool, rows), settings, seed), test
            )
            print(f"{name}, draw {seed}: {precision:.1%} right of the {share:.1%} answered", flush=True)


PARTS = {"emotions": emotions, "banking": coverage, "clinc": out_of_scope, "promises": promises}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options.folder, parse_changes(options.set))
