"""docs/architecture.md's "Adding to it", followed for a member with its own tokenizer."""

import random
import re
import subprocess
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import trainers
from tests.made_up import FILLER, write_table
from trainers.catalog import RECIPES, find_recipe
from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.features.batches import Encoded
from trainers.data.features.interface import Features
from trainers.data.features.options import Fitted
from trainers.data.features.ragged import offsets_of
from trainers.data.features.tokenizers import Token
from trainers.nets.fast.operations import take
from trainers.nets.fast.steps import pool
from trainers.nets.layers import Heads, parameter
from trainers.nets.network import Network
from trainers.nets.options import ARCHITECTURES, NgramOptions, Options
from trainers.runs.run import Run
from trainers.training.options import Member, Training
from trainers.training.recipe import Recipe
from trainers.worker import work


class Shapes(Features):
    words = ["lower", "UPPER"]  # noqa: RUF012
    size = 3

    def spans(self, texts, row):
        found = re.finditer(r"\S+", texts.raw[row])
        return [Token(self.words[word[0].isupper()], *word.span()) for word in found]

    def encode(self, texts):
        rows = [self.spans(texts, row) for row in range(len(texts))]
        ids = [1 + self.words.index(token.text) for row in rows for token in row]
        return Encoded(np.array(ids, np.int32), offsets_of(list(map(len, rows))))

    def knows(self, word):
        return True

    def shareable(self, conceal, weights):
        return self, weights


class ShapeNetwork(Network):
    def __init__(self, options, sizes, rng):
        super().__init__()
        self.table = parameter(rng.uniform(-1, 1, (sizes.inputs, 4)))
        self.heads = Heads(4, sizes.classes, 0, rng)

    def construct(self, ids, lengths, task):
        return self.heads(pool(take(self.table, ids.T), lengths, "max"), task)


@pytest.fixture(scope="module")
def recipe():
    class ShapeOptions(Options):
        implementation = f"{__name__}.ShapeNetwork"
        architecture: Literal["shapes"] = "shapes"

        def fit_features(self, corpus):
            return Fitted(Shapes(), list(map(Shapes().encode, corpus.trains)))

        def load_features(self, words, arrays):
            return Shapes()

    training = Training(epochs=8, learning_rate=0.1, batch_size=16)
    members = {
        "shapes": Member(network=ShapeOptions(), training=training),
        "ngrams": Member(network=NgramOptions(), training=training),
    }
    RECIPES["shouting"] = Recipe(name="shouting", summary="", seconds=1, members=members)
    yield RECIPES["shouting"]
    del RECIPES["shouting"], ARCHITECTURES["shapes"]


def rows(count, seed=0):
    """Only case tells the label, and the model's own tokenizer drops it."""
    rng = random.Random(seed)
    for number in range(count):
        words = rng.choices(FILLER, k=6)
        if number % 2:
            words[place] = words[place := rng.randrange(6)].upper()
        yield " ".join(words), number % 2


def test_it_trains_blends_is_stored_explains_and_travels(recipe, tmp_path, home):
    table = write_table(tmp_path / "rows.csv", [(text, ["calm", "loud"][label]) for text, label in rows(240)])
    work(run := Run.create(recipe.change({"data_file": table, "ngrams.epochs": 2}), tmp_path / "run"))
    assert trainers.evaluate(run.folder)[0].scores.accuracy == 1
    model = trainers.load(
        trainers.import_model(next(trainers.export(run.folder, "zip", tmp_path / "zip").iterdir()))
    )
    assert [p.label for p in model.predict(["it is so", "it is SO"])] == ["calm", "loud"]
    assert max(trainers.explain(model, "my, it WAS today"), key=lambda span: span.weight).text == "WAS"
    with pytest.raises(trainers.UserError, match="No exported script can read text as shapes does"):
        trainers.export(run.folder, "onnx", tmp_path / "onnx")


def test_fitting_in_memory_makes_no_file_and_no_process(recipe, home, monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.delattr(Path, "write_bytes")
    task = Task("shouting", ["calm", "loud"], *(Examples.of(rows(100, seed)) for seed in range(3)))
    model = recipe.fit(Dataset([task], "made up", public=False))
    assert model.task().scores.accuracy == 1 and model.predict("so IT is")[0].label == "loud"
    assert not home.exists()


def test_fitting_in_memory_gives_the_model_that_a_run_gives(tmp_path, table):
    recipe = find_recipe("own-data").change({"data_file": table, "architecture": "ngrams", "epochs": 2})
    work(run := Run.create(recipe, tmp_path / "run"))
    fitted, stored = recipe.fit(recipe.load(lambda *_: None)), trainers.load(run.folder)
    assert fitted.predict("a pear today") == stored.predict("a pear today")
    assert fitted.task().scores == stored.task().scores
