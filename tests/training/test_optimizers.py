"""Each optimizer against its textbook update."""

import numpy as np
import pytest
from mindspore import Tensor

from trainers.nets.layers import parameter
from trainers.nets.runtime import on_network_thread
from trainers.training.optimizers import Optimizer, learning_rate
from trainers.training.options import Training


def textbook(name, weights, gradients):
    first = second = 0
    for step, gradient in enumerate(gradients, 1):
        if name == "adam":
            first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
            weights = weights - 0.1 * first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.999**step))
        elif name == "momentum":
            first = 0.9 * first + gradient
            weights = weights - 0.1 * first
        else:
            second += gradient**2
            weights = weights - 0.1 * gradient / np.sqrt(second)
    return weights


@pytest.mark.parametrize("name", ["adam", "momentum", "adagrad"])
@on_network_thread
def test_updates_also_across_a_restart(name):
    start, *gradients = np.random.default_rng(0).normal(size=(5, 6)).astype(np.float32)
    weights, state = {"weight": parameter(start)}, {}
    for gradient in gradients:
        optimizer = Optimizer(Training(optimizer=name))
        optimizer.restore(state)
        optimizer.step(weights, [Tensor(gradient)], 0.1)
        state = optimizer.state()
    np.testing.assert_allclose(weights["weight"].asnumpy(), textbook(name, start, gradients), atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "weight", "bias"),
    [({}, -2, -3), ({"l2": 0.5}, -2.5, -3), ({"clip_norm": 1}, 0.4, 0.2), ({"clip_norm": 6}, -2, -3)],
)
@on_network_thread
def test_l2_spares_biases_and_clipping_goes_by_the_whole_norm(settings, weight, bias):
    weights = {"called_bias": parameter(np.ones(1)), "offset": parameter(np.ones(1), "bias")}
    Optimizer(Training(optimizer="momentum", **settings)).step(weights, [Tensor([3.0]), Tensor([4.0])], 1.0)
    assert [value.asnumpy()[0] for value in weights.values()] == pytest.approx([weight, bias])


@on_network_thread
def test_the_vector_rate_goes_by_role():
    weights = {"embedding": parameter(np.ones(1)), "table": parameter(np.ones(1), "embedding")}
    Optimizer(Training(optimizer="momentum", vector_rate=0.25)).step(weights, [Tensor([2.0])] * 2, 1.0)
    assert [value.asnumpy()[0] for value in weights.values()] == [-1, 0.5]


def test_schedules():
    stairs = Training(learning_rate=1, schedule="staircase", decay_steps=10, decay_rate=0.5)
    assert [learning_rate(stairs, step, 0) for step in (0, 9, 10, 25)] == [1, 1, 0.5, 0.25]
    assert learning_rate(Training(learning_rate=2, schedule="linear"), 7, 0.75) == 0.5
    assert learning_rate(Training(learning_rate=2), 7, 0.75) == 2
