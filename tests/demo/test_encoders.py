"""Encoders on a public page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.demo.driving import answer, choose, open_tab, outcome, predict, start_training, unfold
from tests.demo.steps import bring, go_on, go_to
from tests.encoders.test_recipes import keyword_rows
from tests.made_up import train_here, write_table
from tests.tiny_encoder import write_encoder

ROWS = keyword_rows(60)


@pytest.fixture(scope="module")
def rows_file(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "topics.csv", ROWS)


def name_encoder(tab, name):
    tab.get_by_label("encoder", exact=True).fill(name)
    tab.get_by_label("encoder", exact=True).press("Enter")


def test_the_size_of_the_download_stands_by_the_button(page):
    tab = open_tab(page, "Your data")
    expect(tab.get_by_text("Labelling here first downloads")).to_contain_text("(91 MB)")
    go_to(tab, "Train")
    expect(tab.get_by_text("134 MB")).to_be_visible()
    name_encoder(tab, "none")
    expect(tab.get_by_text("134 MB")).to_have_count(0)


def test_a_visitor_uses_an_allowed_encoder_and_sees_only_their_own_rows(launch, visit, rows_file, tmp_path):
    for seed, name in enumerate(["allowed", "other"]):
        write_encoder(tmp_path / name, seed=seed, size=64)
    owners = train_here(tmp_path / "run", "own-data", data_file=rows_file, architecture="ngrams")
    featured = shutil.copytree(owners.folder, tmp_path / "owners")
    app = launch("--public", "--encoders", "allowed", "--feature", str(featured), TEXTLAB_DATA=str(tmp_path))
    page = visit(app)
    tab = open_tab(page, "Your data")
    choose(tab, "Model", "Featured")
    predict(tab, ROWS[0][0])
    unfold(tab, "Nearest training rows")
    expect(tab.locator(".block.nearest")).to_contain_text("Only the person who trained")

    go_to(tab, "Table")
    bring(tab, rows_file)
    expect(tab.locator(".block.overview")).to_contain_text("No row was dropped")
    go_on(tab)
    name_encoder(tab, "other")
    start_training(tab)
    expect(page.get_by_text("has to be one of these here: auto, none, allowed")).to_be_visible()
    name_encoder(tab, "auto")
    choose(tab, "architecture", "encoder")
    start_training(tab)
    assert "Finished" in outcome(tab)
    go_to(tab, "Use")
    predict(tab, ROWS[1][0])
    expect(answer(tab)).to_have_text(ROWS[1][1])
    expect(tab.locator(".block.nearest tbody tr").first).to_contain_text(ROWS[1][0])
    app.process.kill()
