"""Labelling in the page, in Chromium. There is no network, so the guesses come from n-grams."""

import csv
import json
import os
import re
import socket
import time

import pytest
from playwright.sync_api import expect

from demo.hosting.limits import PublicLimits
from demo.hosting.visitor_files import VisitorFiles
from demo.hosting.visitors import User
from tests.demo.driving import answer, choose, open_tab, outcome, predict, start_training, unfold
from tests.demo.raw_http import Caller
from tests.demo.steps import bring, go_on, go_to
from tests.labelling.making import work_of
from tests.made_up import topic_rows, write_table
from trainers.labelling.work import STORE, Work, list_works

MARKUP = "<img src=x onerror=alert(1)>"
ROWS = {f"{text} {MARKUP}" if topic == "tool" else text: topic for text, topic in topic_rows(150)}


def start_labelling(page, path):
    bring(tab := open_tab(page, "Your data"), path)
    expect(tab.locator("button.continue")).to_have_text("Start labelling →")
    go_on(tab)
    return tab


def view(tab, title):
    tab.locator(".desk nav").get_by_role("button", name=title).click()


def on_show(tab):
    expect(tab.locator("p.text")).to_be_visible()
    return tab.locator("p.text").inner_text()


def label_next(tab, name=None):
    """By its number key, or else by typing it. Returns the text."""
    text, keyboard = on_show(tab), tab.page.keyboard
    name, offered = name or ROWS[text], tab.locator(".sheet-of-text .bar span").all_inner_texts()
    if name in offered:
        keyboard.press(str(offered.index(name) + 1))
    else:
        keyboard.press("/")
        keyboard.insert_text(name)
        keyboard.press("Enter")
    return text


def expect_saved(tab, labels):
    expect(tab.locator(".tally")).to_contain_text(re.compile(f"^{labels} of"))
    expect(tab.locator(".saving")).to_have_text("Saved")


def downloaded(tab):
    with tab.page.expect_download() as started:
        tab.get_by_role("button", name="Download with labels").click()
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return {row["text"]: row["label"] for row in csv.DictReader(file) if row["label"]}


def unlabelled(folder):
    return write_table(folder / f"{folder.name}.csv", enumerate(ROWS), (folder.name[-20:] + " id", "text"))


def test_from_texts_alone_to_a_model_and_to_a_better_one_next_week(page, tmp_path):
    tab = start_labelling(page, unlabelled(tmp_path))
    given, groups = {}, tab.locator(".card.group")
    for group in (groups.nth(0), groups.nth(1)):
        text = group.locator(".first").inner_text()
        given[text] = ROWS[text]
        group.get_by_label("Its class").fill(ROWS[text])
        page.keyboard.press("Enter")
    groups.nth(2).get_by_role("button", name="Skip").click()
    expect(tab.locator(".desk aside")).to_contain_text("come from n-grams")

    view(tab, "One by one")
    slip = label_next(tab, "slip")
    page.keyboard.press("u")
    assert on_show(tab) == slip
    page.keyboard.press("s")
    while len(given) < 48:
        text = label_next(tab)
        assert text not in given and text != slip
        given[text] = ROWS[text]
    expect_saved(tab, 48)
    expect(tab.locator(".desk .score")).to_contain_text(re.compile(r"95% interval .* drawn at random"))
    assert downloaded(tab) == given

    view(tab, "Classes")
    tool = tab.locator(".card.class[aria-label=tool]")
    tool.get_by_text("Rename, merge or remove").click()
    tool.get_by_label("A new name").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(tab.locator(".card.class header b")).to_have_count(3)
    tab.get_by_role("button", name="Train a model").click()
    choose(tab, "architecture", "ngrams")
    start_training(tab)
    assert "test accuracy" in outcome(tab)

    go_to(tab, "Table")
    more = [(f"{text} next week", topic) for text, topic in topic_rows(90, seed=1)]
    wrong = ("apple pear plum mango", "weather")
    bring(tab, write_table(tmp_path / "more.csv", [*more, wrong]))
    expect(tab.locator("button.continue")).to_have_text("Continue to training →")
    choose(tab, "Add these rows to", tmp_path.name)
    go_on(tab)
    expect(tab.locator(".block.subject")).to_contain_text("139 different texts with labels, in 3 classes")
    start_training(tab)
    assert "test accuracy" in outcome(tab)
    tab.get_by_role("button", name="Check the model").click()
    expect(tab.locator(".block.old-and-new")).to_contain_text(
        re.compile(r"Before.*Now.*the same \d+ held-out rows")
    )
    unfold(tab, "Labels that are probably wrong")
    tab.get_by_role("button", name="Correct them").click()
    expect(tab.locator("p.text")).to_have_text(wrong[0])
    label_next(tab, "fruit")
    view(tab, "Search")
    tab.get_by_label("Search the texts").fill(wrong[0])
    expect(tab.locator(".found .chip")).to_have_text(["fruit"])
    go_to(tab, "Use")
    predict(tab, "my hammer")
    expect(answer(tab)).to_have_text(MARKUP)


def test_examples_with_no_file_give_guesses_on_a_phone(visit, app):
    page = visit(app, viewport={"width": 375, "height": 700}, has_touch=True, color_scheme="dark")
    tab = open_tab(page, "Your data")
    tab.get_by_role("button", name="No file").tap()
    tab.get_by_label("Class names").fill("wet, dry")
    tab.get_by_role("button", name="Add classes").tap()
    for name, text in [("wet", "rain falls"), ("dry", "sun shines")]:
        tab.locator(f".card.class[aria-label={name}]").get_by_label("Type an example").fill(text)
        page.keyboard.press("Enter")
    tab.get_by_label("Try a text").fill("the sun")
    expect(tab.locator(".tried .bar span").first).to_have_text("dry")
    assert tab.evaluate("tab => tab.getBoundingClientRect().left + tab.scrollWidth <= innerWidth")
    go_to(tab, "Table")
    entry = tab.locator(".earlier li", has_text="Typed examples")
    entry.get_by_text("Delete", exact=True).tap()
    entry.get_by_role("button", name="for good").tap()
    expect(entry).to_have_count(0)
    page.goto(f"{app.url}?tab=own-data#text=hello")  # a link leads to the box, whatever the step was
    expect(tab.locator(".predict textarea")).to_be_visible()


def test_several_text_columns_and_several_labels_a_row(page, tmp_path):
    rows = [
        (f"Head{n}", text, json.dumps([topic, "long"]) if n % 2 else topic)
        for n, (text, topic) in enumerate(topic_rows(30))
    ]
    bring(
        tab := open_tab(page, "Your data"), write_table(tmp_path / "t.csv", rows, ("aside", "text", "label"))
    )
    overview = tab.locator(".block.overview")
    expect(overview.get_by_role("row", name="long 15")).to_be_visible()
    expect(overview).not_to_contain_text("Head0")
    choose(tab, "Text columns", "aside")
    page.keyboard.press("Escape")
    expect(overview).to_contain_text("Head0")
    go_to(tab, "Label")
    tab.locator(".found button", has_text="long").first.click()
    expect(tab.locator("p.text")).to_contain_text("Head")
    expect(tab.locator(".bar[aria-pressed=true]")).to_have_count(2)


@pytest.fixture(scope="module")
def public(launch):
    """Its flags, to start it again with, and the app."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        flags = "--public", "--port", str(probe.getsockname()[1]), "--limit", "visitor_mb=2"
    apps = [launch(*flags)]
    yield flags, apps
    apps[-1].process.kill()


def test_two_tabs_share_a_table_and_a_kill_loses_no_label(public, launch, visit, tmp_path):
    flags, apps = public
    page, path, given = visit(apps[0]), unlabelled(tmp_path), {}
    first = start_labelling(page, path)
    (other := page.context.new_page()).goto(apps[0].url)
    second = start_labelling(other, path)
    for tab in (first, second):
        view(tab, "One by one")
    for tab in [first, second] * 4:
        text = label_next(tab)
        assert text not in given
        given[text] = ROWS[text]
    for tab in (first, second):
        expect_saved(tab, 8)
    other.close()
    first.get_by_label("Several classes").check()
    both = label_next(first, "one")
    label_next(first, "two")
    page.keyboard.press("Enter")
    first.get_by_label("Several classes").uncheck()
    given[both] = '["one", "two"]'
    expect_saved(first, 9)

    apps[0].process.kill()
    apps[0].process.wait()
    (stored,) = apps[0].home.glob(f"visitors/*/*/{STORE}")
    assert len(Work(stored.parent).ledger.labels) == 9
    for _ in range(3):  # the next texts wait for no server
        text = label_next(first)
        given[text] = ROWS[text]
    expect(first.locator(".alarm")).to_contain_text("This browser keeps your last changes")
    page.goto("about:blank")
    apps.append(launch(*flags, TEXTLAB_HOME=str(apps[0].home)))
    page.goto(f"{apps[0].url}?tab=own-data")
    expect_saved(first, 12)
    assert downloaded(first) == given


def test_a_visitors_labels_are_theirs_alone_and_count_against_their_room(public):
    app, home = public[1][-1], public[1][0].home
    known = set(home.glob(f"visitors/*/*/{STORE}"))
    mine, stranger = Caller(app), Caller(app)
    mine.call("begin_empty")
    (work,) = (path.parent.name for path in set(home.glob(f"visitors/*/*/{STORE}")) - known)

    def ask(caller, **request):
        return caller.call("labelling", json.dumps({"work": work, **request}))

    def examples(count, length):
        texts = [f"secret {number} " + "x" * length for number in range(count)]
        return [{"id": text[:60], "do": "example", "text": text, "classes": ["a"]} for text in texts]

    ask(mine, acts=examples(1, 1))
    assert "secret" in ask(mine, search=["secret", "all"])
    for request in ({"search": ["secret", "all"]}, {"download": 0}, {"acts": examples(2, 2)}):
        assert '{"gone": true}' in ask(stranger, **request)
    assert work in mine.call("list_works", "table") and work not in stranger.call("list_works", "table")
    assert "your 2 MB of disk" in ask(mine, acts=examples(30, 90_000))
    assert "makes no sense" in ask(mine, acts=[{"id": "1", "do": "label", "key": -1}])


def test_a_visitors_labels_go_when_their_runs_would_and_the_owners_stay(home):
    files = VisitorFiles(PublicLimits(), has_visitors=True)
    files.cache = home / "cache"
    files.cache.mkdir(parents=True)
    users = {User(is_owner=True): 1000, User(name="late"): 49, User(name="recent"): 47}
    for user, hours in users.items():
        files.works(user).mkdir(parents=True)
        work = work_of(files.works(user), list(ROWS))
        os.utime(work.folder / STORE, (time.time() - 3600 * hours,) * 2)
    files.sweep()
    assert [len(list_works(files.works(user))) for user in users] == [1, 0, 1]
