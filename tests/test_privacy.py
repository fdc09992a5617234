"""What can be read in a model that leaves."""

import json
import zipfile

import numpy as np
import pytest
import yaml

import trainers
from tests.made_up import topic_rows, train_here, write_table
from tests.test_format_1 import ANSWERS, STORED
from trainers.exporting.privacy import copy_without_data
from trainers.model.folder import read_card

SECRETS = ["zelenka", "quixwood", "4417123456", "patients-march"]
ROWS = [*topic_rows(60), ("zelenka quixwood owes 4417123456", "tool"), ("zelenka again", "Fruit ")]
TEXTS = [ROWS[0][0], "zelenka owes", "quixwoods", "unheardof", "a pear or a saw"]


def readable(folder):
    parts = []
    for path in folder.rglob("*"):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                parts += map(archive.read, archive.namelist())
        elif path.is_file():
            parts.append(path.read_bytes())
    return b"".join(parts).decode(errors="replace")


def assert_same_answers(first, second, texts):
    for before, after in zip(
        *(trainers.load(model).predict(texts) for model in (first, second)), strict=True
    ):
        assert (after.label, after.note) == (before.label, before.note)
        assert after.probabilities == pytest.approx(before.probabilities, abs=1e-6)


@pytest.fixture(scope="module", params=["ngrams", "textcnn", "elman"])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    table = write_table(folder / "patients-march.csv", ROWS)
    quick = {"epochs": 2, "nbsvm.epochs": 1, "textcnn.epochs": 2, "elman.epochs": 2}
    return train_here(folder / "run", "own-data", data_file=table, architecture=request.param, **quick).folder


@pytest.mark.parametrize("kind", ["zip", "onnx", "space"])
def test_an_export_holds_no_word_of_the_table_nor_its_name(model, tmp_path, kind):
    assert all(secret in readable(model) for secret in SECRETS)
    exported = readable(trainers.export(model, kind, tmp_path / "out"))
    assert [secret for secret in SECRETS if secret in exported] == []


def test_a_copy_answers_the_same_and_keeps_no_order(model, tmp_path):
    copy_without_data(model, tmp_path / "once")
    copy_without_data(tmp_path / "once", tmp_path / "twice")
    assert_same_answers(model, tmp_path / "twice", TEXTS)
    for path in (tmp_path / "once").glob("words-*"):
        assert (words := json.loads(path.read_text())) == sorted(words)


@pytest.mark.parametrize("name", ["bilstm", "ngrams"])
def test_a_model_of_format_1_leaves_in_the_same_way(tmp_path, name):
    copy_without_data(STORED / name, tmp_path)
    assert "hammer" in readable(STORED / name) and "hammer" not in readable(tmp_path)
    assert_same_answers(STORED / name, tmp_path, list(ANSWERS[name]))


def test_a_public_vocabulary_stays_readable_but_spells_out_no_review(tmp_path):
    card = copy_without_data(trainers.api.find_model("sentiment"), tmp_path)
    for member in card.members:
        words = np.array(json.loads((tmp_path / member.files["words"]).read_text()))
        assert "superb" in words and (words[:-1] < words[1:]).all()
    assert_same_answers("sentiment", tmp_path, ["Slow, but worth it", "not dull at all"])


def test_a_space_credits_the_teacher_and_takes_any_title(tmp_path):
    title = 'Mood 🎬: "best" \\ #1'
    readme = (trainers.export("sentiment", "space", tmp_path / "out", title=title) / "README.md").read_text()
    assert yaml.safe_load(readme.split("---\n")[1])["title"] == title
    assert "sentences" in readme and "model-labelled by" in readme


def test_only_a_toys_own_sentences_go_with_it(tmp_path, table):
    assert "she likes baseball" in readable(trainers.export("textcnn", "zip", tmp_path / "toy"))
    run = train_here(tmp_path / "run", "textcnn-toy", data_file=table, epochs=2)
    assert not read_card(run.folder).holds_sentences
    assert "hammer" not in readable(trainers.export(run.folder, "zip", tmp_path / "table"))
