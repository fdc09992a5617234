"""Outgoing proxies, and having no network."""

import os
import socketserver
import subprocess
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from demo.events import plain_message
from demo.hosting.visitors import User
from tests.demo.conftest import ROOT
from tests.demo.raw_http import Caller, top_label
from trainers.data.public.archives import damaged
from trainers.data.public.download import Patience, fetch
from trainers.data.public.sources import IMDB, Mirror
from trainers.errors import UserError

DOWNLOAD = """
import requests
from demo.hosting.proxy_settings import bypass_proxy_for
bypass_proxy_for(None)
requests.get("http://data.invalid/file", timeout=10)
"""
NO_PROXIES = {
    name: "" for kind in ("http", "https", "all", "no") for name in (f"{kind}_proxy", f"{kind}_PROXY".upper())
}


@pytest.fixture
def proxy():
    """It notes how each caller begins, and hangs up."""

    class Listener(socketserver.BaseRequestHandler):
        def handle(self):
            server.heard.append(self.request.recv(100))

    with socketserver.TCPServer(("127.0.0.1", 0), Listener) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("variable", "scheme", "greeting"),
    [("http_proxy", "http", b"GET http://data.invalid/file"), ("all_proxy", "socks", b"\x05")],
)
def test_the_page_starts_with_a_proxy_set_and_only_downloads_use_it(
    launch, proxy, variable, scheme, greeting
):
    variables = NO_PROXIES | {variable: f"{scheme}://127.0.0.1:{proxy.server_address[1]}"}
    app = launch(**variables)
    assert top_label(Caller(app).call("surname", "Nakamura")) == "Japanese" and not proxy.heard
    app.process.kill()
    subprocess.run(
        [sys.executable, "-c", DOWNLOAD], cwd=ROOT, env=os.environ | variables, capture_output=True
    )
    assert proxy.heard[0].startswith(greeting)


def test_a_kind_of_proxy_that_gradio_cannot_take_is_named():
    variables = os.environ | {"all_proxy": "socks4://127.0.0.1:1"}
    ended = subprocess.run(
        [sys.executable, "app.py"], cwd=ROOT, env=variables, capture_output=True, text=True
    )
    assert ended.returncode == 2 and ended.stderr.startswith("error: all_proxy has to be")


def test_offline_the_owner_gets_the_folder_and_a_visitor_someone_to_ask(home, data_folder, monkeypatch):
    def told(error, user):
        request = SimpleNamespace(state=SimpleNamespace(user=user))
        monkeypatch.setattr("demo.hosting.visitors.current_request", lambda: request)
        return plain_message(error)

    source = replace(
        IMDB, filename="absent.tar.gz", unpacked=(), mirrors=(Mirror("https://data.invalid/a", None),)
    )
    with pytest.raises(UserError) as offline:
        fetch(source, patience=Patience(attempts=1))
    assert str(home / "downloads") in told(offline.value, User(is_owner=True))
    for error in (offline.value, damaged(data_folder / "inner" / "absent.tar.gz", source, "it is cut short")):
        message = told(error, User())
        assert "absent.tar.gz" in message and "ask this page’s owner" in message
        assert "/" not in message and "$" not in message
    assert (
        told(f"There is nothing at {home}/visitors/a/run/table.csv.", User())
        == "There is nothing at table.csv."
    )
