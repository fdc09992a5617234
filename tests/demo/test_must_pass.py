"""A user's list of texts that must pass: on disk, against the models, and in Chromium."""

import json
import os
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import trainers
from demo.hosting.limits import PublicLimits
from demo.hosting.visitor_files import VisitorFiles
from demo.hosting.visitors import User
from demo.panels.context import TabContext
from demo.panels.must_pass.lists import COLUMNS, Entry, MustPassList, entries_in
from demo.panels.must_pass.verdicts import sheets, verdicts_on
from demo.served_models import served_models
from demo.workspace import Workspace
from tests.demo.driving import choose, open_tab, unfold
from tests.made_up import train_here, write_table
from trainers.catalog import TRAINERS
from trainers.data import tables
from trainers.encoders.store import ENGLISH, KNOWN
from trainers.errors import UserError
from trainers.model.card import Card

OWNER, ADA, BOB = User(is_owner=True, name="owner"), User(name="a"), User(name="b")
TOY = [["bad", "good"]]
LOVE = Entry("i love you", "good")


@pytest.fixture
def files(home, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    files = VisitorFiles(PublicLimits(visitor_mb=0.01), has_visitors=True)
    files.cache.mkdir()
    return files


@pytest.fixture
def check(files):
    """With the models in this process."""
    host = SimpleNamespace(call=lambda function, *args, **kwargs: function(*args, **kwargs))
    workspace = Workspace(host, served_models([], None), files, True, [])

    def check(trainer, entries, every_model=False):
        tab = TabContext.of(workspace, TRAINERS[trainer], [])
        request = SimpleNamespace(state=SimpleNamespace(user=OWNER))
        return verdicts_on(entries, tab, request, every_model, lambda *progress: None)

    return check


def test_a_list_is_of_one_user_and_tab_and_goes_as_a_visitors_runs_do(files, home):
    for user in (ADA, OWNER):
        MustPassList(files, user, "textcnn").add([LOVE], TOY)
    files.sweep()
    assert MustPassList(files, ADA, "textcnn").entries() == [LOVE]
    assert (
        MustPassList(files, BOB, "textcnn").entries() == MustPassList(files, ADA, "surname").entries() == []
    )
    with pytest.raises(UserError, match="needs a cookie"):
        MustPassList(files, User(), "textcnn")
    for path in home.rglob("*"):
        os.utime(path, (0, 0))
    files.sweep()
    assert [MustPassList(files, user, "textcnn").entries() for user in (ADA, OWNER)] == [[], [LOVE]]


def test_a_list_past_a_limit_is_refused_and_stays_as_it_was(files, tmp_path):
    many = [Entry(f"{number} {'x' * 60}", "good") for number in range(200)]
    for user, refusal, new in (OWNER, "make 201 texts", many), (ADA, "0.01 MB of disk", many[1:]):
        (kept := MustPassList(files, user, "textcnn")).add([LOVE], TOY)
        with pytest.raises(UserError, match=refusal):
            kept.add(new, TOY)
        assert kept.entries() == [LOVE]
    with pytest.raises(UserError, match="more than 200 rows"):
        entries_in(write_table(tmp_path / "long.csv", many * 2))
    assert len(entries_in(write_table(tmp_path / "full.csv", many))[0]) == 200
    for text, label, refusal in [
        ("x" * 2001, "a", "2,001 characters"),
        (" ", "a", "Type"),
        ("a", [1], "Choose"),
    ]:
        with pytest.raises(UserError, match=refusal):
            Entry.checked(text, label)


def test_a_new_answer_replaces_only_one_of_the_same_head(files):
    kept, heads = (
        MustPassList(files, OWNER, "multitask"),
        [["Negative", "Positive"], ["Objective", "Subjective"]],
    )
    for label in ("negative", "Subjective", "Positive", "Positive"):
        kept.add([Entry("Fine", label)], heads)
    assert kept.entries() == [Entry("Fine", "Subjective"), Entry("Fine", "Positive")]


def test_a_downloaded_list_comes_back_as_it_was(tmp_path):
    texts = ["=1+1", "@a(b)", 'a "b",\nc; d', "'tis", "half \ud83d", "e\u0301\xa0😀 ", "12"]
    entries = [Entry.checked(text, label) for text, label in zip(texts, ["a#b", "a", "b"] * 3, strict=False)]
    tables.write_table(path := tmp_path / "list.csv", COLUMNS, entries)
    assert entries_in(path) == (entries, [])


def test_each_head_is_judged_on_its_own_labels_as_predict_answers(check):
    texts = [
        "A wonderful film.",
        "A wonderful film.",
        "He returns to his town.",
        "It is a film.",
        "ꙮꙮꙮ",
        "Hm.",
    ]
    labels = ["positive", "Negative", "Objective", "Neutral", "Positive", "Sarcastic"]
    entries = list(map(Entry, texts, labels))
    verdicts = [verdict for verdict in check("multitask", entries) if verdict.head]
    assert {verdict.head: verdict.judged for verdict in verdicts} == {
        "SST-1": {4},
        "SST-2": {1, 2, 5},
        "SUBJ": {3},
        "IMDB": {1, 2, 5},
    }
    model = trainers.load("multitask")
    for verdict in verdicts:
        got = {number: model.predict(texts[number - 1], verdict.head)[0].label for number in verdict.judged}
        assert verdict.failed == {n: label for n, label in got.items() if label != labels[n - 1].title()}
    rows = sheets(entries, verdicts).split("<tr>")
    assert "IMDB: no answer" in rows[-2] and "No such label" in rows[-1] and "✗" not in rows[-1]
    assert "No such label" not in "".join(rows[:-1])


def test_older_runs_wait_to_be_asked_and_a_damaged_one_hides_no_other(check, home):
    run = train_here(home / "runs" / "0", "textcnn-toy", epochs=1)
    for number in range(1, 6):
        shutil.copytree(run.folder, home / "runs" / str(number))
    next((home / "runs" / "5").glob("weights*")).write_bytes(b"")
    shipped, damaged, *newer, oldest = check("textcnn", [LOVE])
    assert "damaged" in damaged.unchecked and "older run" in oldest.unchecked
    assert [verdict.judged for verdict in (shipped, *newer)] == [{1}] * 5
    assert check("textcnn", [LOVE], every_model=True)[-1].judged == {1}


def test_no_encoder_is_fetched_unasked(check, monkeypatch):
    monkeypatch.setattr(Card, "encoders", {KNOWN[ENGLISH].reference})
    fetched = []
    monkeypatch.setattr("trainers.model.folder.locate", lambda encoder, _: fetched.append(encoder.name))
    (verdict,) = check("textcnn", [LOVE])
    assert f"would download {ENGLISH} (134 MB)" in verdict.unchecked and not fetched
    assert check("textcnn", [LOVE], every_model=True)[0].judged == {1} and ENGLISH in fetched


@pytest.fixture
def no_trace(app):
    """Other tests share the server."""
    yield
    shutil.rmtree(app.home / "runs" / "must-pass", ignore_errors=True)


def test_a_list_is_kept_checked_and_given_back(no_trace, page, app, tmp_path):
    tab = open_tab(page, "TextCNN")
    unfold(tab, "Texts that must pass")
    section, verdicts = tab.locator(".must-pass"), tab.locator(".block.verdicts")
    tab.locator(".predict textarea").fill("i hate <b>you</b>")
    expect(section.get_by_label("Text to add")).to_have_value("i hate <b>you</b>")
    expect(section).to_contain_text("It has 0 of")
    choose(section, "Its right answer", "good")
    section.get_by_role("button", name="Add to the list").dblclick()
    expect(verdicts.get_by_role("row", name="i hate <b>you</b>")).to_contain_text("Shipped model: bad")

    page.reload()
    expect(tab.locator(".typed")).to_have_text("i hate <b>you</b>")
    unfold(tab, "Texts that must pass")
    table = write_table(tmp_path / "more.csv", [LOVE, ("so so", "meh")])
    section.locator("input[type=file]").set_input_files(table)
    expect(verdicts).to_contain_text("1 of 2 It lacks the label of 1 more")
    with page.expect_download() as download:
        section.get_by_role("link", name="Download the list").click()
    download.value.save_as(saved := tmp_path / "saved.csv")
    (result,) = trainers.evaluate("textcnn", saved)
    assert (result.passed, result.unknown_labels, result.failures[0].text) == (1, 1, "i hate <b>you</b>")

    section.get_by_role("button", name="Remove text 1").dblclick()
    expect(verdicts).to_contain_text("✓ 1 of 1")
    assert json.loads((app.home / "runs/must-pass/textcnn.json").read_bytes()) == [[*LOVE], ["so so", "meh"]]
    section.get_by_text("Empty the list").click()
    section.get_by_role("button", name="Remove every text").click()
    expect(section).to_contain_text("It has 0 of")
