"""Everyday texts that are negative, neutral or positive: reviews of places, comments, requests and posts."""

import csv
import json
from dataclasses import replace

import numpy as np

from trainers.data.cache import digest
from trainers.data.dataset import Examples, text_key
from trainers.data.progress import Progress
from trainers.data.public.archives import contents
from trainers.data.public.download import fetch
from trainers.data.public.sources import BANKING, CLINC, DYNASENT, GOEMOTIONS
from trainers.storage import ASSETS

OPINIONS = ["Negative", "Neutral", "Positive"]
NEGATIVE, NEUTRAL, POSITIVE = range(3)
MARKS = {"-": NEGATIVE, "0": NEUTRAL, "+": POSITIVE}
WRITTEN = ASSETS / "training"
SOURCES = [DYNASENT, GOEMOTIONS, CLINC]
CREDIT = (
    "DynaSent (Potts et al. 2021); GoEmotions (Demszky et al. 2020); CLINC150 (Larson et al. 2019); "
    "model-labelled everyday texts"
)

# Never trained on, so that they can show what a model makes of a visitor's first tries.
_PROBES = set(map(text_key, ["hello", "No complaints at all", "😍😍😍", "This movie is not good"]))
# GoEmotions' numbers for the emotions that leave no doubt: admiration, excitement, gratitude, joy, love,
# pride and relief; anger, annoyance, disappointment, disapproval, disgust, fear, grief and sadness.
_EMOTIONS = dict.fromkeys(["0", "13", "15", "17", "18", "21", "23"], POSITIVE) | dict.fromkeys(
    ["2", "3", "9", "10", "11", "14", "16", "25"], NEGATIVE
)
_INTENTS_WITH_FEELING = {"thank_you", "goodbye", "yes", "no", "damaged_card", "card_declined", "report_fraud"}


def dynasent(split: str, progress: Progress) -> list[Examples]:
    """The `dev` or `test` sentences of each round. The first is from reviews; the second is made to fool."""
    files = sorted(contents(fetch(DYNASENT, progress), DYNASENT))
    rounds = [map(json.loads, lines.splitlines()) for name, lines in files if name.endswith(f"{split}.jsonl")]
    return [
        Examples.of((row["sentence"], OPINIONS.index(row["gold_label"].title())) for row in rows)
        for rows in rounds
    ]


def comments(progress: Progress) -> tuple[Examples, list[str]]:
    """GoEmotions' training comments: those whose emotions are all of one kind, and the others."""
    found = fetch(GOEMOTIONS, progress)
    path = found / "train.tsv" if found.is_dir() else found
    clear, others = [], []
    for line in path.read_text(encoding="utf-8").strip().split("\n"):
        text, emotions, _ = line.split("\t")
        text = text.replace("[NAME]", "he").replace("[RELIGION]", "local")
        label, *more = {_EMOTIONS.get(emotion) for emotion in emotions.split(",")}
        if label is None or more:
            others.append(text)
        else:
            clear.append((text, label))
    return Examples.of(clear), others


def requests(progress: Progress) -> Examples:
    """CLINC150's training queries, which ask for something and judge nothing."""
    queries = json.loads(fetch(CLINC, progress).read_bytes())["train"]
    return Examples.of((text, NEUTRAL) for text, intent in queries if intent not in _INTENTS_WITH_FEELING)


def bank_questions(progress: Progress) -> list[str]:
    with fetch(BANKING, progress).open(encoding="utf-8", newline="") as file:
        return [row["text"].strip() for row in csv.DictReader(file)]


def written(name: str = "opinions") -> Examples:
    lines = (WRITTEN / f"{name}.tsv").read_text(encoding="utf-8").strip().split("\n")
    return Examples.of((line[2:], MARKS[line[0]]) for line in lines)


def labelled_splits(progress: Progress) -> tuple[Examples, Examples]:
    """DynaSent's dev sets and our own texts: most to train on, and a seventh to validate."""
    first, second = dynasent("dev", progress)
    pool = first + second + written()
    is_held = np.array([int(digest([text_key(text)]), 16) % 7 == 0 for text in pool.texts])
    return pool.where(~is_held), pool.where(is_held)


def sample(examples: Examples, rows: int) -> Examples:
    return examples.where(np.random.default_rng(0).permutation(len(examples)) < rows)


def without_probes(examples: Examples) -> Examples:
    return examples.where([text_key(text) not in _PROBES for text in examples.texts])


def two_sided(examples: Examples, doubt: float = 0.03) -> Examples:
    """As negative and positive. A neutral text gets either label, and a doubt of one half."""
    is_neutral = examples.labels == NEUTRAL
    labels = np.where(is_neutral, np.arange(len(examples)) % 2, examples.labels == POSITIVE)
    return replace(examples, labels=labels.astype(np.int32), doubts=np.where(is_neutral, 0.5, doubt))


def with_opinion(examples: Examples) -> Examples:
    return two_sided(examples.where(examples.labels != NEUTRAL))
