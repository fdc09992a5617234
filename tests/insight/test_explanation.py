import random

import numpy as np
import pytest

import trainers
from tests.made_up import FILLER, train_here
from trainers.insight.explanation import CONTEXT, CORE, in_short, read_along
from trainers.insight.textcnn_steps import exciting_phrases


@pytest.fixture(scope="module")
def sentiment():
    return trainers.load("sentiment")


def log_odds(classifier, text, label):
    share = classifier.predict(text)[0].probabilities[label]
    return np.log(share / (1 - share))


def test_a_weight_is_what_leaving_the_word_out_costs(sentiment):
    words = ["Dull", "plot", "but", "WONDERFUL", "qzxv", "acting"]
    text = "  ".join(words)
    label, influences = sentiment.predict(text)[0].label, trainers.explain(sentiment, text)
    assert [text[i.start : i.end] for i in influences] == [i.text for i in influences] == words
    assert [i.text for i in influences if not i.known] == ["qzxv"]
    for place, influence in enumerate(influences):
        without = " ".join(words[:place] + words[place + 1 :])
        expected = log_odds(sentiment, text, label) - log_odds(sentiment, without, label)
        assert influence.weight == pytest.approx(expected, abs=1e-3)
    strongest = max(influences, key=lambda influence: influence.weight).text
    assert in_short(influences).startswith(f"for: {strongest} (+")


def test_no_label_no_explanation(sentiment):
    assert trainers.explain(sentiment, "qzxv") == [] and read_along(sentiment, "") is None


def test_a_letter_read_as_two_is_explained_once():
    assert [i.text for i in trainers.explain(trainers.load("surname"), " Weiß")] == list("Weiß")


def test_the_work_grows_in_proportion_to_length(sentiment, monkeypatch):
    read, original = [], sentiment.logits
    monkeypatch.setattr(
        sentiment,
        "logits",
        lambda texts, *rest: read.append(len(texts.tokens.tokens)) or original(texts, *rest),
    )
    for length in (100, 400):
        read.clear()
        assert (
            len(trainers.explain(sentiment, " ".join(random.Random(0).choices(FILLER, k=length)))) == length
        )
        assert sum(read) < length * (CORE + 2 * CONTEXT + 4)


def test_reading_along_gives_the_answer_to_each_beginning(sentiment):
    words = ["Great", "cast", ",", "awful", "film"]
    reading = read_along(sentiment, " ".join(words))
    assert reading.last_tokens == words
    expected = sentiment.answer([" ".join(words[:count]) for count in range(1, 6)]).probabilities
    np.testing.assert_allclose(reading.probabilities, expected, atol=1e-5)


def test_each_filters_best_phrase_is_the_window_that_scores_highest(tmp_path):
    classifier = trainers.load(train_here(tmp_path / "run", "textcnn-toy", epochs=1).folder)
    texts = ["i love you", "he loves me", "this is awful", "sorry for that baseball"]
    weights, ids = classifier.networks["textcnn"].weights(), classifier.features["textcnn"].ids
    pairs = [text.split()[start : start + 2] for text in texts for start in range(len(text.split()) - 1)]
    windows = np.array([weights["embedding.table"][[ids[word] for word in pair]].ravel() for pair in pairs])
    scores = np.hstack(
        [
            windows @ weights[f"convolutions.{n}.weight"].T + weights[f"convolutions.{n}.bias"]
            for n in range(3)
        ]
    )
    expected = [[" ".join(pairs[column.argmax()])] if column.max() > 0 else [] for column in scores.T]
    assert [phrases for _, phrases in exciting_phrases(classifier, "textcnn", texts, most=1)] == expected
