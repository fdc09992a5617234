"""Adam, momentum and Adagrad on MindSpore's fused kernels, with L2, clipping and schedules.

`nn.Adam` moves every weight on every step. Here a step moves only the weights that it is given, which
is what keeps one task's step out of another task's head.
"""

import numpy as np
from mindspore import Parameter, Tensor, ops

from trainers.data.cache import Arrays
from trainers.training.options import Stepping

_ADAM_MEMORY = 0.999
_SLOTS = {"adam": 2, "momentum": 1, "adagrad": 1}
_adam, _momentum, _adagrad = ops.Adam(), ops.ApplyMomentum(), ops.ApplyAdagrad()


def learning_rate(stepping: Stepping, step: int, fraction_done: float) -> float:
    if stepping.schedule == "linear":
        return stepping.learning_rate * (1 - fraction_done)
    if stepping.schedule == "staircase":
        return stepping.learning_rate * stepping.decay_rate ** (step // stepping.decay_steps)
    return stepping.learning_rate


class Optimizer:
    def __init__(self, stepping: Stepping) -> None:
        self.stepping = stepping
        self.slots: dict[str, list[Parameter]] = {}
        self.steps: dict[str, int] = {}
        self.constants = [_scalar(value) for value in (stepping.momentum, _ADAM_MEMORY, stepping.epsilon)]

    def step(self, weights: dict[str, Parameter], gradients: list[Tensor], rate: float) -> None:
        stepping = self.stepping
        plain_rate, vector_rate = _scalar(rate), _scalar(rate * stepping.vector_rate)
        momentum, memory, epsilon = self.constants
        if stepping.l2:
            gradients = [
                gradient if weight.role == "bias" else gradient + weight * stepping.l2
                for weight, gradient in zip(weights.values(), gradients, strict=True)
            ]
        if stepping.clip_norm:
            flat = [gradient.asnumpy().ravel() for gradient in gradients]
            norm = sum(float(np.einsum("i,i", values, values)) for values in flat) ** 0.5
            if norm > stepping.clip_norm:
                gradients = [gradient * (stepping.clip_norm / norm) for gradient in gradients]
        for (name, weight), gradient in zip(weights.items(), gradients, strict=True):
            slots = self.slots.get(name) or self._new_slots(name, weight)
            rate_tensor = vector_rate if weight.role in ("embedding", "pretrained") else plain_rate
            count = self.steps[name] = self.steps.get(name, 0) + 1
            if stepping.optimizer == "adam":
                powers = _scalar(stepping.momentum**count), _scalar(_ADAM_MEMORY**count)
                _adam(weight, *slots, *powers, rate_tensor, momentum, memory, epsilon, gradient)
            elif stepping.optimizer == "momentum":
                _momentum(weight, *slots, rate_tensor, gradient, momentum)
            else:
                _adagrad(weight, *slots, rate_tensor, gradient)

    def state(self) -> Arrays:
        arrays = {f"steps/{name}": np.array([count]) for name, count in self.steps.items()}
        for name, slots in self.slots.items():
            arrays |= {f"{number}/{name}": slot.asnumpy() for number, slot in enumerate(slots)}
        return arrays

    def restore(self, state: Arrays) -> None:
        self.steps = {key[6:]: int(count[0]) for key, count in state.items() if key.startswith("steps/")}
        numbers = range(_SLOTS[self.stepping.optimizer])
        self.slots = {name: [Parameter(Tensor(state[f"{n}/{name}"])) for n in numbers] for name in self.steps}

    def _new_slots(self, name: str, weight: Parameter) -> list[Parameter]:
        # Adagrad's kernel has no epsilon, so its sum of squares starts just above zero.
        start = self.stepping.epsilon if self.stepping.optimizer == "adagrad" else 0
        self.slots[name] = [
            Parameter(Tensor(np.full(weight.shape, start, np.float32)))
            for _ in range(_SLOTS[self.stepping.optimizer])
        ]
        return self.slots[name]


def _scalar(value: float) -> Tensor:
    return Tensor.from_numpy(np.array(value, np.float32))
