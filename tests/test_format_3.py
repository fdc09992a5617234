"""Exports in format 3, with the answers that they gave. Never regenerate these."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

import trainers

STORED = Path(__file__).with_name("format_3")
ANSWERS = json.loads((STORED / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_zip_answers_as_it_did(name, home):
    model = trainers.load(trainers.import_model(STORED / f"{name}.zip"))
    for precision, stored in ANSWERS[name]:
        (found,) = model.predict(stored["text"], precision=precision)
        assert asdict(found) == stored | {"probabilities": pytest.approx(stored["probabilities"], abs=1e-4)}
