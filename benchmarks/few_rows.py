"""`own-data` with its defaults, beside itself with no encoder, the frozen encoder, and SetFit.

python -m benchmarks.few_rows FOLDER [TABLE ...] [--draws N] [--contenders NAME ...]

FOLDER has Banking77's two CSV files, clinc150-data_full.json, goemotions/ and online_shopping_10_cats.zip.
"""

import argparse
import csv
import io
import json
import random
import tempfile
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import trainers
from benchmarks.measuring import apart
from trainers.data.progress import silent
from trainers.data.public.sentences import load_mr, load_subj
from trainers.data.tables import write_table
from trainers.encoders.language import encoder_for
from trainers.encoders.store import KNOWN

Rows = list[tuple[str, str]]
MOST_TEST_ROWS = 2000  # of a table that has no published test set


def sentences(load: Callable, folder: Path) -> tuple[Rows, Rows]:
    task = load(silent)
    parts = task.train, task.validation + task.test
    train, test = (
        [(text, task.labels[n]) for text, n in zip(part.texts, part.labels, strict=True)] for part in parts
    )
    return train, test


def banking(folder: Path) -> tuple[Rows, Rows]:
    files = ((folder / f"banking77-{part}.csv").read_text("utf-8") for part in ("train", "test"))
    train, test = (list(map(tuple, csv.reader(io.StringIO(text))))[1:] for text in files)
    return train, test


def clinc(folder: Path) -> tuple[Rows, Rows]:
    splits = json.loads((folder / "clinc150-data_full.json").read_bytes())
    return list(map(tuple, splits["train"])), list(map(tuple, splits["test"]))


def emotions(folder: Path) -> tuple[Rows, Rows]:
    """Six emotions that the defaults were not chosen on, where a comment has just one."""
    names = (folder / "goemotions" / "labels.txt").read_text().split()
    wanted = {"annoyance", "approval", "confusion", "joy", "optimism", "surprise"}

    def rows(part: str) -> Rows:
        lines = [
            line.split("\t")
            for line in (folder / "goemotions" / f"{part}.tsv").read_text("utf-8").splitlines()
        ]
        return [(text, names[int(n)]) for text, n, _ in lines if n.isdigit() and names[int(n)] in wanted]

    return rows("train"), rows("test")


def shopping(column: int, folder: Path) -> tuple[Rows, Rows]:
    """Every tenth review is for training, as the defaults were chosen on those."""
    with zipfile.ZipFile(folder / "online_shopping_10_cats.zip") as archive:
        text = archive.read("online_shopping_10_cats.csv").decode("utf-8-sig")
    rows = [(row[2], row[column]) for row in list(csv.reader(io.StringIO(text)))[1:]]
    test = random.Random(0).sample(rows[5::10], MOST_TEST_ROWS // 2)
    return [row for row in rows[::10] if row[0].strip()], [row for row in test if row[0].strip()]


def some(count: int, rows: Rows, rng: random.Random) -> Rows:
    return rng.sample(rows, count)


def of_each_class(count: int, rows: Rows, rng: random.Random) -> Rows:
    by_class = defaultdict(list)
    for row in rows:
        by_class[row[1]].append(row)
    return [row for own in by_class.values() for row in rng.sample(own, count)]


TABLES = {
    "mr-50": (partial(sentences, load_mr), partial(some, 50)),
    "mr-200": (partial(sentences, load_mr), partial(some, 200)),
    "subj-50": (partial(sentences, load_subj), partial(some, 50)),
    "subj-200": (partial(sentences, load_subj), partial(some, 200)),
    "emotions-50": (emotions, partial(some, 50)),
    "emotions-200": (emotions, partial(some, 200)),
    "banking-10": (banking, partial(of_each_class, 10)),
    "clinc-10": (clinc, partial(of_each_class, 10)),
    "banking": (banking, lambda rows, rng: rows),
    "shopping-category-200": (partial(shopping, 0), partial(some, 200)),
    "shopping-sentiment-200": (partial(shopping, 1), partial(some, 200)),
}


def textlab(settings: dict, train: Rows, test: Rows) -> tuple[float, float]:
    """Accuracy, and the seconds of the whole `train`. A token test table lets a large one train on all."""
    with tempfile.TemporaryDirectory() as scratch:
        write_table(table := Path(scratch, "train.jsonl"), ["text", "label"], train)
        write_table(token := Path(scratch, "token.jsonl"), ["text", "label"], [("none", train[0][1])])
        start, given = time.perf_counter(), token if len(train) >= 3000 else None
        folder = trainers.train(
            "own-data", data=table, test_data=given, out=Path(scratch, "run"), settings=settings
        )
        seconds, model = time.perf_counter() - start, trainers.load(folder)
        print(f"  {', '.join(model.task().heads)}", flush=True)
        predicted = model.answer([text for text, _ in test]).predicted
    return mean(model.labels[n] == label for n, (_, label) in zip(predicted, test, strict=True)), seconds


def peer(kind: str, train: Rows, test: Rows) -> tuple[float, float]:
    """With the encoder and prompt that TextLab picks. The time leaves out imports."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer, StandardScaler

    encoder = KNOWN[encoder_for([text for text, _ in train])].reference
    (texts, labels), asked = zip(*train, strict=True), [encoder.prompt + text for text, _ in test]
    texts, start = [encoder.prompt + text for text in texts], time.perf_counter()
    model = SetFitModel.from_pretrained(encoder.name, revision=encoder.revision)
    if kind == "setfit":  # the paper's settings: 20 rounds of pairs, one epoch
        with tempfile.TemporaryDirectory() as scratch:
            arguments = TrainingArguments(
                scratch, num_iterations=20, save_strategy="no", report_to="none", show_progress_bar=False
            )
            Trainer(model, arguments, Dataset.from_dict({"text": texts, "label": labels})).train()
        seconds, predicted = time.perf_counter() - start, model.predict(asked)
    else:
        head = LogisticRegressionCV(Cs=[1, 10, 100], cv=3, scoring="accuracy", max_iter=200)
        head = make_pipeline(StandardScaler(with_std=False), Normalizer(), head).fit(
            model.encode(texts), labels
        )
        seconds, predicted = time.perf_counter() - start, head.predict(model.encode(asked))
    return mean(str(found) == label for found, (_, label) in zip(predicted, test, strict=True)), seconds


CONTENDERS = {
    "textlab": partial(textlab, {}),
    "no-encoder": partial(textlab, {"encoder": "none"}),
    "frozen": partial(peer, "frozen"),
    "setfit": partial(peer, "setfit"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=", ".join(TABLES))
    parser.add_argument("--draws", type=int, default=1)
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    options = parser.parse_args()
    for name in options.tables:
        load, draw = TABLES[name]
        pool, held_out = load(options.folder)
        for contender in options.contenders:
            results = [
                apart(CONTENDERS[contender], draw(pool, random.Random(100 + n)), held_out)
                for n in range(options.draws)
            ]
            accuracy, seconds = (mean(column) for column in zip(*results, strict=True))
            print(f"| {name} | {contender} | {100 * accuracy:.1f} | {seconds:.0f} s |", flush=True)
