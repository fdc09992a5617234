"""Finding, describing and downloading encoders, against a mock of the Hub on loopback."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.tiny_encoder import write_encoder
from trainers.encoders.language import encoder_for
from trainers.encoders.store import ENGLISH, MULTILINGUAL, locate, resolve
from trainers.errors import UserError

REVISION = "ab" * 20


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name, _, rest = self.path[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        self.server.asked.append((self.command, revision, file))
        path = self.server.folder / name / file
        self.content = path.read_bytes() if path.is_file() else b""
        self.send_response(200 if self.content else 404)
        if not self.content:
            self.send_header(
                "X-Error-Code", "EntryNotFound" if path.parents[file.count("/")].exists() else "RepoNotFound"
            )
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{hashlib.sha256(self.content).hexdigest()}"')
        self.send_header("Content-Length", str(len(self.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, home):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.asked = tmp_path / "hub", []
        write_encoder(server.folder / "maker" / "tiny", pooling="cls")

        def textlab(*arguments):
            settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
            environment = os.environ | settings | {"HF_HUB_CACHE": str(tmp_path / "cache")}
            command = [sys.executable, "-m", "trainers", *map(str, arguments)]
            return subprocess.run(command, env=environment, capture_output=True, text=True)

        server.textlab = textlab
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_hub_encoder_is_pinned_announced_and_fetched_again_when_missing(hub, tmp_path, table):
    settings = "architecture=encoder", "encoder=maker/tiny", "tune_epochs=0"
    trained = hub.textlab("train", "own-data", "--data", table, "--out", tmp_path / "run", "--set", *settings)
    assert trained.returncode == 0, trained.stderr
    stored = json.loads((tmp_path / "run" / "model.json").read_text())["members"][0]["network"]["encoder"]
    assert (stored["name"], stored["revision"], stored["pooling"]) == ("maker/tiny", REVISION, "cls")

    shutil.rmtree(tmp_path / "cache")
    hub.asked.clear()
    again = hub.textlab("predict", tmp_path / "run", "a pear")
    assert again.returncode == 0 and "Downloading the encoder maker/tiny (0 MB)" in again.stderr
    assert {revision for _, revision, file in hub.asked if file} == {REVISION}

    shutil.rmtree(tmp_path / "cache")
    write_encoder(hub.folder / "maker" / "tiny", seed=1)
    assert "does not match its digest" in hub.textlab("predict", tmp_path / "run", "a pear").stderr


def test_what_is_no_encoder_is_refused_before_its_weights_are_fetched(hub):
    write_encoder(hub.folder / "maker" / "other", model_type="mpnet")
    assert "architecture is mpnet" in hub.textlab("download", "maker/other").stderr
    assert ("GET", REVISION, "model.safetensors") not in hub.asked
    assert "no open model of that name" in hub.textlab("download", "maker/nothing").stderr


def test_a_folders_pooling_prompt_and_length_are_honoured(tmp_path, home):
    folder = write_encoder(tmp_path / "mine", pooling="max", max_tokens=40)
    prompts = {"prompts": {"a": "Topic: "}, "default_prompt_name": "a"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    found = resolve(str(folder))
    assert (found.name, found.pooling, found.prompt, found.window) == ("mine", "max", "Topic: ", 40)
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_lasttoken": true}')
    with pytest.raises(UserError, match="pooling is lasttoken"):
        resolve(str(folder))


def test_copies_of_a_folder_are_kept_once_and_a_lost_one_is_named(tmp_path, home):
    first, second = (resolve(str(write_encoder(tmp_path / name))) for name in "ab")
    shutil.rmtree(tmp_path / "a")
    assert [locate(first)] == [locate(second)] == list((home / "encoders").iterdir())
    shutil.rmtree(home / "encoders")
    with pytest.raises(UserError, match=f"needs the encoder a .digest {first.digest[:12]}"):
        locate(first)


@pytest.mark.parametrize(
    ("texts", "encoder"),
    [
        (
            ["my parcel has not arrived yet", "I was charged twice for this", "how do I reset the password"],
            ENGLISH,
        ),
        (["das Paket ist noch nicht angekommen", "ich habe zweimal bezahlt"], MULTILINGUAL),
        (["my parcel has not arrived yet", "包裹还没有到"], MULTILINGUAL),
    ],
)
def test_the_table_picks_the_encoder(texts, encoder):
    assert encoder_for(texts * 300) == encoder
