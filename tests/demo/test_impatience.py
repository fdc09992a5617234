"""The page in Chromium, for a user who types on, changes their mind and leaves it open."""

import re
import shutil
import socket

import pytest
from playwright.sync_api import expect

from tests.demo.driving import (
    answer,
    choose,
    nothing_under_way,
    open_tab,
    outcome,
    predict,
    start_training,
    unfold,
)
from tests.made_up import train_here
from tests.waiting import until
from trainers.runs.run import list_runs
from trainers.storage import write_atomically

LONG = "word " * 600


@pytest.fixture(scope="module")
def own_app(launch):
    return launch()


@pytest.fixture
def app(own_app):
    yield own_app
    shutil.rmtree(own_app.home / "runs", ignore_errors=True)


def add_run(app, title, **settings):
    run = train_here(app.home / "runs" / title, "textcnn-toy", epochs=2, **settings)
    run.write_spec(run.spec().model_copy(update={"title": title}))
    return run


class SlowNetwork:
    """Holds back the page's requests until they are released."""

    def __init__(self, page, route="queue/join"):
        self.page, self.held, self.holding = page, [], True
        page.route(
            f"**/{route}*", lambda route: self.held.append(route) if self.holding else route.fallback()
        )

    def wait_for(self, text=""):
        """The first request that is held, of those that carry this text."""

        def arrived():
            self.page.evaluate("0")  # Playwright hears of requests only during a call
            return next((route for route in self.held if text in (route.request.post_data or "")), None)

        return until(arrived)

    def take(self, text=""):
        """That request, for the test to answer. All others go through from now on."""
        self.held.remove(route := self.wait_for(text))
        self.release()
        return route

    def pass_on(self):
        held, self.held = self.held, []
        for route in held:
            route.fallback()

    def release(self):
        self.holding = False
        self.pass_on()


def copy_link_with_the_result_ahead_of_its_receipt(page, tab):
    """As happens under load. Gradio's client then opens a stream on which nothing is due."""
    tab.locator(".predict textarea").fill("sun shines")
    network = SlowNetwork(page)
    tab.get_by_role("button", name="Copy link").click()
    link = network.take("#text=sun")
    receipt = link.fetch()
    tab.get_by_role("button", name="Predict", exact=True).click()
    expect(tab.locator(".typed")).to_have_text("sun shines")
    page.wait_for_function("eventsUnderWay() === 1")
    link.fulfill(response=receipt)
    expect(tab.locator(".block.link")).to_be_visible()


def test_every_view_is_of_the_text_that_was_answered(page):
    tab = open_tab(page, "Surname")
    expect(tab.locator(".block.why")).to_contain_text("Why Polish")
    box, network = tab.locator(".predict").get_by_label("Surname", exact=True), SlowNetwork(page)
    box.fill("Rossi")
    box.press("Enter")
    network.wait_for("Rossi")
    expect(tab.locator(".answers .progress-text")).to_be_visible()
    box.press_sequentially("vich")
    network.release()
    expect(answer(tab)).to_have_text("Italian")
    expect(tab.locator(".typed")).to_have_text("Rossi")
    expect(tab.locator(".block.why")).to_contain_text("Why Italian")
    unfold(tab, "As it reads")
    expect(tab.locator(".reading polyline").first).to_have_attribute("points", re.compile(r"^(\S+ ){4}\S+$"))
    for view in (".answers", ".block.why", ".block.reading"):
        expect(tab.locator(view)).to_have_css("opacity", "0.35")

    box.press("Enter")
    expect(tab.locator(".typed")).to_have_text("Rossivich")
    expect(tab.locator(".answers")).to_have_css("opacity", "1")


def test_edited_settings_outlast_another_recipe_and_move_the_estimate(page, app):
    write_atomically(app.home / "runs" / "must-pass" / "textcnn.json", b'[["zebra", "wet"]]')
    tab = open_tab(page, "TextCNN")
    unfold(tab, "Texts that must pass")
    expect(tab.locator(".block.verdicts")).to_contain_text("It has none of these labels")
    unfold(tab, "Train")
    tab.get_by_role("textbox", name="sentences").fill("wet: rain\ndry: sun")
    unfold(tab, "Settings")
    tab.get_by_label("epochs", exact=True).fill("3")
    tab.get_by_role("radio", name="textcnn-mr").check()
    expect(tab.get_by_label("epochs", exact=True)).to_have_value("4")
    tab.get_by_role("radio", name="textcnn-toy").check()
    expect(tab.get_by_role("textbox", name="sentences")).to_have_value("wet: rain\ndry: sun")
    expect(tab.get_by_label("epochs", exact=True)).to_have_value("3")
    start_training(tab)
    assert "Finished" in outcome(tab)
    expect(tab.locator(".block.verdicts")).to_contain_text(re.compile("textcnn-toy.*: no answer"))
    ((_, spec),) = list_runs(app.home / "runs")
    assert (spec.settings["sentences"], spec.settings["epochs"]) == ("wet: rain\ndry: sun", 3)
    unfold(tab, "Take it with you")
    expect(tab.locator(".block.contents")).to_contain_text("This toy’s own sentences go with it")

    tab = open_tab(page, "Surname")
    unfold(tab, "Train")
    tab.get_by_role("radio", name="surname-tutorial").check()
    unfold(tab, "Settings")
    expect(tab.get_by_label("balanced_steps", exact=True)).not_to_have_value("0")
    tab.get_by_label("balanced_steps", exact=True).fill("1")
    expect(tab.locator(".block.outlook")).to_contain_text("About 1 s")


def test_a_live_run_changes_no_choice_and_delete_takes_the_run_that_it_names(page, app):
    first, second = add_run(app, "first"), add_run(app, "second")
    tab = open_tab(page, "TextCNN")
    unfold(tab, "Train")
    start_training(tab, epochs=10_000, stop_loss=0)
    expect(tab.get_by_role("button", name="Stop")).to_be_visible()
    choose(tab, "Model", "first")

    tab = open_tab(page, "Runs")
    unfold(tab, "Rename, repeat or delete")
    managed = tab.get_by_label("Run to change", exact=True)
    choose(tab, "Run to change", "first")
    tab.get_by_role("button", name="Delete", exact=True).click()
    expect(tab.locator(".confirmation")).to_contain_text("Delete “first”")
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.get_by_role("button", name="Delete it for good")).to_be_hidden()

    network = SlowNetwork(page)
    for _ in range(3):  # whatever the timers set going is under way while the choice is made
        network.pass_on()
        network.wait_for()
    choose(tab, "Run to change", "second")
    for _ in range(3):  # and is answered, as is whatever it sets going in turn
        network.pass_on()
        network.wait_for()
    network.release()
    with nothing_under_way(page):
        expect(managed).to_have_value("second")
    tab.get_by_role("button", name="Delete", exact=True).click()
    expect(tab.locator(".confirmation")).to_contain_text("Delete “second”")
    tab.get_by_role("button", name="Delete it for good").click()
    expect(tab.locator(".block.runs")).not_to_contain_text("second")
    assert first.exists and not second.exists

    tab = open_tab(page, "TextCNN")
    expect(tab.locator(".run")).to_contain_text("Sample guesses")
    tab.get_by_role("button", name="Stop").click()
    expect(tab.locator(".block.status")).to_contain_text("Stopped")
    tab.get_by_label("Model", exact=True).click()
    expect(tab.get_by_role("option", name="textcnn-toy")).to_be_visible()
    expect(tab.get_by_role("option", name="first")).to_have_attribute("aria-selected", "true")
    tab.get_by_role("option", name="textcnn-toy").click()
    unfold(tab, "Report")
    expect(tab.locator(".block.pickable")).to_contain_text("Let it finish for a score")
    tab = open_tab(page, "Runs")
    expect(tab.locator(".block.runs").get_by_role("row", name="stopped")).to_contain_text("not tested")


def test_a_long_label_is_short_everywhere_and_a_deleted_run_is_nowhere(page, app):
    add_run(app, "long", sentences=f"{LONG}one: rain falls\n{LONG}two: sun shines")
    tab = open_tab(page, "TextCNN")
    choose(tab, "Model", "long")
    predict(tab, "rain falls")
    for title in ("TextCNN, step by step", "Report", "Train"):
        unfold(tab, title)
    expect(tab.locator(".confidence-set")).to_have_count(2)
    for view in (".block.why", ".block.steps", ".block.pickable", ".run"):
        expect(tab.locator(view)).to_contain_text("word word")
    assert "word " * 12 not in tab.inner_text()
    expect(tab.locator(".block.status")).to_contain_text("in the Model list")

    tab = open_tab(page, "Runs")
    unfold(tab, "Rename, repeat or delete")
    expect(tab.get_by_label("Run to change", exact=True)).to_have_value("long")
    tab.get_by_role("button", name="Delete", exact=True).click()
    tab.get_by_role("button", name="Delete it for good").click()
    expect(tab).to_contain_text("No runs yet")
    tab = open_tab(page, "TextCNN")
    expect(tab.get_by_label("Model", exact=True)).to_have_value("Shipped model")
    expect(tab.locator(".block.status")).to_be_hidden()


def test_an_open_page_outlasts_a_restart(launch, visit):
    with socket.create_server(("127.0.0.1", 0)) as probe:  # other tests' servers take any free port from 7860
        port = str(probe.getsockname()[1])
    app = launch("--port", port)
    add_run(app, "mine", sentences="wet: rain falls\ndry: sun shines")
    page = visit(app)
    tab = open_tab(page, "TextCNN")
    choose(tab, "Model", "mine")
    for title in ("TextCNN, step by step", "Train", "Report"):
        unfold(tab, title)
    tab.get_by_role("textbox", name="sentences").fill("up: high\ndown: low")
    expect(tab.get_by_label("Examples", exact=True)).to_be_visible()
    copy_link_with_the_result_ahead_of_its_receipt(page, tab)
    with nothing_under_way(page):
        app.process.kill()
        app.process.wait()
        again = launch("--port", port, TEXTLAB_HOME=str(app.home))

    predict(tab, "rain falls")
    expect(tab.locator(".typed")).to_have_text("rain falls")
    expect(answer(tab)).to_have_text(re.compile("wet|dry"))
    expect(tab.locator(".step").first).to_contain_text("falls")
    choose(tab, "Examples", re.compile("wet"))
    expect(tab.locator(".block.examples")).to_contain_text("rain falls")
    start_training(tab)
    until(lambda: len(list_runs(app.home / "runs")) == 2)
    assert list_runs(app.home / "runs")[0][1].settings["sentences"] == "up: high\ndown: low"
    assert not page.get_by_test_id("toast-body").count()
    again.process.kill()


def test_a_text_sent_while_the_last_stream_closes_is_answered(page):
    tab = open_tab(page, "TextCNN")
    expect(tab.locator(".typed")).to_be_visible()
    page.wait_for_function("eventsUnderWay() === 0")
    streams = SlowNetwork(page, "queue/data")
    tab.get_by_role("button", name="Copy link").click()
    stream = streams.take()
    to_its_close = stream.fetch()
    with page.expect_response(lambda reply: "i hate you" in (reply.request.post_data or "")) as receipt:
        predict(tab, "i hate you")
    receipt.value.finished()
    stream.fulfill(response=to_its_close)
    expect(tab.locator(".typed")).to_have_text("i hate you")


def test_an_answer_lost_on_its_way_is_told_of_and_then_given(page):
    tab = open_tab(page, "TextCNN")
    expect(tab.locator(".typed")).to_be_visible()
    endings = {
        "i hate you": lambda stream: stream.abort(),
        "he loves me": lambda stream: stream.fulfill(body=""),  # as a proxy may, when its server has gone
    }
    for text, end in endings.items():
        page.wait_for_function("eventsUnderWay() === 0")
        streams, server_is_back = SlowNetwork(page, "queue/data"), SlowNetwork(page, "app_id")
        predict(tab, text)
        end(streams.take())
        expect(page.get_by_test_id("toast-body")).to_contain_text("Connection to the server was lost")
        server_is_back.release()
        expect(tab.locator(".typed")).to_have_text(text)
