import pytest

import trainers
from tests.made_up import train_here
from tests.negation import CASES
from trainers.catalog import SHIPPED, find_recipe
from trainers.model.folder import data_files, read_card
from trainers.storage import ASSETS


def test_assets_stay_small():
    sizes = [path.stat().st_size for path in ASSETS.rglob("*") if path.is_file()]
    assert max(sizes) < 10e6 and sum(sizes) < 45e6


@pytest.mark.parametrize("folder", SHIPPED.values(), ids=SHIPPED)
def test_a_shipped_model_comes_from_its_recipe_as_it_stands(folder):
    card = read_card(folder)
    assert card.finished and card.curves
    assert find_recipe(card.recipe).change(card.settings) == find_recipe(card.recipe)
    # Nothing else of a run is shipped: its events quote the training data.
    assert {path.name for path in folder.iterdir()} == {"model.json", *data_files(card)}


@pytest.mark.parametrize("kind", CASES)
def test_negation_and_contrast_come_out_right_as_a_kind(kind):
    texts, labels = zip(*CASES[kind], strict=True)
    answers = trainers.load("sentiment").answer(texts).probabilities.argmax(1)
    assert (answers == labels).mean() >= 0.9


def test_the_toy_stops_after_thirty_calm_epochs(tmp_path):
    run = train_here(tmp_path / "run", "textcnn-toy", learning_rate=0.05, validate_every=1)
    losses = [point.loss for point in run.history()[0]]
    assert len(losses) < 1000
    assert max(losses[-30:]) < 0.01 <= losses[-31]
    classifier = trainers.load(run.folder)
    assert classifier.features["textcnn"].words[:5] == ["i", "love", "you", "he", "loves"]
    assert classifier.task().scored_on == "training"
