"""What we lean on inside Gradio. A failure here names what a new Gradio changed."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gradio as gr
import pytest
import requests
from gradio_client import Client
from starlette.requests import Request

from demo.hosting.internals import NO_SUMMARIES, account_of, current_request, make_sessions_cheap
from demo.hosting.sessions import Sessions
from demo.panels import fields
from demo.panels.fields import RunTimeDropdown


@pytest.fixture
def page():
    with gr.Blocks(analytics_enabled=False) as page:
        page.kept = gr.State(0)

        def sender() -> str:
            return current_request().headers["x-sender"]

        gr.api(sender, api_name="sender")
    page.launch(auth=("ada", "sesame"), prevent_thread_lock=True, quiet=True)
    yield page
    page.close(verbose=False)


def sender_as_seen(page):
    options = {"auth": ("ada", "sesame"), "headers": {"x-sender": "me"}, "analytics_enabled": False}
    client = Client(page.local_url, verbose=False, **options)
    try:
        return client.predict(api_name="/sender")
    finally:
        client.close()


def test_a_handler_can_find_its_request(page):
    assert sender_as_seen(page) == "me", "gradio.context.LocalContext no longer holds the request"
    assert current_request() is None


def test_a_login_cookie_leads_to_its_account(page):
    login = requests.post(f"{page.local_url}login", {"username": "ada", "password": "sesame"})
    cookie = "; ".join(f"{name}={value}" for name, value in login.cookies.items())
    with ThreadPoolExecutor(1) as thread:  # Playwright may be running an event loop on this one
        accounts = [
            thread.submit(
                asyncio.run, account_of(Request({"type": "http", "app": page.app, "headers": headers}))
            ).result()
            for headers in ([(b"cookie", cookie.encode())], [])
        ]
    assert accounts == ["ada", None], "App.get_current_user no longer names who logged in"


def test_summaries_of_events_can_be_turned_off(monkeypatch):
    for name, value in NO_SUMMARIES.items():
        monkeypatch.setenv(name, value)
    settings = list(vars(gr.Blocks(analytics_enabled=False)._queue).values())
    for name, value in NO_SUMMARIES.items():
        assert int(value) in settings, f"Gradio's queue no longer reads {name}"


def test_a_page_that_was_answered_during_the_launch_keeps_its_state(page):
    page.app.state_holder["early"][page.kept._id] = 7
    make_sessions_cheap(page)
    assert page.app.state_holder["early"][page.kept._id] == 7


def test_a_flood_of_api_sessions_is_not_kept_and_ousts_no_page(page, capsys):
    make_sessions_cheap(page)
    sessions = page.app.state_holder
    assert isinstance(sessions, Sessions), capsys.readouterr().err
    assert sender_as_seen(page) == "me" and sessions.session_data, "App.state_holder no longer holds sessions"
    sessions["page"][page.kept._id] = 7
    assert not any(sessions[f"call {number}"].config_values for number in range(3000))
    assert len(sessions.session_data) < 300 and sessions["page"][page.kept._id] == 7


@pytest.mark.parametrize("gone", ["SessionState", "pending_event_ids_session"])
def test_the_page_is_served_without_a_name_that_only_buys_speed(page, monkeypatch, capsys, gone):
    with monkeypatch.context() as changed:
        changed.delitem(sys.modules, "demo.hosting.sessions")
        changed.delattr(gr.state_holder if gone == "SessionState" else page._queue, gone)
        make_sessions_cheap(page)
    assert gone in capsys.readouterr().err and sender_as_seen(page) == "me"


def test_a_field_for_run_time_choices_is_drawn_as_its_base_and_takes_any_value():
    field = RunTimeDropdown()
    assert field.get_block_name() == "dropdown", "Gradio no longer reads is_template"
    assert field.preprocess("not among the choices") == "not among the choices"
    assert not Path(fields.__file__).with_suffix(".pyi").exists(), "ComponentMeta writes its stubs elsewhere"
