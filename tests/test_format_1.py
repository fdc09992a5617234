"""Models and a stopped run as release 0.1.0 wrote them, with its answers. Never regenerate these."""

import json
import shutil
from pathlib import Path

import pytest

import trainers
from trainers.catalog import find_recipe, recipe_of
from trainers.data.progress import silent
from trainers.model.folder import read_card
from trainers.runs.run import Run, list_runs
from trainers.worker import work

STORED = Path(__file__).with_name("format_1")
ANSWERS = json.loads((STORED / "answers.json").read_text())


def assert_answers(folder, expected, within):
    for prediction in trainers.load(folder).predict(list(expected)):
        assert prediction.probabilities == pytest.approx(expected[prediction.text], abs=within)


@pytest.mark.parametrize("name", ["bilstm", "ngrams", "stopped-run"])
def test_a_stored_model_answers_as_it_did(name):
    assert_answers(STORED / name, ANSWERS[name], 1e-5)


def test_a_stopped_run_is_listed_and_resumes_to_the_same_model(tmp_path):
    shutil.copytree(STORED / "stopped-run", tmp_path / "run")
    ((run, spec),) = list_runs(tmp_path)
    assert (spec.recipe, run.status().state) == ("textcnn-toy", "stopped")
    earlier = run.history()[0]
    work(run)
    assert run.status().state == "finished" and run.history()[0][: len(earlier)] == earlier != []
    assert_answers(run.folder, ANSWERS["resumed"], 1e-3)


def test_a_setting_newer_than_a_run_is_off_in_it(tmp_path):
    old = trainers.load(STORED / "bilstm").card.settings
    run = Run.create(find_recipe("sentiment"), tmp_path / "run")
    run.write_spec(run.spec().model_copy(update={"settings": old}))
    assert find_recipe("sentiment").values()["ngrams.soft_labels"]
    assert recipe_of(run).values()["ngrams.soft_labels"] is False


def test_a_run_finds_its_rows_in_a_table_that_is_now_read_otherwise(tmp_path):
    """The run was made by the released main, which ignored the split column and took the file for cp1252."""
    run = Run(shutil.copytree(STORED / "table-run", tmp_path / "run"))
    card = read_card(run.folder)
    assert recipe_of(run).load(silent).digest() != card.data_digest
    assert trainers.evaluate(run.folder)[0].scores.confusion == card.tasks[0].scores.confusion
