"""The data and batches that both sides of a comparison get."""

import numpy as np

from trainers.data.dataset import Examples
from trainers.data.features.batches import Encoded, length_buckets
from trainers.data.features.interface import Texts
from trainers.data.features.tokenizers import TOKENIZERS
from trainers.data.features.vocabulary import Vocabulary
from trainers.data.progress import silent
from trainers.data.public.imdb import load_imdb

WORDS = 30_000
BATCH, BATCH_TOKENS = 128, 8192
EPOCH_PARTS = 3
WARM_UP, STEPS = 20, 60  # for one step's time


def reviews() -> tuple[Examples, Examples]:
    """All 25,000 training reviews, and the test reviews."""
    task = load_imdb(10, silent)
    return task.train + task.validation, task.test


def encoded_reviews() -> tuple[Encoded, np.ndarray]:
    train = reviews()[0]
    texts = Texts(train.texts, TOKENIZERS["words"], 500)
    return Vocabulary.count([texts.tokens], WORDS - 2, 1).encode(texts), train.labels


def epoch(texts: Encoded) -> list[np.ndarray]:
    """A random part of an epoch's batches."""
    rng = np.random.default_rng(0)
    batches = length_buckets(texts.lengths, BATCH, BATCH_TOKENS, rng)
    return [batches[number] for number in rng.permutation(len(batches))[::EPOCH_PARTS]]


def even_reviews() -> tuple[Encoded, np.ndarray]:
    """Real words, cut into rows of 256 for batches of 32."""
    (texts, labels), rows = encoded_reviews(), 32 * (WARM_UP + STEPS)
    return Encoded(texts.ids[: 256 * rows], 256 * np.arange(rows + 1)), np.random.default_rng(0).permutation(
        labels
    )[:rows]


def mixed_texts(count: int) -> list[str]:
    """The openings of test reviews, from one word to a thousand, with short ones commonest."""
    rng = np.random.default_rng(0)
    lengths = np.exp(rng.uniform(0, np.log(1000), count)).astype(int)
    texts = reviews()[1].texts
    return [
        " ".join(texts[n].split()[:length])
        for n, length in zip(rng.permutation(len(texts)), lengths, strict=False)
    ]
