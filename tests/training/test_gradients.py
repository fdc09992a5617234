import numpy as np
import pytest
from scipy.special import log_softmax

from trainers.model.target import ONE_LABEL
from trainers.nets.options import BiLSTMOptions, Sizes
from trainers.training.gradients import Gradients
from trainers.training.options import Training
from trainers.training.tasks import Batch

# No word stands twice, so a push on a word's place in a text is a push on its row of the table.
INPUTS = np.array([[2, 3, 4, 5], [6, 7, 0, 0]], np.int32), np.array([4, 2], np.int32)
LABELS = np.array([2, 0])


@pytest.fixture
def network():
    return BiLSTMOptions(embedding_size=4, hidden_size=5).build(Sizes(8, (3,)), np.random.default_rng(0))


def gradients(network, **settings):
    found = Gradients(network, 0, ONE_LABEL, Training(**settings))
    values = found.of(Batch(INPUTS, LABELS), 1, [0])[1]
    return {name: value.asnumpy().copy() for name, value in zip(found.weights, values, strict=True)}


def test_doubt_goes_evenly_to_the_other_classes(network):
    loss, _ = Gradients(network, 0, ONE_LABEL, Training()).of(
        Batch(INPUTS, LABELS, np.array([0.4, 0.0])), 1, [0]
    )
    targets = np.array([[0.2, 0.2, 0.6], [1, 0, 0]])
    assert loss == pytest.approx(-(targets * log_softmax(network.answer(INPUTS, 0), 1)).sum() / 2, abs=1e-5)


def test_adversarial_training_adds_the_gradient_at_the_pushed_vectors(network):
    both, clean, weights = gradients(network, adversarial=3), gradients(network), network.weights()
    for rows in (slice(2, 6), slice(6, 8)):
        slope = clean["embedding.table"][rows]
        weights["embedding.table"][rows] += 3 * (len(slope) / 256) ** 0.5 * slope / np.linalg.norm(slope)
    network.load(weights)
    for name, pushed in gradients(network).items():
        assert not np.allclose(pushed, clean[name], atol=1e-4)
        np.testing.assert_allclose(both[name], clean[name] + pushed, atol=1e-5)
