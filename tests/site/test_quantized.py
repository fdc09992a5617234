"""An encoder's weights in 8 bits, and what the report says of them."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import trainers
from tests.made_up import topic_rows, train_here, write_table
from tests.site.browsing import site_answers
from tests.tiny_encoder import write_encoder
from trainers.exporting.site import compact
from trainers.model.folder import read_card, write_card

ROWS = list(dict(topic_rows(330)).items())
TRAIN, TEST = ROWS[:60], ROWS[60:]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    files = {
        "data_file": write_table(folder / "train.csv", TRAIN),
        "test_file": write_table(folder / "test.csv", TEST),
        "encoder": str(write_encoder(folder / "tiny", size=64)),
    }
    return train_here(folder / "run", "own-data", architecture="encoder", tune_epochs=0, **files).folder


@pytest.fixture(autouse=True)
def small_matrices_too(monkeypatch):
    monkeypatch.setattr(compact, "_FEWEST_WEIGHTS", 1000)


def report(site):
    return (site / "index.html").read_text()


def test_it_keeps_its_labels_and_the_report_has_its_own_score(model, www, open_site):
    page = open_site(trainers.export(model, "site", www / "quantized"))
    texts, classifier = [text for text, _ in TEST], trainers.load(model)
    found = np.array([answer["probabilities"] for (answer,) in site_answers(page, texts)])
    full = classifier.answer(texts).probabilities
    assert 1e-4 < np.abs(found - full).max() < 0.05
    same = np.mean(found.argmax(1) == full.argmax(1))
    assert same >= 0.97  # a random encoder leaves near ties
    right = np.array(classifier.labels)[found.argmax(1)] == [label for _, label in TEST]
    page.get_by_text("Report", exact=True).click()
    expect(page.locator(".tile strong").first).to_have_text(f"{right.mean():.1%}")
    expect(page.locator(".report")).to_contain_text(f"{same:.1%} of its answers are the same")


def test_the_score_is_measured_on_the_file_that_leaves(model, tmp_path, monkeypatch):
    rounded = compact._rounded
    monkeypatch.setattr(compact, "_rounded", lambda name, values, axis: rounded(name, 0 * values, axis))
    shown = re.search(r"<strong>([\d.]+)%", report(trainers.export(model, "site", tmp_path / "site")))[1]
    assert float(shown) < 50 < 100 * read_card(model).tasks[0].scores.accuracy


def test_without_its_rows_the_report_says_whose_figures_they_are(model, tmp_path):
    shutil.copytree(model, tmp_path / "alone", ignore=shutil.ignore_patterns("run.json"))
    said = report(trainers.export(tmp_path / "alone", "site", tmp_path / "site"))
    assert "not at hand" in said and "those of the model before rounding" in said
    table = write_table(tmp_path / "new.csv", TEST[:25])
    said = report(trainers.export(tmp_path / "alone", "site", tmp_path / "scored", data=table))
    assert "its own, on 25 rows of a table given at export" in said


def test_rows_that_it_trained_on_give_no_score(model, tmp_path):
    shutil.copytree(model, run := tmp_path / "run")
    card = read_card(run)
    write_card(run, card.but(tasks=[card.tasks[0].but(scored_on="cross-validation")]))
    said = report(trainers.export(run, "site", tmp_path / "site"))
    assert "none is left to score it again" in said and "are its own" not in said
    with pytest.raises(trainers.UserError, match="has trained on every text"):
        trainers.export(run, "site", tmp_path / "scored", data=write_table(tmp_path / "seen.csv", TRAIN))
