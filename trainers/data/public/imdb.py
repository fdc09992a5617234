"""IMDB film reviews (Maas et al. 2011): 25,000 to train, 25,000 to test, 50,000 unlabelled."""

import re

import numpy as np

from trainers.data.cache import Arrays, cached, digest, fingerprint, pack, unpack
from trainers.data.dataset import Examples, Task
from trainers.data.progress import Progress
from trainers.data.public.archives import contents
from trainers.data.public.download import fetch
from trainers.data.public.sources import IMDB

POLARITY = ["Negative", "Positive"]
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|<br />")


def load_imdb(validation_percent: int, progress: Progress) -> Task:
    """Validation reviews are of other films than the training reviews, as the test reviews are."""
    stored = _read(progress)
    doubts = 0.25 - np.abs(stored["train_stars"] - 5.5) / 18  # none at 1 or 10 stars, a sixth at 4 or 7
    train = Examples(unpack(stored["train"]), stored["train_labels"], doubts)
    test = Examples(unpack(stored["test"]), stored["test_labels"])
    held_out = stored["film_percentiles"] < validation_percent
    return Task("IMDB", POLARITY, train.where(~held_out), train.where(held_out), test)


def load_corpus(progress: Progress) -> list[str]:
    """The training and unlabelled reviews, without any text that also stands in the test set."""
    stored = _read(progress)
    test = set(unpack(stored["test"]))
    return [text for text in unpack(stored["train"]) + unpack(stored["unsup"]) if text not in test]


def unlabelled_reviews(progress: Progress) -> list[str]:
    """Those that stand in neither labelled split, in a fixed random order."""
    stored = _read(progress)
    labelled = {*unpack(stored["train"]), *unpack(stored["test"])}
    return _shuffled(set(unpack(stored["unsup"])) - labelled)


def short_sentences(reviews: list[str]) -> list[str]:
    """Each review's first and last, which give a verdict, and one between, which may tell the plot."""
    found = set()
    for review in reviews:
        sentences = [sentence.strip() for sentence in _SENTENCE_END.split(review) if sentence.strip()]
        chosen = sentences[:1] + sentences[2:-1][:1] + sentences[-1:]
        found |= {sentence for sentence in chosen if 3 <= len(sentence.split()) <= 25}
    return _shuffled(found)


def _shuffled(texts: set[str]) -> list[str]:
    return sorted(texts, key=lambda text: digest([text]))


def _read(progress: Progress) -> Arrays:
    path = fetch(IMDB, progress)

    def parse() -> Arrays:
        files = {}
        for name, content in contents(path, IMDB):
            files[name] = content.decode(errors="replace")
            progress("Unpacking the IMDB reviews", len(files), IMDB.member_count)
        films = {side: files.pop(f"train/urls_{side}.txt").split() for side in ("neg", "pos")}

        def names(*folders: str) -> list[str]:
            return sorted(name for name in files if name.startswith(folders))

        def film_percentile(name: str) -> int:
            _, side, file = name.split("/")  # train/pos/ID_RATING.txt; line ID of the list is its film
            return int(digest([films[side][int(file.partition("_")[0])]]), 16) % 100

        train, test = names("train/neg", "train/pos"), names("test/neg", "test/pos")
        return {
            "train": pack([files[name] for name in train]),
            "test": pack([files[name] for name in test]),
            "unsup": pack([files[name] for name in names("train/unsup")]),
            "train_labels": np.array(["/pos/" in name for name in train], np.int32),
            "test_labels": np.array(["/pos/" in name for name in test], np.int32),
            "train_stars": np.array([int(name.removesuffix(".txt").rpartition("_")[2]) for name in train]),
            "film_percentiles": np.array([film_percentile(name) for name in train]),
        }

    return cached("reviews", [fingerprint(path)], parse)
