"""What people type, given to the shipped models."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pandas
import pytest

import trainers
from tests.made_up import train_here
from trainers.catalog import SHIPPED, encoders_of

model = cache(trainers.load)
LONG_REVIEW = "The story drags on and nobody in the cast seems to care . " * 25


def ask(name, text):
    return model(name).predict([text])[0]


@pytest.mark.parametrize(
    ("name", "text", "label"),
    [
        ("sentiment", "This film is terrible", "Negative"),
        ("sentiment", "This film is great", "Positive"),
        ("sentiment", "Superb!", "Positive"),
        ("textcnn", "sorry hate you", "bad"),
        ("surname", "Иванов", "Russian"),
        ("surname", "Παπαδόπουλος", "Greek"),
    ],
)
def test_answers(name, text, label):
    assert ask(name, text).label == label


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        *[(name, text, "Type") for name in SHIPPED if not encoders_of(name) for text in ("", "  \n ", "?!")],
        *[
            (name, text, "knows none of these words")
            for name in ("sentiment", "textcnn", "multitask")
            for text in ("qzxv wprt.", "送货很快,好评")
        ],
        *[("surname", text, "name in Latin letters") for text in ("佐藤", "12345")],
        *[
            ("sentiment", text, "knows too few of these words")
            for text in ("这部电影太烂了，10分钟就睡着了", "Этот фильм ужасен, Batman", "qzxv 10")
        ],
    ],
)
def test_nothing_to_judge(name, text, reason):
    prediction = ask(name, text)
    assert (prediction.label, prediction.probabilities) == (None, {})
    assert reason in prediction.note


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("sentiment", ["Superb!", "SUPERB !"]),
        ("sentiment", ["I didn’t like it", "I didn't like it"]),
        ("sentiment", ["Great film.<br />Loved it", "great film. loved it"]),
        ("surname", ["MÜLLER", "müller", " Müller ", "Mu\u0308ller"]),
        ("surname", ["Łukasiewicz", "Lukasiewicz"]),
        ("surname", ["Weiß", "Weiss"]),
        ("surname", ["O’Neill", "O'Neill"]),
    ],
)
def test_spellings_of_one_text_get_one_answer(name, texts):
    first, *others = (ask(name, text).probabilities for text in texts)
    assert first and all(other == first for other in others)


def test_an_emoji_that_the_model_has_never_seen_is_named():
    notes = [prediction.note for prediction in model("textcnn").predict(["i love you 😡😡", "i love you"])]
    assert notes == ["The model has never seen 😡.", None]


def test_a_missing_value_gets_no_label_and_what_is_no_text_is_refused():
    column = pandas.Series(["Superb!", None, float("nan"), pandas.NA, 10], dtype=object)
    for texts in (column, list(column), column.to_numpy(), column.to_frame("text")):
        labelled = [prediction.label is not None for prediction in model("sentiment").predict(texts)]
        assert labelled == [True, False, False, False, True]
    for wrong in ({"text": ["Superb!"]}, [["Superb!"]], b"Superb!", None):
        with pytest.raises(trainers.UserError, match="predict takes"):
            model("sentiment").predict(wrong)


def test_a_romanized_name_shows_its_spelling():
    assert [ask("surname", name).note for name in ("Иванов", "Müller")] == ["Read as “Ivanov”.", None]


def test_a_text_alone_and_beside_a_long_one():
    beside = model("sentiment").predict(["Lovely film", LONG_REVIEW])[0]
    assert beside.probabilities == pytest.approx(ask("sentiment", "Lovely film").probabilities, abs=1e-5)


def test_a_review_longer_than_the_model_reads_says_what_was_left_out():
    read = "dull " * model("sentiment").card.max_tokens
    prediction = ask("sentiment", read + "but what an ending")
    assert "left out the last 4, from “but what an ending" in prediction.note
    assert prediction.probabilities == ask("sentiment", read).probabilities


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(trainers.UserError, match="limit is 100,000"):
        ask("sentiment", "a" * 100_001)


def test_a_word_shorter_than_every_filter_twice_straight_after_training(tmp_path):
    settings = {
        "sentences": "bad: dull|good: a fine film indeed",
        "widths": "3,4,5",
        "dropout": 0.5,
        "epochs": 3,
    }
    classifier = trainers.load(train_here(tmp_path / "run", "textcnn-toy", **settings).folder)
    first, second = (classifier.predict("Dull")[0].probabilities for _ in range(2))
    assert first == second
    assert sum(first.values()) == pytest.approx(1) and min(first.values()) > 0


def test_many_threads_get_the_answers_that_one_gets():
    texts = [LONG_REVIEW[: 9 * length] for length in range(1, 49)]
    expected = [ask("sentiment", text) for text in texts]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda text: ask("sentiment", text), texts)) == expected
