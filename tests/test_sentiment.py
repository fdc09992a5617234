import random
import re

import trainers
from tests import made_up
from tests.negation import WORDS
from trainers import sentiment
from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.public.composed import HELD_OUT, composed
from trainers.data.public.imdb import POLARITY, short_sentences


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


def test_the_teacher_gets_each_reviews_short_first_third_and_last_sentences():
    reviews = [
        "I loved it! It is long. The plot goes on. It goes on more. Go and see it.",
        "Bad.<br /><br />" + "word " * 30,
        "I loved it! ",
        "",
    ]
    assert sorted(short_sentences(reviews)) == ["Go and see it.", "I loved it!", "The plot goes on."]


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
    monkeypatch.setattr("trainers.plans.reviews.unlabelled_reviews", lambda _: unlabelled)
    monkeypatch.setattr(
        "trainers.plans.reviews.taught_opinions",
        lambda texts, _: asked.extend(texts) or reviews(100, ("grim", "fab")),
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
        tmp_path / "run",
        "sentiment-best",
        epochs=4,
        self_training=4,
        composed_phrases=0,
        everyday_text=False,
        **small,
    )
    model = trainers.load(run.folder)
    assert set(asked) == set(unlabelled) and list(model.networks) == ["ngrams", "self-trained bilstm"]
    texts = [f"it was so {word} today for my" for word in ("grim", "fab", "dire", "ace")]
    assert [prediction.label for prediction in model.predict(texts)] == POLARITY * 2
