import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics

from trainers.model.blend import fit_blend
from trainers.model.metrics import calibration_error
from trainers.model.target import ONE_LABEL


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.integers(0, 999), st.integers(1, 60))
def test_scores_equal_scikit_learns(seed, count):
    rng = np.random.default_rng(seed)
    probabilities, actual = rng.dirichlet(np.ones(4), count), rng.integers(0, 4, count)
    predicted, scores = probabilities.argmax(1), ONE_LABEL.score(probabilities, actual, list("abcd"))
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert scores.macro_f1 == pytest.approx(
        metrics.f1_score(actual, predicted, average="macro", zero_division=0)
    )
    expected = metrics.precision_recall_fscore_support(actual, predicted, labels=range(4), zero_division=0)
    np.testing.assert_allclose(
        [[c.precision, c.recall, c.f1, c.examples] for c in scores.classes], np.transpose(expected)
    )
    np.testing.assert_array_equal(
        scores.confusion_matrix(), metrics.confusion_matrix(actual, predicted, labels=range(4))
    )
    wilson = binomtest(int((actual == predicted).sum()), count).proportion_ci(method="wilson")
    assert scores.interval == pytest.approx(tuple(wilson), abs=1e-6)


def test_calibration_error_weighs_each_bin_by_its_size():
    confidence, right = np.array([0.95, 0.95, 1.0, 0.6]), np.array([True, False, True, True])
    assert calibration_error(confidence, right) == pytest.approx((0.9 + 0.4) / 4)


def drawn(rng, logits):
    return (softmax(logits, 1).cumsum(1) < rng.random((len(logits), 1))).sum(1)


def test_the_blend_recovers_the_true_weights_and_ignores_noise():
    rng = np.random.default_rng(0)
    first, second, noise = rng.normal(size=(3, 8000, 3))
    members = {"overconfident": 4 * first, "timid": second / 2, "noise": noise}
    blend = fit_blend(
        members, np.ones(8000), drawn(rng, first + second), np.zeros(3), ONE_LABEL, by_length=False
    )
    assert [pair[0] for pair in blend.weights.values()] == pytest.approx([0.25, 2, 0], rel=0.1, abs=0.04)


def test_short_and_long_texts_get_their_own_temperature():
    rng = np.random.default_rng(0)
    logits, lengths = rng.normal(size=(8000, 2)), np.tile([1, 2000], 4000)
    actual = drawn(rng, logits * np.where(lengths == 1, 0.5, 2)[:, None])
    blend = fit_blend({"only": logits}, lengths, actual, np.zeros(2), ONE_LABEL, by_length=True)
    assert blend.weights["only"] == pytest.approx((0.5, 2), rel=0.12)


def test_a_few_right_answers_do_not_give_certainty():
    logits = np.array([[1.0, -1], [-1, 1]] * 4)
    blend = fit_blend(
        {"only": logits}, np.ones(8), np.array([0, 1] * 4), np.zeros(2), ONE_LABEL, by_length=False
    )
    assert softmax(blend.logits({"only": logits}, np.ones(8)), 1).max() == pytest.approx(0.9, abs=0.01)


def test_a_timid_members_bias_is_not_scaled_up_with_it():
    rng, prior = np.random.default_rng(0), np.log([0.8, 0.2])
    actual = (rng.random(5000) < 0.2).astype(int)
    evidence = np.stack([np.zeros(5000), 2 * rng.normal(2 * actual - 1)], 1)  # the true log likelihood ratio
    timid, lengths = {"only": evidence / 10 + prior}, np.ones(5000)
    blend = fit_blend(timid, lengths, actual, np.zeros(2), ONE_LABEL, with_prior=True)
    found, best = (np.diff(logits)[:, 0] for logits in (blend.logits(timid, lengths), evidence + prior))
    assert np.abs(found - best).mean() < 0.2
