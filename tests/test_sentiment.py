import random
import re
from functools import partial

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, expit, softmax

import trainers
from tests import made_up
from tests.negation import WORDS
from trainers import sentiment
from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.progress import silent
from trainers.data.public.composed import HELD_OUT, composed
from trainers.data.public.imdb import POLARITY, verdict_sentences
from trainers.data.public.sources import TEACHER, TEACHER_WORDS
from trainers.nets.options import DistilBERTOptions
from trainers.plans import teacher

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "fine", "film", "##s", "."]


def published_weights(rng, size=8):
    shapes = {
        "embeddings.word_embeddings": (len(PIECES), size),
        "embeddings.position_embeddings": (512, size),
    }
    shapes["embeddings.LayerNorm"] = (size,)
    for block in ("transformer.layer.0", "transformer.layer.1"):
        shapes |= {f"{block}.attention.{part}_lin": (size, size) for part in ("q", "k", "v", "out")}
        shapes |= {f"{block}.ffn.lin1": (4 * size, size), f"{block}.ffn.lin2": (size, 4 * size)}
        shapes |= {f"{block}.{part}_layer_norm": (size,) for part in ("sa", "output")}
    shapes = {f"distilbert.{name}": shape for name, shape in shapes.items()}
    shapes |= {"pre_classifier": (size, size), "classifier": (2, size)}
    weights = {f"{name}.weight": rng.normal(len(shape) == 1, 0.6, shape) for name, shape in shapes.items()}
    return weights | {
        f"{name}.bias": rng.normal(0, 0.1, shape[0])
        for name, shape in shapes.items()
        if "_embeddings" not in name
    }


def reference_odds(weights, ids):
    """One text, straight from the equations."""

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) * weights[f"{name}.weight"] + weights[
            f"{name}.bias"
        ]

    words, places = (
        weights[f"distilbert.embeddings.{kind}_embeddings.weight"] for kind in ("word", "position")
    )
    x = norm("distilbert.embeddings.LayerNorm", words[ids] + places[: len(ids)])
    for block in (f"distilbert.transformer.layer.{depth}" for depth in range(2)):
        heads = zip(
            *(np.split(linear(f"{block}.attention.{part}_lin", x), 2, 1) for part in "qkv"), strict=True
        )
        heard = np.hstack([softmax(q @ k.T / 2, 1) @ v for q, k, v in heads])
        x = norm(f"{block}.sa_layer_norm", x + linear(f"{block}.attention.out_lin", heard))
        wide = linear(f"{block}.ffn.lin1", x)
        x = norm(
            f"{block}.output_layer_norm", x + linear(f"{block}.ffn.lin2", wide * (1 + erf(wide / 2**0.5)) / 2)
        )
    return np.diff(linear("classifier", np.maximum(linear("pre_classifier", x[0]), 0)))[0]


def test_the_teacher_computes_distilbert(home, monkeypatch):
    weights = published_weights(np.random.default_rng(0))
    (folder := home / "downloads").mkdir(parents=True)
    save_file(
        {name: values.astype(np.float32) for name, values in weights.items()}, folder / TEACHER.filename
    )
    (folder / TEACHER_WORDS.filename).write_text("\n".join(PIECES))
    monkeypatch.setattr(teacher, "DistilBERTOptions", partial(DistilBERTOptions, size=8, heads=2, layers=2))
    sentences = {"A fine film.": [2, 4, 5, 6, 8, 3], "Films": [2, 6, 7, 3], "zzz": [2, 1, 3]}
    taught = teacher.taught(list(sentences), silent)
    expected = expit(np.array([reference_odds(weights, ids) for ids in sentences.values()]) / 2)
    assert np.ptp(expected) > 0.02 and np.abs(taught.labels - taught.doubts) == pytest.approx(
        expected, abs=1e-3
    )


def test_composed_phrases_follow_the_rules_and_leave_the_tested_words_alone():
    phrases = Examples.of(
        [("Lame", 0), ("neat", 1), ("good", 1), ("gem", 1), ("a lame old plot", 0), ("a neat new plot", 1)]
    )
    made = composed(phrases, ["It is very lame, quite neat. So very good!"] * 2, 400)
    for text, label in zip(made.texts, made.labels, strict=True):
        last = re.split(r"(?<!anything) but | yet |,|\band\b", text.lower())[-1]
        assert ("neat" in last) ^ bool(
            re.search("not|n't|never|hardly|far from|anything but", last)
        ) == label, text
    assert not re.search("good|gem", " ".join(made.texts)) and {*WORDS[0], *WORDS[1]} <= HELD_OUT


def test_verdicts_are_the_short_first_and_last_sentences():
    reviews = [
        "I loved it! The plot goes on. Go and see it.",
        "Bad.<br /><br />" + "word " * 30,
        "I loved it! ",
        "",
    ]
    assert sorted(verdict_sentences(reviews)) == ["Go and see it.", "I loved it!"]


def test_a_student_learns_words_that_only_the_teacher_or_unlabelled_reviews_show(tmp_path, monkeypatch):
    rng = random.Random(0)

    def reviews(count, *word_pairs):
        return Examples.of(
            (made_up.sentence(rng, " ".join(pair[n % 2] for pair in word_pairs)), n % 2) for n in range(count)
        )

    task = Task("IMDB", POLARITY, *(reviews(count, ("bad", "good")) for count in (200, 40, 40)))
    unlabelled = reviews(200, ("bad", "good"), ("dire", "ace")).texts
    dataset = Dataset([task], "made up", corpus=lambda: unlabelled, public=False)
    monkeypatch.setattr(sentiment.ReviewRecipe, "load_own", lambda *_: dataset)
    monkeypatch.setattr("trainers.plans.reviews.load_corpus", lambda _: [*unlabelled, *task.validation.texts])
    asked = []
    monkeypatch.setattr(
        teacher, "taught", lambda texts, _: asked.extend(texts) or reviews(100, ("grim", "fab"))
    )
    small = {
        "hidden_size": 8,
        "embedding_size": 8,
        "batch_size": 16,
        "learning_rate": 0.03,
        "word_dropout": 0.2,
        "keep": "last",
    }
    run = made_up.train_here(
        tmp_path / "run", "sentiment-best", epochs=4, self_training=4, composed_phrases=0, **small
    )
    model = trainers.load(run.folder)
    assert set(asked) == set(unlabelled) and list(model.networks) == ["ngrams", "self-trained bilstm"]
    texts = [f"it was so {word} today for my" for word in ("grim", "fab", "dire", "ace")]
    assert [prediction.label for prediction in model.predict(texts)] == POLARITY * 2
