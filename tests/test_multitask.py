import numpy as np
import pytest

import trainers
from tests.made_up import encoded_task, train_here
from trainers.data.features.batches import Encoded
from trainers.model.folder import read_card
from trainers.nets.options import CoupledOptions, SharedOptions, Sizes, UniformOptions
from trainers.nets.runtime import on_network_thread
from trainers.training.loop import Loop
from trainers.training.options import Training


@pytest.mark.parametrize(
    ("scheme", "private"),
    [
        (UniformOptions, ("heads", "own_embeddings")),
        (CoupledOptions, ("heads",)),
        (SharedOptions, ("heads", "lstms")),
    ],
)
@on_network_thread
def test_a_step_moves_the_shared_weights_and_no_other_tasks(scheme, private):
    network = scheme(embedding_size=4, hidden_size=4).build(Sizes(9, (2, 2)), np.random.default_rng(0))
    texts, labels = Encoded(np.arange(1, 9), np.array([0, 4, 8])), np.array([0, 1])
    tasks = [encoded_task(task, texts, labels) for task in range(2)]
    loop = Loop("test", network, tasks, Training(learning_rate=0.01), [0])
    loop._step(1, np.arange(2))  # the other task has momentum to spend
    before = network.weights()
    loop._step(0, np.arange(2))
    still = {name for name, values in network.weights().items() if np.array_equal(values, before[name])}
    others = {
        name
        for name in before
        if name.startswith(private) and name.replace("outputs.", "").split(".")[1] == "1"
    }
    assert others and still == others


def test_a_run_compares_single_joint_and_fine_tuned(tmp_path, monkeypatch):
    monkeypatch.setattr("trainers.plans.sharing._FEWEST_STEPS", 1)
    small = {
        "embedding_size": 8,
        "hidden_size": 8,
        "epochs": 2,
        "vectors": "random",
        "vector_rate": 1,
        "learning_rate": 0.05,
        "batch_size": 500,
    }
    run = train_here(
        tmp_path / "run",
        "multitask",
        tasks="sst2,subj",
        phrases=False,
        imdb_text=False,
        baseline=True,
        **small,
    )
    card = read_card(run.folder)
    rows = ["single task", "III, language model, joint", "III, language model, fine-tuned"]
    assert [(trial.name, trial.task) for trial in card.trials] == [
        (row, task) for row in rows for task in ("SST-2", "SUBJ")
    ]
    assert min(trial.accuracy for trial in card.trials) > 0.9
    guessing = [point.loss for point in card.curves if point.stage == "language model"]
    assert guessing[-1] < guessing[0] - 1
    classifier = trainers.load(run.folder)
    assert classifier.predict("it was so very superb", "sst2")[0].label == "Positive"
    assert classifier.predict("it was so very superb", "subj")[0].label == "Subjective"
    assert [result.scores.accuracy for result in trainers.evaluate(run.folder)] == [
        task.scores.accuracy for task in card.tasks
    ]
