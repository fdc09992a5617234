import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize

from tests import made_up
from tests.made_up import as_texts
from trainers.data.features.counted_weights import naive_bayes_weights
from trainers.data.features.ngrams import NgramTable, build_table
from trainers.data.features.tokenizers import TOKENIZERS

tokenize = TOKENIZERS["words"].tokenize
TEXTS = ["red apple", "red red saw", "a plum", "saw it", "apple", "it saw a saw"]
LABELS = np.array([0, 1, 0, 1, 0, 1])


def similarities(encoded):
    """Between every two texts. Columns are hashed, so this is what can be compared."""
    matrix = csr_array((encoded.weights, encoded.ids, encoded.offsets))
    return (matrix @ matrix.T).toarray()


def grams(symbols, order):
    return [
        tuple(symbols[start : start + n])
        for n in range(1, order + 1)
        for start in range(len(symbols) - n + 1)
    ]


def word_grams(text):
    return grams(["<edge>", *text.split(), "<edge>"], 2)


def letter_grams(text):
    return [gram for word in text.split() for gram in grams(f" {word} ", 3) if len(gram) > 1]


def test_tf_idf_equals_scikit_learns():
    _, encoded = build_table(tokenize(TEXTS), LABELS, (2, 3), "tf-idf", 1, 10_000)
    expected = 0
    for analyzer in (word_grams, letter_grams):
        matrix = TfidfVectorizer(analyzer=analyzer, sublinear_tf=True).fit_transform(TEXTS)
        expected += (matrix @ matrix.T).toarray()
    np.testing.assert_allclose(similarities(encoded), expected, atol=2e-3)


def test_naive_bayes_weights_are_log_count_ratios():
    _, encoded = build_table(tokenize(TEXTS), LABELS, (2, 0), "naive-bayes", 1, 10_000)
    present = CountVectorizer(analyzer=word_grams, binary=True).fit_transform(TEXTS).toarray()
    p, q = (1 + present[label == LABELS].sum(0) for label in (1, 0))
    expected = normalize(present * np.log(p / p.sum() / (q / q.sum())))
    np.testing.assert_allclose(similarities(encoded), expected @ expected.T, atol=2e-3)


@pytest.mark.parametrize("labels", [LABELS, np.arange(6) % 3])
def test_naive_bayes_equals_scikit_learns(labels):
    table, bags = build_table(tokenize(TEXTS), labels, (2, 3), "tf-idf", 1, 10_000)
    matrix = csr_array((bags.weights, bags.ids, bags.offsets)).toarray()
    logits = matrix @ naive_bayes_weights(bags, labels, table.size, labels.max() + 1)
    logits = np.hstack([0 * logits, logits]) if logits.shape[1] == 1 else logits
    expected = MultinomialNB(alpha=0.3, fit_prior=False).fit(matrix, labels).predict_proba(matrix)
    np.testing.assert_allclose(softmax(logits, 1), expected, atol=1e-4)


def test_a_stored_table_encodes_each_text_as_training_did():
    texts = [text for text, _ in made_up.topic_rows(12_000)]  # enough for several pieces
    table, encoded = build_table(tokenize(texts), np.arange(12_000) % 3, (2, 4), "tf-idf", 2, 500)
    assert table.size == 501
    restored = NgramTable.from_arrays(table.words, table.arrays())
    for row in (0, 9_999, 11_999):
        for alone, among in zip(
            restored.encode(as_texts([texts[row]])).padded(np.array([0])),
            encoded.padded(np.array([row])),
            strict=True,
        ):
            np.testing.assert_allclose(alone, among, rtol=1e-6)


@pytest.mark.parametrize(("characters", "known"), [(5, True), (0, False)])
def test_a_misspelled_word_is_known_by_its_characters(characters, known):
    table, _ = build_table(tokenize(TEXTS), LABELS, (2, characters), "tf-idf", 1, 10_000)
    assert (table.knows("apple"), table.knows("applle"), table.knows("qzxv")) == (True, known, False)
