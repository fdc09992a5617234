"""Each text as a vector: an encoder's, which is kept with the work, or else one made of its n-grams."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from trainers.data.features.interface import Texts
from trainers.data.features.ngrams import build_table
from trainers.data.features.tokenizers import TOKENIZERS
from trainers.encoders.options import EncoderOptions
from trainers.encoders.store import Reference

READ_CHARACTERS = 1000  # of a text's opening
_SUBWORDS = 128
_FOLDED_WIDTH = 2048
_MOST_NGRAMS = 500_000


def as_texts(raw: Sequence[str]) -> Texts:
    return Texts([text[:READ_CHARACTERS] for text in raw], TOKENIZERS["words"], READ_CHARACTERS)


class EncoderReader:
    most_texts = 100_000

    def __init__(self, reference: Reference) -> None:
        self._features = EncoderOptions(encoder=reference, max_subwords=_SUBWORDS).features()
        self.width = self._features.size

    def read(self, raw: Sequence[str]) -> np.ndarray:
        return self._features.vectors(self._features.readings(as_texts(raw)))


class NgramReader:
    """TF-IDF, folded into a short vector by giving each n-gram a random place and sign."""

    most_texts = 10_000
    width = _FOLDED_WIDTH

    def __init__(self, sample: Sequence[str]) -> None:
        tokens = as_texts([*sample, "a"]).tokens  # the table needs one word at least
        self._table, _ = build_table(tokens, np.zeros(len(tokens), int), (2, 5), "tf-idf", 1, _MOST_NGRAMS)
        rng, size = np.random.default_rng(0), self._table.size
        entries = (
            rng.choice(np.array([-1, 1], np.float32), size),
            rng.integers(self.width, size=size),
            range(size + 1),
        )
        self._folding = csr_array(entries, shape=(size, self.width))

    def read(self, raw: Sequence[str]) -> np.ndarray:
        bags = self._table.encode(as_texts(raw))
        counts = csr_array((bags.weights, bags.ids, bags.offsets), shape=(len(bags), self._table.size))
        return (counts @ self._folding).toarray()


class TextVectors:
    """The vectors of the texts that have been read. With a `file`, no text is read twice, ever."""

    def __init__(self, reader: EncoderReader | NgramReader, file: Path | None = None) -> None:
        self.reader, self._file = reader, file
        self._records = np.zeros(0, [("key", "<i8"), ("vector", "<f2", reader.width)])
        if file and file.exists():
            self._records = np.fromfile(file, self._records.dtype)
            with file.open("r+b") as stored:  # a kill may have left half a record
                stored.truncate(self._records.nbytes)
        self._order = np.argsort(self._records["key"])

    @property
    def keys(self) -> np.ndarray:
        return self._records["key"][self._order]

    def has(self, keys: np.ndarray) -> np.ndarray:
        return np.isin(keys, self._records["key"])

    def of(self, keys: np.ndarray) -> np.ndarray:
        return self._records["vector"][self._order[np.searchsorted(self.keys, keys)]].astype(np.float32)

    def add(self, texts: dict[int, str]) -> None:
        new = np.zeros(len(texts), self._records.dtype)
        new["key"], new["vector"] = list(texts), self.reader.read(list(texts.values()))
        self._records = np.concatenate([self._records, new])
        self._order = np.argsort(self._records["key"])
        if self._file:
            try:
                with self._file.open("ab") as stored:
                    stored.write(new.tobytes())
            except OSError:  # the disk is full, and the labels need it more
                with suppress(OSError):
                    self._file.unlink()
                self._file = None
