"""The owner, accounts and visitors: straight, through a proxy, and in a Space's frame."""

import re
import shutil
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
import requests
from gradio_client import Client
from playwright.sync_api import expect

from demo.hosting.owner import OwnerAccess
from tests.demo.driving import answer, open_tab, outcome, predict, start_training, unfold
from tests.demo.loopback import hub_around, proxy_to
from tests.demo.raw_http import Caller, file_input
from tests.test_format_1 import STORED
from trainers.errors import UserError
from trainers.runs.run import Run

TABLE = b"text,label\n" + b"i love you,good\ni hate you,bad\n" * 5
ADA, BOB = ("ada", "sesame"), ("<b>bob</b>", "barley")
LOGINS = "ada:sesame <b>bob</b>:barley"
TOKEN = "a-secret-of-the-owners-choosing"


def give_the_owner_a_run(app):
    run = Run(shutil.copytree(STORED / "stopped-run", app.home / "runs" / "private"))
    run.write_spec(run.spec().model_copy(update={"title": "Private work"}))


def sees_the_owners_run(caller):
    runs = caller.runs()
    assert ("Private work" in runs) != ("No runs yet" in runs), runs
    return "Private work" in runs


def log_in(page, name, password):
    page.get_by_label("username").fill(name)
    page.get_by_label("password").fill(password)
    page.get_by_role("button", name="Login").click()
    expect(page.locator(".masthead .account")).to_contain_text(f"Signed in as {name}")


def train_toy(page):
    unfold(tab := open_tab(page, "TextCNN"), "Train")
    start_training(tab, epochs=5)
    assert "Finished" in outcome(tab)
    return tab


@pytest.fixture(scope="module")
def local(launch):
    give_the_owner_a_run(app := launch("--limit", "upload_mb=1", "rows=5"))
    yield app
    app.process.kill()


def test_whoever_opens_the_printed_address_is_the_owner(local, visit):
    for url in (local.url, local.url.replace("127.0.0.1", "localhost")):
        page = visit(replace(local, url=url))
        expect(open_tab(page, "Runs").locator(".block.runs")).to_contain_text("Private work")
        expect(page.locator(".limits, .account")).to_have_count(0)


@pytest.mark.parametrize(
    "trace",
    [
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "http"},
        {"Forwarded": "for=192.0.2.1"},
        {"X-Real-IP": "192.0.2.1"},
        {"Via": "1.1 proxy"},
        {"Host": "textlab.example"},
        {"Host": "localhost"},  # a stranger's own words, through a proxy that passes the name on
        {"Connection": "close"},
        {"Connection": None},  # nginx over HTTP/1.1
        {"Connection": "upgrade"},
        {"Origin": "http://textlab.example"},
        {"Referer": "http://textlab.example/"},
    ],
    ids=str,
)
def test_any_trace_of_a_proxy_makes_a_visitor(local, trace):
    owner, stranger = Caller(local), Caller(local, {"textlab_visitor": "a" * 43}, trace)
    assert sees_the_owners_run(owner) and not sees_the_owners_run(stranger)
    (path,) = owner.upload("mine.csv", TABLE).json()
    assert owner.get(f"file={path}").content == TABLE and stranger.get(f"file={path}").status_code == 403
    assert "'label'" in owner.call("guess_columns", file_input(path), "sentiment", "")
    (path,) = stranger.upload("theirs.csv", TABLE).json()
    assert "more than 5 rows" in stranger.call("guess_columns", file_input(path), "sentiment", "")
    stranger.session = owner.session
    assert stranger.join("list_runs").status_code == 403


def test_behind_a_proxy_the_page_and_the_api_work_for_a_visitor(local, visit):
    with proxy_to(local.url) as port:
        proxied = replace(local, url=f"http://127.0.0.1:{port}/")
        assert not sees_the_owners_run(Caller(proxied))
        client = Client(proxied.url, verbose=False, analytics_enabled=False)
        assert client.predict("Nakamura", api_name="/surname")["label"] == "Japanese"
    with proxy_to(local.url, host="textlab.test") as port:
        page = visit(proxied := replace(local, url=f"http://textlab.test:{port}/"))
        expect(page.get_by_text("This page is public")).to_be_visible()
        expect(open_tab(page, "Runs").locator(".block.runs")).to_contain_text("No runs yet")
        train_toy(page)
        assert len(list(local.home.glob("visitors/*/*/run.json"))) == 1
        unfold(runs := open_tab(page, "Runs"), "Import a model")
        large = {"name": "large.zip", "mimeType": "application/zip", "buffer": bytes(1_100_000)}
        runs.locator("input[type=file]").set_input_files(large)
        expect(page.get_by_text("the limit is 1.0 MB").first).to_be_visible()
        page.goto(local.owners_link.replace(local.url, proxied.url))
        expect(open_tab(page, "Runs").locator(".block.runs")).to_contain_text("Private work")


def test_the_owners_link_lifts_the_limits_and_outlasts_a_restart(launch, visit):
    flags = (
        "--public",
        "--limit",
        "training_minutes=0.001",
        "memory_mb=1",
        "upload_mb=0.01",
        "visitor_mb=0.01",
    )
    give_the_owner_a_run(app := launch(*flags))
    assert not sees_the_owners_run(Caller(app))
    assert requests.get(app.owners_link[:-1]).status_code == 403
    assert not sees_the_owners_run(Caller(app, {"textlab_owner": "a" * 43}))

    page = visit(replace(app, url=(link := app.owners_link)))
    expect(page.locator(".account")).to_contain_text("Signed in as the owner")
    expect(page.locator(".limits")).to_have_count(0)
    (tab := train_toy(page)).get_by_role("button", name="Copy link").click()
    expect(field := tab.locator(".link input, .link textarea")).to_have_value(re.compile("tab=textcnn"))
    assert link.partition("=")[2] not in page.url + field.input_value() + page.content()
    assert len(list(app.home.glob("runs/*/run.json"))) == 2 and not list(app.home.glob("visitors/*/*"))
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    assert Caller(app, cookies).upload("large.csv", TABLE * 1000).ok
    assert sees_the_owners_run(
        Caller(app, cookies, {"X-Forwarded-Host": "a.test", "Origin": "http://a.test"})
    )
    for other_site in (
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-Host": "a.test", "Origin": "http://b.a.test"},
    ):
        assert not sees_the_owners_run(Caller(app, cookies, other_site))
        assert "set-cookie" not in requests.get(app.url, headers=other_site).headers

    app.process.kill()
    again = launch(*flags, home=app.home)
    assert requests.get(link.replace(app.url, again.url)).status_code == 403
    page.goto(again.url)
    expect(open_tab(page, "Runs").locator(".block.runs")).to_contain_text("Private work")
    page.get_by_role("link", name="Sign out").click()
    expect(page.get_by_text("This page is public")).to_be_visible()
    assert not sees_the_owners_run(Caller(again, cookies))
    again.process.kill()


def test_a_spaces_log_holds_no_token(home, monkeypatch):
    monkeypatch.setenv("SPACE_ID", "someone/textlab")
    assert "?owner=" not in OwnerAccess().directions("/") and OwnerAccess().admit("") is None
    monkeypatch.setenv("TEXTLAB_OWNER_TOKEN", TOKEN)
    assert TOKEN not in (owner := OwnerAccess()).directions("/") and owner.knows(owner.admit(TOKEN))
    monkeypatch.setenv("TEXTLAB_OWNER_TOKEN", "short")
    with pytest.raises(UserError, match="at least 20 characters"):
        OwnerAccess()


def test_runs_files_and_sessions_follow_the_account(launch, visit):
    app = launch("--public", TEXTLAB_LOGIN=LOGINS)
    log_in(page := visit(app), *ADA)
    train_toy(page)
    browser = {"textlab_visitor": "a" * 43}
    ada, elsewhere, bob = (
        Caller(app, browser, login=ADA),
        Caller(app, login=ADA),
        Caller(app, browser, login=BOB),
    )
    assert "textcnn-toy" in elsewhere.runs()
    (path,) = ada.upload("mine.csv", TABLE).json()
    assert elsewhere.get(f"file={path}").content == TABLE and bob.get(f"file={path}").status_code == 403
    bob.session = elsewhere.session
    assert bob.join("list_runs").status_code == 403

    page.get_by_role("link", name="Sign out").click()
    log_in(page, *BOB)
    expect(open_tab(page, "Runs").locator(".block.runs")).to_contain_text("No runs yet")
    assert "textcnn-toy" in ada.runs()  # her other browsers stay signed in
    app.process.kill()


def test_in_a_spaces_frame_the_login_holds_and_a_link_finds_its_run(launch, browser):
    app = launch(SYSTEM="spaces", SPACE_ID="someone/textlab", TEXTLAB_LOGIN=LOGINS)
    assert "?owner=" not in app.log.read_text()
    context = browser.new_context()
    # On a Space, Gradio's script asks the Hub for a header. Nothing may leave this machine.
    context.route(lambda url: urlsplit(url).hostname not in ("localhost", "127.0.0.1"), lambda r: r.abort())

    def framed(url):
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.goto(url)
        return page.frame_locator("iframe")

    with hub_around(app.url) as port, context:
        hub = f"http://localhost:{port}/"  # another site than 127.0.0.1
        log_in(frame := framed(hub), *ADA)
        assert {cookie["name"][:12] for cookie in context.cookies() if cookie.get("partitionKey")} == {
            "textlab_visi",
            "access-token",
        }
        predict(tab := train_toy(frame), "i love you")
        expect(model := tab.get_by_label("Model", exact=True)).not_to_have_value("Shipped model")
        tab.get_by_role("button", name="Copy link").click()
        space = "https://huggingface.co/spaces/someone/textlab"
        expect(field := tab.locator(".link input, .link textarea")).to_have_value(re.compile(rf"^{space}\?"))

        opened = framed(field.input_value().replace(space, hub))
        tab = opened.get_by_role("tabpanel").filter(visible=True)
        expect(tab.locator(".predict textarea").first).to_have_value("i love you")
        expect(tab.get_by_label("Model", exact=True)).to_have_value(model.input_value())
        expect(answer(tab)).to_be_visible()
        opened.get_by_role("link", name="Sign out").click()
        log_in(opened, *BOB)
    app.process.kill()
