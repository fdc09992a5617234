"""The shipped models on everyday texts. The lists are model-labelled, and kept out of training."""

from pathlib import Path

import pytest

from trainers.cli.arguments import main

# By model and, where it has several, head.
FLOORS = {
    ("sentiment", None): 0.75,
    ("surname", None): 0.84,
    ("textcnn", None): 1,
    ("multitask", "SST-2"): 0.95,
    ("multitask", "IMDB"): 0.85,
}


@pytest.mark.parametrize(("model", "head"), FLOORS)
def test_a_shipped_model_passes_its_list(capsys, model, head):
    table = Path(__file__).with_name(f"{model}.csv")
    arguments = ["evaluate", model, "--data", str(table), "--min-accuracy", str(FLOORS[model, head])]
    code = main([*arguments, "--task", head] if head else arguments)
    output = capsys.readouterr().out
    assert code == 0, output
    assert f" of {len(table.read_bytes().splitlines()) - 1} pass" in output, "a row was left out"
