"""What the owner of a page decides, and links to it."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import requests
from playwright.sync_api import expect

import trainers
from tests.demo.conftest import ROOT
from tests.demo.driving import answer, choose, open_tab, unfold
from tests.demo.raw_http import Caller, top_label
from tests.made_up import train_here, write_table
from tests.test_format_1 import STORED
from trainers.model.folder import read_card

TEXT = "Hail & rain? #1 <b>100%</b> “so” 雨\nagain"


@pytest.fixture(scope="module")
def featured(tmp_path_factory):
    return shutil.copytree(STORED / "bilstm", tmp_path_factory.mktemp("owner") / "topics")


def test_a_link_to_a_featured_model_outlasts_a_restart_behind_a_login(launch, visit, featured, app):
    of_training = {"_resume", "start", "start_again", "bring_in"}
    assert of_training <= {event["api_name"] for event in Caller(app).events}
    flags = "--public", "--no-training", "--feature", str(featured)
    app = launch(*flags)
    page = visit(app, permissions=["clipboard-read", "clipboard-write"])
    tab = open_tab(page, "Sentiment")
    expect(tab.get_by_label("Model", exact=True)).to_have_value("Featured: topics")
    expect(page.get_by_role("tab")).to_have_text(["Sentiment", "Surname", "TextCNN", "Multi-task"])
    expect(tab.get_by_role("button", name="Train")).to_have_count(0)
    caller = Caller(app)
    assert not of_training & {event["api_name"] for event in caller.events}
    assert top_label(caller.call("batch", ["a pear"], "topics")) == "fruit"

    def link_to(tab, text):
        tab.locator(".predict textarea").first.fill(text)
        tab.get_by_role("button", name="Copy link").click()
        expect(field := tab.locator(".link input, .link textarea")).to_be_visible()
        expect(field).to_have_value(page.evaluate("navigator.clipboard.readText()"))
        return field.input_value()

    links = [link_to(tab, TEXT)]
    choose(tab, "Model", "Shipped model")
    links += [link_to(tab, "Dreadful."), link_to(open_tab(page, "Surname"), "Kowalski")]
    app.process.kill()
    assert [path.name for path in app.home.rglob("*") if path.is_file()] == ["output.log"]

    again = launch(*flags, TEXTLAB_LOGIN="ada:open-sesame")
    assert requests.post(f"{again.url}gradio_api/call/sentiment", json={"data": ["a"]}).status_code == 401
    assert Caller(again).upload("a.csv", b"a").status_code == 401
    page = visit(again)
    page.get_by_label("username").fill("ada")
    page.get_by_label("password").fill("open-sesame")
    page.get_by_role("button", name="Login").click()
    expect(page.locator(".lead").first).to_be_visible()
    for link, text, label in zip(
        links, [TEXT, "Dreadful.", "Kowalski"], ["weather", "Negative", "Polish"], strict=True
    ):
        page.goto(link.replace(app.url, again.url))
        tab = page.get_by_role("tabpanel").filter(visible=True)
        expect(tab.locator(".predict textarea").first).to_have_value(text)
        expect(answer(tab)).to_have_text(label)
    page.goto(f"{again.url}?tab=surname&model=gone#text=Sato")
    expect(page.locator(".toast-body")).to_contain_text("private, or is gone")
    again.process.kill()


def readable_in(folder):
    """Its files' words in a row, without the quotes and commas that JSON puts between them."""
    return " ".join(re.findall(r"\w+", " ".join(path.read_text() for path in folder.glob("*.json"))))


def test_an_exported_space_serves_its_model_and_none_of_its_text(launch, visit, tmp_path):
    rows = [
        (f"{word} ticket number {n} wants help", label)
        for n in range(30)
        for word, label in [("refund", "money"), ("crash", "bug")]
    ]
    table = write_table(tmp_path / "tickets.csv", [*rows, ("refund ticket number 1 wants help", "bug")])
    run = train_here(tmp_path / "run", "own-data", data_file=table, architecture="ngrams")
    space = trainers.export(
        run.folder,
        "space",
        tmp_path / "space",
        title='Tickets: "<i>mine</i>"',
        examples=["<b>it crashes</b>"],
    )
    assert "wants help" in readable_in(run.folder) and "wants help" not in readable_in(space / "model")
    card = read_card(run.folder)
    checksums = (run.folder / card.tasks[0].answers_file).read_bytes()
    assert card.remarks and not read_card(space / "model").remarks  # they may quote rows
    assert all(path.read_bytes() != checksums for path in space.rglob("*") if path.is_file())
    assert (space / "requirements.txt").read_text() == (ROOT / "requirements.txt").read_text()

    app = launch("--mcp", folder=space, SPACE_ID="someone/tickets")
    page = visit(app)
    expect(page.locator("h1")).to_have_text('Tickets: "<i>mine</i>"')
    expect(page.get_by_role("button", name="<b>it crashes</b>")).to_be_visible()
    page.locator(".predict textarea").first.fill("a refund please")
    page.get_by_role("button", name="Predict", exact=True).click()
    expect(answer(page)).to_have_text("money")
    unfold(page, "Report")
    expect(page.get_by_text("Confusion matrix")).to_be_visible()
    expect(page.get_by_text("This page is public")).to_be_visible()
    (tmp_path / "ask.py").write_text(ASK_OVER_MCP)
    asked = subprocess.run(
        [sys.executable, tmp_path / "ask.py", f"{app.url}gradio_api/mcp/"],
        capture_output=True,
        text=True,
        timeout=60,
    )
    tools, reply = json.loads(asked.stdout)
    assert sorted(tools) == ["batch", "explain", "predict"] and top_label(reply) == "bug"
    app.process.kill()


ASK_OVER_MCP = """
import asyncio, json, sys
from mcp import ClientSession
from mcp.client.streamable_http import streamablehttp_client

async def ask():
    async with streamablehttp_client(sys.argv[1]) as (read, write, _), ClientSession(read, write) as session:
        await session.initialize()
        tools = {tool.name.rpartition("_")[2]: tool.name for tool in (await session.list_tools()).tools}
        reply = await session.call_tool(tools["predict"], {"text": "it is a crash"})
        print(json.dumps([list(tools), reply.content[0].text]))

asyncio.run(ask())
"""
