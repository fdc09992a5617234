"""Exports and a stopped run in format 2, with the answers that they gave. Never regenerate these."""

import json
import shutil
from pathlib import Path

import pytest

import trainers
from tests.test_format_1 import assert_answers
from trainers.runs.run import Run
from trainers.worker import work

STORED = Path(__file__).with_name("format_2")  # `tiny` is an encoder with random weights
ANSWERS = json.loads((STORED / "answers.json").read_text())


@pytest.mark.parametrize("name", ["tuned-encoder", "digests"])
def test_a_zip_answers_as_it_did(name, home):
    assert_answers(trainers.import_model(STORED / f"{name}.zip"), ANSWERS[name], 1e-4)


def test_a_run_that_stopped_while_tuning_answers_and_resumes(tmp_path, home, monkeypatch):
    monkeypatch.setenv("TEXTLAB_DATA", str(STORED))
    run = Run(shutil.copytree(STORED / "stopped-run", tmp_path / "run"))
    assert_answers(run.folder, ANSWERS["stopped-run"], 1e-4)
    work(run)
    assert run.status().state == "finished"
    assert_answers(run.folder, ANSWERS["resumed"], 1e-2)
