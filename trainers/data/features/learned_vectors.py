"""Word vectors from a corpus: a factorized table of which words occur near which.

Skip-gram factorizes the same table implicitly (Levy and Goldberg 2014). Doing it outright takes
seconds, and gives the same vectors on every run.
"""

import numpy as np
from scipy.sparse import csr_array

from trainers.data.cache import Arrays, cached, code_in, pack, unpack
from trainers.data.features.ragged import pieces
from trainers.data.features.tokenizers import TokenizedTexts
from trainers.data.features.vocabulary import FIRST_WORD, Vocabulary
from trainers.data.progress import Progress
from trainers.processes import release_memory

MAX_WORDS = 40_000
WINDOW = 5
SUBSAMPLING = 1e-4  # words commoner than this share are thinned out, as in word2vec
CONTEXT_SMOOTHING = 0.75
POWER_ITERATIONS = 3
SPREAD = 0.3  # root mean square of a vector's entries


def learn_vectors(
    corpus: TokenizedTexts, size: int, progress: Progress, public: bool = False
) -> tuple[list[str], np.ndarray]:
    """The corpus's common words and their vectors [words, size]. Those of a `public` one are cached."""

    def learn() -> Arrays:
        release_memory()  # this is the peak of a run's memory
        words, vectors = _factorize(corpus, size, progress)
        return {"words": pack(words), "vectors": vectors}

    made_from = [code_in(__file__), size, corpus.tokens, corpus.offsets, *corpus.words]
    stored = cached("learned", made_from, learn) if public else learn()
    return unpack(stored["words"]), stored["vectors"]


def _factorize(corpus: TokenizedTexts, size: int, progress: Progress) -> tuple[list[str], np.ndarray]:
    rng = np.random.default_rng(0)
    stages = iter(range(WINDOW + POWER_ITERATIONS + 2))

    def advance() -> None:
        progress("Learning word vectors", next(stages), WINDOW + POWER_ITERATIONS + 2)

    vocabulary = Vocabulary.count([corpus], MAX_WORDS, min_count=2)
    words = len(vocabulary.words)
    if words < 2:
        return [], np.zeros((0, size), np.float32)
    ids, text_of = _thin_out(corpus, vocabulary, rng)
    near = csr_array((words, words), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        advance()
        same_text = text_of[distance:] == text_of[:-distance]
        left, right = ids[:-distance][same_text], ids[distance:][same_text]
        closeness = np.full(len(left), (WINDOW + 1 - distance) / WINDOW, np.float32)
        near += csr_array((closeness, (left, right)), shape=near.shape)
    advance()
    association = _positive_mutual_information((near + near.T).tocsr())

    # Randomized singular value decomposition (Halko et al. 2011).
    basis = association @ rng.standard_normal((words, min(size + 12, words)), np.float32)
    for _ in range(POWER_ITERATIONS):
        advance()
        basis = association @ (association.T @ np.linalg.qr(basis)[0])
    advance()
    basis = np.linalg.qr(basis)[0]
    rotation, strengths, _ = np.linalg.svd((association.T @ basis).T, full_matrices=False)
    vectors = np.zeros((words, size), np.float32)
    vectors[:, : len(strengths)] = (basis @ rotation * np.sqrt(strengths))[:, :size]
    vectors -= vectors.mean(0)
    vectors *= SPREAD * size**0.5 / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return vocabulary.words, vectors


def _thin_out(
    corpus: TokenizedTexts, vocabulary: Vocabulary, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The corpus without rare words and most uses of very common ones: word numbers, and text numbers."""
    number = np.array([vocabulary.ids.get(word, 0) - FIRST_WORD for word in corpus.words], np.int32)
    # A small corpus has no words to spare, so at least a few hundred uses of each are kept.
    plenty = max(SUBSAMPLING * len(corpus.tokens), 300)
    chance = np.sqrt(plenty / np.maximum(corpus.word_counts(), 1)) * (number >= 0)
    lengths = corpus.lengths
    ids, text_of = [], []
    for rows in pieces(corpus.offsets, 1 << 20):
        tokens = corpus.tokens[corpus.offsets[rows.start] : corpus.offsets[rows.stop]]
        keep = rng.random(len(tokens)) < chance[tokens]
        ids.append(number[tokens[keep]])
        text_of.append(np.repeat(np.arange(rows.start, rows.stop, dtype=np.int32), lengths[rows])[keep])
    return np.concatenate(ids), np.concatenate(text_of)


def _positive_mutual_information(counts: csr_array) -> csr_array:
    totals = counts.sum(axis=1).astype(np.float32)
    context_share = totals**CONTEXT_SMOOTHING / max((totals**CONTEXT_SMOOTHING).sum(), 1e-9)
    counts.data /= np.repeat(totals, np.diff(counts.indptr))
    counts.data /= context_share[counts.indices]
    np.maximum(np.log(counts.data, out=counts.data), 0, out=counts.data)
    counts.eliminate_zeros()
    return counts
