import random

import numpy as np
import pytest

from tests import made_up
from trainers.data.cache import cached
from trainers.data.features.learned_vectors import learn_vectors
from trainers.data.features.tokenizers import TOKENIZERS
from trainers.data.features.vector_files import read_glove, read_vectors
from trainers.data.progress import silent
from trainers.errors import UserError

LINES = "Film 9 9\nfilm 1 2\nother 0 0\nNew York 7 7\nParis 3 -4.5\n"


def as_dict(found, words):
    return {words[row]: vector.tolist() for row, vector in zip(found["rows"], found["vectors"], strict=True)}


@pytest.mark.parametrize("text", [LINES, "5 2\n" + LINES, "\ufeff" + LINES.replace("\n", " \r\n")])
def test_glove_and_word2vec_files_give_only_the_rows_needed(tmp_path, text):
    (path := tmp_path / "vectors.txt").write_bytes(text.encode())
    words = ["paris", "missing", "film", "new"]
    assert as_dict(read_vectors(path, words, silent), words) == {"film": [1, 2], "paris": [3, -4.5]}


def test_a_file_is_parsed_once_until_it_changes(tmp_path):
    (path := tmp_path / "vectors.txt").write_text(LINES)
    readings = []
    for _ in range(2):
        read_vectors(path, ["film"], lambda *report: readings.append(report))
    assert len(readings) == 1
    path.write_text("film 5 6\n")
    assert read_vectors(path, ["film"], silent)["vectors"].tolist() == [[5, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a 1 2\nfilm 1 x\n", "Line 2"), ("a 1 2\nfilm 1\n", "Line 2"), ("a 1 2\n", "none of")],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    (path := tmp_path / "vectors.txt").write_text(text)
    with pytest.raises(UserError, match=message):
        read_vectors(path, ["film"], silent)


def test_glove_is_read_from_its_zip(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTLAB_DATA", str(tmp_path))
    made_up.write_zip(
        tmp_path / "glove.6B.zip", {f"glove.6B.{size}d.txt": "film" + f" {size}" * size for size in (50, 100)}
    )
    assert read_glove(100, ["film"], silent)["vectors"].tolist() == [[100] * 100]
    with pytest.raises(UserError, match="50, 100, 200 or 300"):
        read_glove(64, ["film"], silent)


def test_words_that_keep_the_same_company_get_near_vectors():
    rng = random.Random(0)
    texts = [
        " ".join(rng.choices(words, k=5) + rng.choices(made_up.FILLER, k=3))
        for words in list(made_up.TOPICS.values()) * 200
    ]
    corpus = TOKENIZERS["words"].tokenize(texts)
    words, vectors = learn_vectors(corpus, 6, silent)
    np.testing.assert_array_equal(vectors, learn_vectors(corpus, 6, silent)[1])
    for topic in made_up.TOPICS.values():
        nearest = np.argsort(-vectors @ vectors[words.index(topic[0])])[: len(topic)]
        assert {words[row] for row in nearest} == set(topic)


def test_the_cache_goes_by_what_a_result_was_made_from_and_survives_damage(home):
    def get(made_from, value):
        return cached("test", made_from, lambda: {"value": np.array(value)})["value"]

    long = np.zeros(5000)
    assert [get([long], 1), get([long], 2), get([np.eye(1, 5000, 2500)], 3)] == [1, 1, 3]
    for path in (home / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:30])
    assert get([long], 4) == 4
