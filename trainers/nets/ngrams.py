"""A linear model on a bag of n-grams, as in NB-SVM (Wang and Manning 2012)."""

import numpy as np
from mindspore import Tensor, nn

from trainers.nets.fast.bag import weighted_sum
from trainers.nets.fast.operations import bias_add
from trainers.nets.layers import PerTask, parameter, two_sided
from trainers.nets.network import Network
from trainers.nets.options import NgramOptions, Sizes


class LinearNgrams(Network):
    """A bag has no order or length. It takes ids and weights as `Bags.padded` folds them."""

    batch_tokens = 1 << 18

    def __init__(self, options: NgramOptions, sizes: Sizes, rng: np.random.Generator) -> None:
        super().__init__()
        outputs = [1 if options.single_logit and count == 2 else count for count in sizes.classes]
        self.bags = PerTask([Bag(sizes.inputs, count, rng) for count in outputs])

    def construct(self, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray, task: int) -> Tensor:
        return two_sided(self.bags[task](ids, weights, starts))


class Bag(nn.Cell):
    """The weighted sum of a table's rows, plus a bias."""

    def __init__(self, rows: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.table = parameter(rng.uniform(0, 0, (rows, outputs)))
        # One class against the rest, most answers are no. A softmax is not affected by the shift.
        self.bias = parameter(np.full(outputs, -1.0 if outputs > 1 else 0.0), "bias")

    def construct(self, ids: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> Tensor:
        return bias_add(weighted_sum(self.table, ids, weights, starts), self.bias)
