"""A batch's loss and its gradients."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor

from trainers.data.cache import Arrays
from trainers.model.target import Target
from trainers.nets.network import Network
from trainers.training.options import Objective
from trainers.training.tasks import Batch


class Gradients:
    """Of the loss on one head, with respect to the weights that a step on that head may move."""

    def __init__(self, network: Network, head: int, target: Target, objective: Objective) -> None:
        self.network, self.head, self.target, self.objective = network, head, target, objective
        self.weights = network.trainable(head)
        self._differentiated = ms.value_and_grad(self._loss, None, list(self.weights.values()))

    def of(self, batch: Batch, share: float, seed: list[int]) -> tuple[float, list[Tensor]]:
        """`share` times the batch's mean loss, and its gradients. `seed` decides the dropout."""
        if not self.network.training:
            self.network.set_train(True)
        # The batch is not an argument of `_loss`: MindSpore would format each argument as text.
        self._batch, self._share, self._seed = batch, share, seed
        if self.objective.adversarial and self.network.embeddings:
            return self._with_adversary()
        return self._pass()

    def _pass(self) -> tuple[float, list[Tensor]]:
        self.network.draw_noise_from(np.random.default_rng(self._seed))
        losses, gradients = self._differentiated()
        return float(losses.asnumpy().sum()), gradients

    def _with_adversary(self) -> tuple[float, list[Tensor]]:
        """Add a pass on word vectors that are pushed where the loss rises fastest (Miyato et al. 2017)."""
        slopes: dict[int, np.ndarray] = {}
        lengths = self._batch.inputs[1]

        def watch(number: int, rows: Tensor) -> Tensor:
            rows.register_hook(lambda slope: slopes.update({number: slope.asnumpy().copy()}))
            return rows

        def push(number: int, rows: Tensor) -> Tensor:
            slope = slopes[number].reshape(-1, len(lengths), rows.shape[1])  # [T, B, D]
            norms = np.sqrt(np.einsum("tbd,tbd->b", slope, slope)) + 1e-12
            # A long text spreads the push over more words, so it gets a longer one.
            sizes = self.objective.adversarial * np.sqrt(lengths / 256) / norms
            return rows + Tensor.from_numpy((slope * sizes.astype(np.float32)[:, None]).reshape(rows.shape))

        loss, clean = self._hooked_pass(watch)
        _, pushed = self._hooked_pass(push)
        return loss, [first + second for first, second in zip(clean, pushed, strict=True)]

    def _hooked_pass(self, hook: Callable[[int, Tensor], Tensor]) -> tuple[float, list[Tensor]]:
        for number, embedding in enumerate(self.network.embeddings):
            embedding.forward_hook = partial(hook, number)
        result = self._pass()
        for embedding in self.network.embeddings:
            embedding.forward_hook = None
        return result

    def _loss(self) -> Tensor:
        """Terms that sum to the loss."""
        inputs, labels, doubts = self._batch
        logits = self.network(*inputs, self.head)  # [B, C]
        goals = self.target.goals(labels, logits.shape[1], doubts)
        losses, share = (
            self.target.training_loss(logits, goals, self.objective.loss),
            self._share / len(goals),
        )
        return losses if share == 1 else losses * share


_kept = lru_cache(maxsize=4)(Gradients)  # one for each task


def in_replica(network: Network, shared: Arrays, task: tuple, *batch: Any) -> float:
    """`Gradients(network, *task).of(*batch)`, with the gradients left in `shared`."""
    gradients = _kept(network, *task)
    loss, values = gradients.of(*batch)
    for name, gradient in zip(gradients.weights, values, strict=True):
        shared[name][...] = gradient.asnumpy()
    return loss
