import pytest

import trainers
from tests.made_up import LANGUAGES, train_here


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("surname", {"epochs": 2, "hidden_size": 8}),
        (
            "surname-tutorial",
            {"balanced_steps": 200, "batch_size": 32, "learning_rate": 0.1, "hidden_size": 32},
        ),
    ],
)
def test_learns_endings_and_records_its_guesses(tmp_path, name, settings):
    run = train_here(tmp_path / "run", name, **settings)
    (result,) = trainers.evaluate(run.folder)
    assert result.scores.accuracy > 0.7
    assert result.scores.confusion == trainers.load(run.folder).task().scores.confusion
    guesses = run.history()[1]
    assert len(guesses) == 8
    assert all(guess.actual == LANGUAGES["bcdfghjklmnpqrstvw".index(guess.text[-2])] for guess in guesses)
