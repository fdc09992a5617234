"""Runs and tables that are moved, readers that leave, and what Windows does differently."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import trainers
from tests.made_up import topic_rows, train_here, write_table
from trainers import api, processes
from trainers.catalog import find_recipe, recipe_of
from trainers.runs.run import Run

QUICK = {"epochs": 1, "word_order": 1, "min_count": 1}


def test_a_run_finds_its_table_after_a_move(tmp_path):
    (project := tmp_path / "project").mkdir()
    table = write_table(project / "rows.csv", topic_rows(90))
    run = train_here(project / "run", "sentiment-quick", data_file=table, **QUICK)
    expected = trainers.evaluate(run.folder)
    moved = project.rename(tmp_path / "moved")
    assert trainers.evaluate(moved / "run") == expected  # beside its table
    (moved / "run" / "data_file").mkdir()
    shutil.move(moved / "rows.csv", moved / "run" / "data_file")
    assert trainers.evaluate((moved / "run").rename(tmp_path / "alone")) == expected  # with its own copy


def test_a_stopped_run_resumes_from_the_same_table_elsewhere_or_says_why_not(tmp_path):
    table = write_table(tmp_path / "rows.csv", topic_rows(90))
    run = train_here(tmp_path / "run", "sentiment-quick", data_file=table, **QUICK)
    run.report("stopped")

    def reopen(data, **settings):
        return api.open_run(api.configure("sentiment-quick", data, None, None, QUICK | settings), run.folder)

    with pytest.raises(trainers.UserError, match="other rows"):
        reopen(write_table(tmp_path / "other.csv", topic_rows(90, seed=1)))
    with pytest.raises(trainers.UserError, match="epochs=1, not 2"):
        reopen(table, epochs=2)
    assert recipe_of(reopen(elsewhere := table.rename(tmp_path / "renamed.csv"))).data_file == str(elsewhere)


def test_training_goes_on_when_its_reader_leaves(tmp_path):
    command = [sys.executable, "-m", "trainers", "train", "textcnn-toy", "--out", tmp_path / "run"]
    with subprocess.Popen(
        [*command, "--set", "epochs=60"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as cli:
        cli.stdout.readline()
        cli.stdout.close()
    assert (cli.returncode, Run(tmp_path / "run").status().state) == (0, "finished")


@pytest.mark.parametrize("refused", ["replace", "read_bytes"])
def test_a_status_gets_through_while_windows_holds_its_file(tmp_path, monkeypatch, refused):
    run, original, refusals = Run.create(find_recipe("textcnn-toy"), tmp_path), getattr(Path, refused), [0, 0]

    def in_use(*arguments):
        if refusals and refusals.pop() == 0:
            raise PermissionError
        return original(*arguments)

    monkeypatch.setattr(Path, refused, in_use)
    run.report("running", seconds=1)
    assert run.status().state == "running" and not refusals


def test_on_windows_a_child_gets_its_group_by_a_creation_flag(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: options)
    options = processes.start_module("trainers.worker")
    assert options["creationflags"] == 0x200 and "process_group" not in options
