"""Promising a precision, and telling a text that is unlike the training rows."""

import csv
import json
import random

import numpy as np
import pytest
from scipy.stats import binomtest

import trainers
from tests.made_up import FILLER, TOPICS, sentence, topic_rows, train_here, write_table
from tests.tiny_encoder import write_encoder
from trainers.cli.arguments import main
from trainers.encoders.centres import centres_of, unit
from trainers.model.abstaining import fit_familiarity, precision_curve, promises, rows_needed
from trainers.model.classifier import UNFAMILIAR
from trainers.model.folder import read_card


def calibrated(rng, rows):
    confidence = rng.beta(6, 0.8, rows)
    return confidence, rng.random(rows) < confidence


def test_a_promise_is_the_exact_lower_bound_of_the_rows_that_reach_it():
    confidence, right = calibrated(np.random.default_rng(0), 700)
    confidence = confidence.round(2)  # with ties
    for cut in promises(confidence, right):
        answered = right[confidence >= cut.confidence]
        bound = binomtest(answered.sum(), len(answered), alternative="greater").proportion_ci(0.99).low
        assert (cut.precision, cut.share) == pytest.approx((bound, len(answered) / 700))
    for cut in precision_curve(confidence, right):
        assert cut.precision == pytest.approx(right[confidence >= cut.confidence].mean())


def test_a_promise_holds_on_new_rows():
    rng = np.random.default_rng(0)
    new, held = calibrated(rng, 200_000)[0], []
    for _ in range(200):
        cut = next(cut for cut in promises(*calibrated(rng, 1500)) if cut.precision >= 0.9)
        held.append(new[new >= cut.confidence].mean() >= 0.9)
    assert np.mean(held) >= 0.97


def test_just_enough_right_rows_promise_a_precision():
    best = [promises(np.ones(rows), np.ones(rows, bool))[-1].precision for rows in (89, 90)]
    assert rows_needed(0.95) == 90 and best[0] < 0.95 < best[1]


def test_the_floor_marks_the_stated_share_of_like_texts_and_needs_enough_rows():
    rng = np.random.default_rng(0)

    def values(rows):
        return {"words": rng.normal(5, 3, rows), "encoder": rng.normal(0.9, 0.01, rows)}

    marked = [fit_familiarity(values(199), 0.05).is_unfamiliar(values(500)).mean() for _ in range(200)]
    assert np.mean(marked) == pytest.approx(0.05, abs=0.005)
    assert fit_familiarity(values(18), 0.05) is None


def test_no_centre_is_a_row_by_itself():
    rng = np.random.default_rng(0)
    vectors = np.concatenate([rng.normal(3, 1, (200, 16)), rng.normal(0, 1, (8, 16))]).astype(np.float32)
    assert (unit(vectors) @ centres_of(vectors).T).max() < 0.999


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A fifth of its rows hold no keyword, and a random label."""
    folder, rng = tmp_path_factory.mktemp("abstaining"), random.Random(0)
    rows = topic_rows(480) + [(sentence(rng, "so"), rng.choice(list(TOPICS))) for _ in range(120)]
    table = write_table(folder / "rows.csv", rows)
    return train_here(folder / "run", "own-data", data_file=table, architecture="ngrams").folder


CLEAR, VAGUE, STRANGE = (
    "the hammer is so very today",
    "it was so very really for my",
    "hammer quux zebras frolicking wildly",
)


def test_with_a_precision_only_clear_and_familiar_texts_get_a_label(model):
    classifier = trainers.load(model)
    assert all(answer.label for answer in classifier.predict([CLEAR, VAGUE, STRANGE]))
    clear, vague, strange = classifier.predict([CLEAR, VAGUE, STRANGE], precision=0.97)
    assert (clear.label, clear.note) == ("tool", None)
    assert vague.label is None and "97% precision" in vague.note and len(vague.probabilities) == 3
    assert strange.label is None and UNFAMILIAR in strange.note


def test_an_unfamiliar_text_is_marked_however_sure_the_model_is(model):
    (strange,) = trainers.load(model).predict(STRANGE)
    assert strange.probabilities[strange.label] > 0.9 and strange.note == UNFAMILIAR
    notes = [answer.note for answer in trainers.load(model).predict([text for text, _ in topic_rows(300, 1)])]
    assert notes.count(UNFAMILIAR) < 30


def test_a_precision_that_the_rows_cannot_bear_out_says_so(model):
    (answer,) = trainers.load(model).predict(CLEAR, precision=0.999)
    assert answer.label is None and "too few held-out rows" in answer.note and "4,603" in answer.note
    for wrong in (0, 1, 95, float("nan")):
        with pytest.raises(trainers.UserError, match="between 0 and 1"):
            trainers.load(model).predict(CLEAR, precision=wrong)


def test_a_labelled_file_marks_the_rest_for_a_person(model, tmp_path, capsys):
    table = write_table(tmp_path / "new.csv", [(CLEAR, 1), (VAGUE, 2), ("", 3)], ("text", "id"))
    out = tmp_path / "out.csv"
    assert main(["predict", str(model), "--file", str(table), "--out", str(out), "--precision", "0.97"]) == 0
    clear, vague, empty = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert (clear["label"], clear["needs a person"], clear["runner-up"]) == ("tool", "", "")
    shares = trainers.load(model).predict(VAGUE)[0].probabilities
    assert [vague["best guess"], vague["runner-up"]] == sorted(shares, key=shares.get, reverse=True)[:2]
    assert (vague["label"], vague["needs a person"], empty["needs a person"]) == ("", "yes", "yes")
    assert "2 of 3 rows are marked" in capsys.readouterr().err
    main(["predict", str(model), VAGUE, "--json", "--precision", "0.97"])
    assert json.loads(capsys.readouterr().out).keys() == {"text", "label", "probabilities", "note"}


def test_a_test_table_has_no_say_in_the_promises(tmp_path, table):
    cards = []
    for name, shift in (("right", 0), ("wrong", 1)):
        rows = topic_rows(61, seed=5)
        test = write_table(tmp_path / f"{name}.csv", [(rows[n][0], rows[n + shift][1]) for n in range(60)])
        run = train_here(tmp_path / name, "own-data", data_file=table, test_file=test, architecture="ngrams")
        cards.append(read_card(run.folder).tasks[0])
    assert cards[0].scores.accuracy > 0.9 > 0.1 > cards[1].scores.accuracy
    assert cards[0].promises == cards[1].promises != []


def test_an_encoder_tells_unfamiliar_texts_too_and_its_export_keeps_that(tmp_path):
    encoder, rng = write_encoder(tmp_path / "tiny", size=64, layers=2), random.Random(0)
    rows = [
        (" ".join([*rng.choices(FILLER[:4], k=5), words[0]]), topic)
        for topic, words in [*TOPICS.items()] * 40
    ]
    settings = {"architecture": "encoder", "encoder": str(encoder), "tune_epochs": 0}
    run = train_here(
        tmp_path / "run", "own-data", data_file=write_table(tmp_path / "rows.csv", rows), **settings
    )
    (archive,) = trainers.export(run.folder, "zip", tmp_path / "zip").iterdir()
    for folder in (run.folder, trainers.import_model(archive)):
        usual, strange = trainers.load(folder).predict([rows[1][0], "snow, wrench; please? (really!) cherry"])
        assert (usual.note, strange.note) == (None, UNFAMILIAR)
