"""Strangers on one page, in two browsers and over raw HTTP."""

import http.server
import io
import re
import threading
from pathlib import Path

import pytest
import requests
import xlsxwriter
from playwright.sync_api import expect

from tests.demo.driving import answer, open_tab, outcome, predict, start_training, unfold
from tests.demo.raw_http import Caller, file_input
from tests.waiting import until

TABLE = b"text,label\n" + b"i love you,good\ni hate you,bad\n" * 5


@pytest.fixture(scope="module")
def public(launch):
    app = launch(
        "--public", "--limit", "upload_mb=1", "rows=2000", "visitor_mb=3", "queue=2", "file_seconds=2"
    )
    yield app
    app.process.kill()


def train_toy(page, **settings):
    tab = open_tab(page, "TextCNN")
    unfold(tab, "Train")
    start_training(tab, **settings)
    return tab


def test_runs_are_private_and_take_turns(public, visit):
    first, second, third = visit(public), visit(public), visit(public)
    forever = {"epochs": 10_000, "stop_loss": 0}
    first_tab = train_toy(first, **forever)
    expect(first_tab.locator(".block.status")).to_contain_text("Training")
    second_tab = train_toy(second, epochs=5)
    expect(second_tab.locator(".block.status")).to_contain_text("Waiting for 1 other run")
    second_tab.get_by_role("button", name="Start training").click()
    expect(second.locator(".toast-body")).to_contain_text("You have a run in training already")
    train_toy(third)
    expect(third.locator(".toast-body")).to_contain_text("All 2 places in the queue are taken")
    assert len(public.trainers()) == 1

    folder = min(public.home.glob("visitors/*/*/run.json"), key=lambda path: path.stat().st_mtime).parent
    until((folder / "model.json").exists)
    stranger = Caller(public)
    assert "No runs yet" in stranger.runs()
    for name in (folder.name, f"../{folder.parent.name}/{folder.name}", str(folder)):
        for handler, *data in [
            ("_stop", name),
            ("_resume", name),
            ("ask", name),
            ("delete", name),
            ("rename", name, "mine"),
            ("open_form", name),
            ("start_again", name),
            ("export", name, "zip", "", "", ""),
            ("show_verdicts", "i", [name]),
        ]:
            assert re.search("not in the list of choices|not here any more", stranger.call(handler, *data)), (
                handler
            )
    owner = {cookie["name"]: cookie["value"] for cookie in first.context.cookies()}
    assert "textcnn-toy" in Caller(public, owner).runs()
    assert "No runs yet" in Caller(public, owner).runs(headers={"Sec-Fetch-Site": "cross-site"})

    first.reload()
    first_tab = first.get_by_role("tabpanel").filter(visible=True)
    first_tab.get_by_role("button", name="Stop").click()
    expect(first_tab.locator(".block.status")).to_contain_text("Stopped")
    assert "Finished" in outcome(second_tab)
    for page in (first, second):
        expect(open_tab(page, "Runs").locator(".block.runs tbody tr")).to_have_count(1)

    # A model leaves one visitor as a zip, which only they can fetch, and reaches another by import.
    unfold(second_tab := open_tab(second, "TextCNN"), "Take it with you")
    second_tab.get_by_role("radio", name="TextLab zip").check()
    second_tab.get_by_role("button", name="Export the chosen model").click()
    with second.expect_download() as download:
        (link := second_tab.locator("a[download$='.zip']")).click()
    assert stranger.http.get(link.get_attribute("href")).status_code == 403
    unfold(runs := open_tab(third, "Runs"), "Import a model")
    runs.locator("input[type=file]").set_input_files(
        {"name": "gift.zip", "mimeType": "application/zip", "buffer": download.value.path().read_bytes()}
    )
    expect(runs.locator(".block.runs")).to_contain_text("gift (imported)")


def test_an_upload_and_a_session_are_their_owners_alone(public):
    owner, stranger = Caller(public), Caller(public)
    (path,) = owner.upload("mine.csv", TABLE).json()
    (twin,) = stranger.upload("mine.csv", TABLE).json()
    assert owner.get(f"file={path}").content == TABLE and "'label'" in owner.call(
        "guess_columns", file_input(path), "sentiment", ""
    )
    (gradios_copy,) = Path(path).parents[3].glob("*/mine.csv")
    climbing = Path(twin).parents[1] / ".." / Path(*Path(path).parts[-3:])
    for place in (path, gradios_copy, climbing, public.log):
        assert Path(place).is_file()
        assert stranger.get("file=" + requests.utils.quote(str(place), safe="")).status_code == 403
        for given in (file_input(place), {"path": str(place)}, [file_input(place)]):
            assert stranger.join("guess_columns", given, "sentiment", "").status_code == 403
    assert requests.get(f"{owner.api}file={path}").status_code == 403
    assert requests.post(f"{owner.api}upload", files={"files": ("a.csv", TABLE)}).status_code == 403

    stranger.session = owner.session
    assert stranger.join("list_runs").status_code == 403
    assert stranger.get("queue/data", params={"session_hash": owner.session}).status_code == 403
    assert stranger.get(f"heartbeat/{owner.session}").status_code == 403


def test_the_server_fetches_no_address(public):
    asked = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Listener) as own:
        threading.Thread(target=own.serve_forever, daemon=True).start()
        address, caller = f"http://127.0.0.1:{own.server_port}/table.csv", Caller(public)
        refusals = [
            caller.get(f"file={address}"),
            caller.join("guess_columns", file_input(address), "sentiment", ""),
            caller.http.post(f"{caller.api}call/sentiment", json={"data": [file_input(address)]}),
        ]
        assert all("Only files that you uploaded" in refusal.text for refusal in refusals)
        for route in (f"proxy={address}", "deep_link?session_hash=a", "vibe-code", "runs"):
            assert caller.get(route).status_code == 404
        own.shutdown()
    assert not asked


def test_limits_on_uploads_requests_and_files(public):
    caller = Caller(public)

    def read(name, content):
        return caller.call(
            "guess_columns", file_input(caller.upload(name, content).json()[0]), "sentiment", ""
        )

    assert "the limit is 1.0 MB" in caller.upload("big.csv", bytes(1_010_000)).text
    assert caller.http.post(caller.api + "upload", data=iter([b"a"])).status_code == 411
    assert caller.join("sentiment", "a" * 8_100_000).status_code == 413
    assert "the limit is 100,000" in caller.call("sentiment", "a" * 100_001)
    assert "1,000 texts" in caller.call("batch", ["a"] * 1001, "sentiment")
    assert "more than 2,000 rows" in read("long.csv", TABLE + b"i love you,good\n" * 2000)
    with xlsxwriter.Workbook(stray := io.BytesIO()) as book:
        (sheet := book.add_worksheet()).write_column(0, 0, ["text", "i love you"])
        sheet.write(900, 900, "stray")
    assert "spans too many cells" in read("stray.xlsx", stray.getvalue())
    (slow,) = caller.upload("slow.csv", b"text\n" + (b"a good film " * 10 + b"\n") * 1900).json()
    assert "more than 2 s" in caller.call("label", file_input(slow), None, True, 0, "sentiment", "")
    statuses = [caller.upload("filler.csv", bytes([n]) * 900_000) for n in range(4)]
    assert statuses[1].ok and "your 3 MB of disk" in statuses[3].text
    assert Caller(public).upload("mine.csv", TABLE).ok


def test_the_page_states_its_limits_and_needs_no_other_host(public, visit):
    page, hosts = visit(public), set()
    page.on("request", lambda request: hosts.update(re.findall("^https?://([^/]+)", request.url)))
    page.reload()
    page.get_by_text("This page is public").click()
    for stated in ("1 MB and 2,000 rows", "15 min a run", "deleted 48 hours after they end"):
        expect(page.locator(".limits")).to_contain_text(stated)
    predict(tab := open_tab(page, "Surname"), "Nakamura")
    expect(answer(tab)).to_have_text("Japanese")
    (tab := open_tab(page, "Your data")).get_by_role("button", name="Try a sample table").click()
    expect(tab.locator(".block.overview")).to_contain_text("First rows")
    assert hosts == {public.url.split("/")[2]}
    assert requests.get(f"{public.url}config").json()["analytics_enabled"] is False
    assert requests.get(f"{public.url}monitoring/summary").status_code == 403
    broken = Caller(public).call("show_comparison", 5)
    assert "error" in broken and not re.search(r"Traceback|\.py|/\w+/", broken)
