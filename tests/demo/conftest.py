import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.waiting import until

ROOT = Path(__file__).parents[2]
expect.set_options(timeout=60_000)


@dataclass
class App:
    process: subprocess.Popen
    url: str
    home: Path
    log: Path

    @property
    def owners_link(self):
        return re.search(r"\S+\?owner=\S+", self.log.read_text())[0]

    def trainers(self):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] * ("trainers.worker" in child.cmdline())
        return found


@pytest.fixture(scope="session")
def launch(tmp_path_factory, data_folder):
    started = []

    def launch(*flags, folder=ROOT, home=None, **variables):
        home = home or tmp_path_factory.mktemp("app")
        with (log := home / "output.log").open("w") as output:
            environment = os.environ | {"TEXTLAB_HOME": str(home), "GRADIO_TEMP_DIR": str(home / "gradio")}
            environment |= {"TMPDIR": str(tmp_path_factory.mktemp("temporary"))} | variables
            environment.pop("GLOG_v", None)
            process = subprocess.Popen(
                [sys.executable, "app.py", *flags], cwd=folder, env=environment, stdout=output, stderr=output
            )
        started.append(process)
        until(lambda: "running at" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return App(process, re.search(r"running at (\S+)", log.read_text())[1], home, log)

    yield launch
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def app(launch):
    return launch()


@pytest.fixture(scope="package")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP textlab.test 127.0.0.1"]
        )


@pytest.fixture
def visit(browser):
    contexts, errors = [], []

    def visit(app, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.goto(app.url)
        # Without a graphics card, a moving bar takes most of a core from the trainer that it waits for.
        page.add_style_tag(content="progress:indeterminate { display: none }")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(visit, app):
    yield visit(app)
    for trainer in app.trainers():  # left by a test that failed, it would hold up the next
        with suppress(psutil.NoSuchProcess):
            trainer.kill()
