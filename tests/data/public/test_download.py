"""Downloading, against a loopback server that misbehaves as it is told to."""

import hashlib
import io
import random
import socket
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests import made_up
from trainers.data.public.archives import contents
from trainers.data.public.download import Patience, fetch
from trainers.data.public.sources import HUB, Mirror, Source
from trainers.errors import UserError

QUICK = Patience(timeout=0.3, attempts=2, pause=0.01)
_buffer = io.BytesIO()
with zipfile.ZipFile(_buffer, "w") as _archive:
    _archive.writestr("set/a.txt", random.Random(0).randbytes(400_000))
BODY = _buffer.getvalue()
SHA256 = hashlib.sha256(BODY).hexdigest()
SOURCE = Source(
    "set", "a set", "set.zip", 0.4, (Mirror("http://127.0.0.1/unused"),), ("set",), r"set/\w\.txt", 1
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        script = self.server.scripts[self.path]
        behaviour = script.pop(0) if len(script) > 1 else script[0]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, start))
        if isinstance(behaviour, int):
            return self.send_error(behaviour)
        start = 0 if behaviour == "no ranges" else start
        body = (BODY[::-1] if behaviour == "wrong bytes" else BODY)[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:140_000] if behaviour in ("truncate", "stall") else body)
        if behaviour == "stall":
            self.server.closing.wait(3)
        return None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(home):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.scripts, server.requests, server.closing = {}, [], threading.Event()

        def source(*scripts, sha256=SHA256):
            server.scripts = {f"/{number}": list(script) for number, script in enumerate(scripts)}
            urls = [f"http://127.0.0.1:{server.server_port}{path}" for path in server.scripts]
            return replace(SOURCE, mirrors=tuple(Mirror(url, sha256) for url in urls))

        server.source = source
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def downloads(home):
    return [path.name for path in (home / "downloads").iterdir() if path.suffix != ".lock"]


def test_reports_progress_and_downloads_once(server):
    source, reports = server.source(["whole"]), []
    assert fetch(source, lambda *report: reports.append(report), QUICK).read_bytes() == BODY
    assert reports[-1] == ("Downloading a set (0.4 MB)", len(BODY), len(BODY))
    fetch(source)
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", ["truncate", "stall"])
def test_resumes_where_the_connection_broke(server, fault):
    assert fetch(server.source([fault, "whole"]), patience=QUICK).read_bytes() == BODY
    assert server.requests[1][1] > 100_000


def test_keeps_going_while_each_attempt_gains_something(server):
    assert fetch(server.source(["truncate"]), patience=replace(QUICK, attempts=1)).read_bytes() == BODY


def test_starts_over_on_a_server_that_ignores_ranges(server):
    assert fetch(server.source(["truncate", "no ranges"]), patience=QUICK).read_bytes() == BODY


def test_retries_a_busy_server(server):
    assert fetch(server.source([503, "whole"]), patience=QUICK).read_bytes() == BODY


@pytest.mark.parametrize("fault", [404, 500, "wrong bytes"])
@pytest.mark.parametrize("sha256", [SHA256, None])
def test_moves_on_to_the_next_mirror(server, home, fault, sha256):
    assert fetch(server.source([fault], ["whole"], sha256=sha256), patience=QUICK).read_bytes() == BODY
    assert downloads(home) == ["set.zip"]


@pytest.mark.parametrize(("fault", "reason"), [(404, "answered 404"), ("wrong bytes", "checksum is wrong")])
def test_a_failed_download_leaves_nothing(server, home, fault, reason):
    with pytest.raises(UserError, match=reason):
        fetch(server.source([fault]), patience=QUICK)
    assert downloads(home) == []


def test_a_cancelled_download_is_resumed_next_time(server, home):
    def cancel(activity, done, total):
        if done > 100_000:
            raise KeyboardInterrupt

    source = server.source(["whole"])
    with pytest.raises(KeyboardInterrupt):
        fetch(source, cancel, QUICK)
    assert "set.zip" not in downloads(home)
    assert fetch(source, patience=QUICK).read_bytes() == BODY
    assert server.requests[-1][1] > 100_000


def test_with_no_network_it_names_the_file_the_address_and_the_folder(home):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/set.zip"
        with pytest.raises(UserError) as raised:
            fetch(replace(SOURCE, mirrors=(Mirror(url),)), patience=QUICK)
    assert str(raised.value) == (
        f"Could not download set.zip (no connection). Get it from {url} "
        f"and save it as {home / 'downloads' / 'set.zip'}"
    )


def test_the_hubs_files_come_from_the_mirror_in_hf_endpoint(server, monkeypatch):
    server.source(["whole"])
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
    assert fetch(replace(SOURCE, mirrors=(Mirror(f"{HUB}/0", SHA256),)), patience=QUICK).read_bytes() == BODY


def test_finds_an_unpacked_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTLAB_DATA", str(tmp_path))
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "a.txt").write_text("by hand")
    assert dict(contents(fetch(SOURCE), SOURCE)) == {"set/a.txt": b"by hand"}


def test_archives_are_read_and_never_extracted(tmp_path):
    made_up.write_tar(tmp_path / "set.tar.gz", {"../../set/a.txt": "text", "../other.txt": "text"})
    assert dict(contents(tmp_path / "set.tar.gz", SOURCE)) == {"set/a.txt": b"text"}
    assert [path.name for path in tmp_path.iterdir()] == ["set.tar.gz"]
    assert not (tmp_path.parent / "other.txt").exists()


@pytest.mark.parametrize(
    ("files", "cut", "reason"),
    [({"set/a.txt": "x" * 9999}, 60, "cannot be unpacked"), ({"b": ""}, None, "0 of the 1")],
)
def test_a_copy_given_by_hand_is_checked_by_its_contents(tmp_path, files, cut, reason):
    made_up.write_tar(path := tmp_path / "set.tar.gz", files)
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(UserError, match=reason):
        dict(contents(path, SOURCE))
