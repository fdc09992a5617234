"""The loop and its session: seeds, stopping and resuming, early stopping, checkpoints and failures."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest

import trainers
from tests.made_up import TOPICS, topic_rows, train_here, write_table
from tests.tiny_encoder import write_encoder
from trainers.catalog import RECIPES
from trainers.model.folder import data_files, load_members, read_card
from trainers.runs.run import Run
from trainers.training.loop import Loop
from trainers.worker import work

SMALL = {
    "embedding_size": 8,
    "filters": 8,
    "epochs": 3,
    "batch_size": 32,
    "word_dropout": 0.1,
    "learning_rate": 0.02,
}


@pytest.fixture
def train(tmp_path, table):
    return lambda name="run", **settings: train_here(
        tmp_path / name, "sentiment-textcnn", data_file=table, **SMALL | settings
    )


@pytest.fixture
def before_step(monkeypatch):
    """Arrange for something to happen once, just before a given step."""
    original, planned = Loop._step, {}

    def step(loop, *batch):
        planned.pop(loop.position.step + 1, lambda loop: None)(loop)
        return original(loop, *batch)

    monkeypatch.setattr(Loop, "_step", step)
    return planned.__setitem__


def weights_of(run):
    return [member.files for member in read_card(run.folder).members]  # named by their contents


def validations(run):
    return [point for point in run.history()[0] if point.validation_loss is not None]


def test_the_same_seed_gives_the_same_model(train):
    assert weights_of(train("a", seed=1)) == weights_of(train("b", seed=1)) != weights_of(train("c", seed=2))


@pytest.mark.parametrize("step", [2, 6, 9])  # before any validation, at an epoch's end, and in mid-epoch
def test_a_stopped_run_is_usable_and_resumes_to_the_same_model(train, tmp_path, before_step, step):
    whole = train("whole")
    before_step(step, lambda loop: Run(tmp_path / "run").stop_request.touch())
    run = train()
    assert (run.status().state, read_card(run.folder).finished) == ("stopped", False)
    assert trainers.load(run.folder).predict("an apple")[0].label in TOPICS
    work(run)
    assert run.status().state == "finished"
    assert weights_of(run) == weights_of(whole)
    assert run.history()[0] == whole.history()[0]


def test_resuming_on_changed_data_is_refused(train, tmp_path, before_step):
    table = write_table(tmp_path / "own.csv", topic_rows(240))
    before_step(8, lambda loop: Run(tmp_path / "run").stop_request.touch())
    run = train_here(tmp_path / "run", "sentiment-textcnn", data_file=table, **SMALL)
    write_table(table, topic_rows(240, seed=1))
    work(run)
    assert "data has changed" in run.status().message


def test_the_test_split_has_no_say_in_the_model(train, tmp_path):
    rows = topic_rows(30, seed=5)
    honest = write_table(tmp_path / "honest.csv", rows)
    scrambled = write_table(tmp_path / "scrambled.csv", [(f"unseen {text}", "tool") for text, _ in rows])
    first, second = train("a", test_file=honest), train("b", test_file=scrambled)
    assert weights_of(first) == weights_of(second)
    assert read_card(first.folder).tasks[0].blend == read_card(second.folder).tasks[0].blend


def test_validates_every_n_steps_and_keeps_the_last_k(train):
    run = train(validate_every=5, keep_last=2)
    assert [point.step for point in validations(run)] == [5, 10, 15, 18]
    kept = sorted((run.folder / "checkpoints").iterdir())
    assert [folder.name for folder in kept] == ["step-0000015", "step-0000018"]
    assert trainers.load(kept[0]).labels == list(TOPICS)


def test_stops_early_and_keeps_the_best_rather_than_the_last(train, before_step):
    def ruin(loop):
        loop.network.load({name: 0 * values for name, values in loop.network.weights().items()})

    before_step(13, ruin)
    run = train(epochs=20, patience=2, keep="loss", keep_last=3)
    assert len(validations(run)) == 4
    assert weights_of(run) == weights_of(Run(run.folder / "checkpoints" / "step-0000012"))


def test_a_nan_loss_is_explained_and_the_last_good_model_stays(train, before_step):
    before_step(9, lambda loop: loop.network.load({k: v * np.nan for k, v in loop.network.weights().items()}))
    run = train()
    assert run.status().state == "failed"
    assert "diverged at step 9" in run.status().message
    assert sum(trainers.load(run.folder).predict("an apple")[0].probabilities.values()) == pytest.approx(1)


def test_a_full_disk_is_explained_and_the_run_resumes(train, tmp_path, before_step, monkeypatch):
    write, folder = Path.write_bytes, tmp_path / "run"

    def on_a_full_disk(path, content):
        if (folder / ".reserve").exists():  # only the space that the run set aside can be had
            write(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    before_step(9, lambda loop: monkeypatch.setattr(Path, "write_bytes", on_a_full_disk))
    run = train()
    monkeypatch.setattr(Path, "write_bytes", write)
    assert (run.status().state, run.status().message[:16]) == ("failed", "The disk is full")
    assert trainers.load(folder).labels == list(TOPICS)
    assert not list(folder.rglob("*.tmp"))
    work(run)
    assert weights_of(run) == weights_of(train("whole"))


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9] + b"123456789")]
)
def test_damage_to_any_file_of_a_model_is_named(train, tmp_path, damage):
    run = train()
    for name in ["model.json", *weights_of(run)[0].values()]:
        copy = shutil.copytree(run.folder, tmp_path / f"without {name}")
        damage(copy / name)
        with pytest.raises(trainers.UserError, match=name):
            trainers.load(copy)


def test_a_model_folder_stands_alone_and_tells_no_paths(train, tmp_path, table):
    run = train()
    (alone := tmp_path / "alone").mkdir()
    for name in ["model.json", *data_files(read_card(run.folder))]:
        shutil.copy(run.folder / name, alone)
    assert trainers.load(alone).predict("a pear") == trainers.load(run.folder).predict("a pear")
    assert str(table.parent) not in (alone / "model.json").read_text()


@pytest.mark.parametrize("frozen", [True, False])
def test_word_vectors_from_a_file_set_the_size_and_can_be_frozen(train, tmp_path, frozen):
    (vectors := tmp_path / "vectors.txt").write_text("apple 1 2 3\nunused 4 5 6\n")
    run = train(vectors="file", vectors_file=vectors, freeze_vectors=frozen)
    (member,) = load_members(run.folder, read_card(run.folder))
    assert (member.weights["embedding.table"][member.features.ids["apple"]].tolist() == [1, 2, 3]) == frozen
    assert (member.options.embedding_size, "unused" in member.features.words) == (3, False)


@pytest.mark.parametrize("name", [name for name in RECIPES if name.startswith("sentiment")])
def test_every_sentiment_recipe_learns_a_table(tmp_path, table, name):
    small = {
        "vectors": "learned",
        "embedding_size": 12,
        "hidden_size": 12,
        "learning_rate": 0.05,
        "memory_span": 0,
        "freeze_vectors": False,
    }
    settings = {key: value for key, value in small.items() if key in RECIPES[name].settings()}
    if RECIPES[name].uses_encoder:
        settings["encoder"] = str(write_encoder(tmp_path / "tiny", size=128, layers=2))
    run = train_here(tmp_path / "run", name, data_file=table, epochs=6, batch_size=32, **settings)
    assert run.status().state == "finished"
    assert read_card(run.folder).tasks[0].scores.accuracy > 0.8
