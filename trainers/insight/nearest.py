"""The training rows that are most like a text: by the encoder's vectors, or else by TF-IDF."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from trainers.data.features.batches import Bags
from trainers.data.features.interface import Texts
from trainers.data.features.ngrams import build_table
from trainers.data.table_dataset import read_for_scoring
from trainers.data.tables import LabelledRows
from trainers.encoders.centres import unit
from trainers.encoders.features import EncoderFeatures
from trainers.model.classifier import Classifier
from trainers.model.held_out import HeldOutAnswers, keys_of
from trainers.runs.run import Run

_MOST_NGRAMS = 1_000_000

Likeness = Callable[[Texts], np.ndarray]  # of one text to each row


@dataclass(frozen=True)
class Neighbour:
    line: int
    text: str
    label: str
    cosine: float


def nearest_rows(
    classifier: Classifier, folder: Path, table: Path, encoding: str, text: str, count: int = 5
) -> list[Neighbour]:
    rows, numbers, likeness = _index(classifier, folder, table, encoding)
    cosines = likeness(classifier.texts([text]))
    best = [place for place in np.argsort(-cosines, kind="stable")[:count] if cosines[place] > 0]
    return [
        Neighbour(int(rows.lines[row]), rows.texts[row], ", ".join(rows.names_of(row)), float(cosine))
        for row, cosine in zip(numbers[best], cosines[best], strict=True)
    ]


@lru_cache(maxsize=1)
def _index(
    classifier: Classifier, folder: Path, table: Path, encoding: str
) -> tuple[LabelledRows, np.ndarray, Likeness]:
    """The table's rows, the numbers of those that are searched, and how."""
    rows, task = read_for_scoring(table, ("", ""), classifier.card.columns, encoding), classifier.task()
    keys = keys_of(rows.texts)
    tested = HeldOutAnswers.load(folder, task).keys if task.scored_on == "test" else keys[:0]
    numbers = np.flatnonzero(~np.isin(keys, tested))
    for features in classifier.features.values():
        if isinstance(features, EncoderFeatures) and Run(folder).row_vectors.exists():
            stored = load_file(Run(folder).row_vectors)
            place_of = {key: place for place, key in enumerate(stored["keys"].tolist())}
            numbers = numbers[np.isin(keys[numbers], stored["keys"])]
            vectors = stored["vectors"][[place_of[key] for key in keys[numbers].tolist()]]
            return rows, numbers, _by_encoder(features, vectors.astype(np.float32))
    return rows, numbers, _by_ngrams(classifier.texts([rows.texts[row] for row in numbers]))


def _by_encoder(features: EncoderFeatures, vectors: np.ndarray) -> Likeness:
    centre = vectors.mean(0)
    rows, last = unit(vectors - centre), features.encoder.depth
    return lambda texts: rows @ unit(features.readings(texts)[0].pooled[last] - centre)


def _by_ngrams(texts: Texts) -> Likeness:
    table, bags = build_table(texts.tokens, np.zeros(len(texts), int), (2, 0), "tf-idf", 1, _MOST_NGRAMS)

    def matrix(bags: Bags) -> csr_array:
        return csr_array((bags.weights, bags.ids, bags.offsets), shape=(len(bags), table.size))

    rows = matrix(bags)
    return lambda texts: rows @ matrix(table.encode(texts)).toarray()[0]
