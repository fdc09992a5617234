"""The shipped models on everyday texts. The lists are model-labelled, and kept out of training."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

from trainers.catalog import SHIPPED, encoders_of
from trainers.cli.arguments import main
from trainers.data.dataset import text_key
from trainers.data.progress import silent
from trainers.data.public.everyday import WRITTEN, written
from trainers.data.public.surnames import split_tenth
from trainers.data.public.world_surnames import load_world_surnames

# By model and, where it has several, head.
FLOORS = {
    ("sentiment", None): 0.93,
    ("sentiment-wide", None): 0.93,
    ("sentiment-multilingual", None): 0.97,
    ("surname-world", None): 0.95,
    ("surname", None): 0.75,
    ("textcnn", None): 1,
    ("multitask", "SST-2"): 0.95,
    ("multitask", "IMDB"): 0.9,
}


def list_of(model):
    return Path(__file__).with_name(f"{model}.csv")


def texts_of(model):
    return [row["text"] for row in csv.DictReader(list_of(model).read_text("utf-8").splitlines())]


@pytest.mark.parametrize(("model", "head"), FLOORS)
def test_a_shipped_model_passes_its_list(capsys, model, head):
    arguments = ["evaluate", model, "--data", str(list_of(model)), "--min-accuracy", str(FLOORS[model, head])]
    arguments += ["--task", head] if head else []
    if encoders_of(model):  # in a process that sees this machine's encoders, which tests/run.py fetches
        environment = os.environ | {"HF_HUB_CACHE": os.environ["MACHINE_HUB_CACHE"]}
        environment = {name: value for name, value in environment.items() if value}
        command = [sys.executable, "-m", "trainers", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        code, output = done.returncode, done.stdout + done.stderr
    else:
        code, output = main(arguments), capsys.readouterr().out
    assert code == 0, output
    assert f" of {len(texts_of(model))} pass" in output, "a row was left out"


def test_every_shipped_model_has_a_list_that_is_kept_out_of_training():
    assert {model for model, _ in FLOORS} == set(SHIPPED)
    trained = [text for path in WRITTEN.glob("*.tsv") for text in written(path.stem).texts]
    (names,) = load_world_surnames(silent).tasks
    trained += names.train.texts + names.validation.texts
    for model in SHIPPED.keys() - {"textcnn"}:  # the toy knows only six sentences
        assert set(map(text_key, trained)).isdisjoint(map(text_key, texts_of(model))), model
    assert all(split_tenth(name) < 2 for name in texts_of("surname"))
