import os
import socket
import tempfile

import pytest
from hypothesis import settings

from tests import made_up
from trainers.nets import runtime

# Before anything reads them. No test sees this machine's encoders, or waits for the Hub.
os.environ.setdefault("MACHINE_HUB_CACHE", os.environ.get("HF_HUB_CACHE", ""))  # workers inherit the next
_NO_MODELS = tempfile.TemporaryDirectory()
os.environ.update(HF_HUB_CACHE=_NO_MODELS.name, HF_HUB_OFFLINE="1")
runtime.start()
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """Made-up stand-ins for the public data, and a home of the tests' own. Nothing is downloaded."""
    folder = tmp_path_factory.mktemp("data")
    made_up.write_public_data(folder)
    os.environ.update(TEXTLAB_DATA=str(folder), TEXTLAB_HOME=str(tmp_path_factory.mktemp("home")))
    with socket.socket() as unheard:  # a test that tried to download would be refused here, and go no further
        unheard.bind(("127.0.0.1", 0))
        os.environ["https_proxy"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        yield folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTLAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    return made_up.write_table(tmp_path_factory.mktemp("table") / "topics.csv", made_up.topic_rows(240))
