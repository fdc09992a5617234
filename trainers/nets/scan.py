"""The step loop of the peephole cells, as one fast layer.

Forwards it runs the cell's own step function, compiled a few steps at a time. Backwards it is written
out, which is three times faster than letting MindSpore record and replay every small operation.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from trainers.nets.steps import chunk_sizes, zeros

Tensors = tuple[Tensor, ...]
# This step's drives, the state and the weights, to the next state.
Step = Callable[[Tensors, Tensors, Tensors], Tensors]
_CHUNK = 8  # steps


def scan(
    step: Step, drives: Tensors, weights: Tensors, batch: int, training: bool, cells: int = 1, keep: int = 0
) -> Tensor:
    """Run `step` over drives [T * B, H] from a zero state, and return cell `keep`'s outputs [T * B, H].

    Each cell has, in turn: a state h, c; drives for its three gates and its candidate; their four `U`; and
    three peepholes. A gated cell has one more drive and `Ug`, and a coupled cell then its partner's `U`.
    """
    # Each shape takes a second to compile, and then runs five times as fast. That pays for full batches in
    # training and in bulk reading, and for the whole chunks of one long text.
    rows, full = drives[0].shape[0], batch >= 64 and batch & (batch - 1) == 0
    compiled_from = _CHUNK if batch == 1 and rows >= 128 else _CHUNK + 1
    if full and (training or rows > 16_384):
        compiled_from = 1
    return _Scan.apply((step, compiled_from, len(drives), batch, cells, keep), *drives, *weights)


@cache
def _unrolled(step: Step) -> Callable[..., Tensors]:
    def run(drives: int, states: int, *tensors: Tensor) -> Tensors:
        state, weights = tensors[drives : drives + states], tensors[drives + states :]
        by_step = [ops.split(rows, state[0].shape[0]) for rows in tensors[:drives]]
        history: Tensors = ()
        for t in range(len(by_step[0])):
            state = step([steps[t] for steps in by_step], state, weights)  # type: ignore[arg-type]
            history += state
        return (ops.stack(history), *state)

    return run


@cache
def _compiled(step: Step) -> Callable[..., Tensors]:
    return ms.jit(_unrolled(step))


class _Scan(ms._Function):
    @staticmethod
    def forward(context: Any, plan: tuple, *tensors: Tensor) -> Tensor:
        step, compiled_from, count, batch, cells, keep = plan
        arrays = [tensor.asnumpy() for tensor in tensors]
        hidden, weights = arrays[0].shape[1], [Tensor.from_numpy(array.copy()) for array in arrays[count:]]
        state, start = [zeros(batch, hidden)] * (2 * cells), 0
        history = [part.asnumpy() for part in state]  # every h and c, step after step
        for steps in chunk_sizes(len(arrays[0]) // batch, _CHUNK):
            run = _compiled(step) if steps >= compiled_from else _unrolled(step)
            rows = slice(start * batch, (start + steps) * batch)
            chunk = [Tensor.from_numpy(drive[rows]) for drive in arrays[:count]]
            states, *state = run(count, len(state), *chunk, *state, *weights)
            history += list(states.asnumpy())
            start += steps
        context.kept = arrays[:count], arrays[count:], history, cells, keep
        return Tensor.from_numpy(np.concatenate(history[2 * (cells + keep) :: 2 * cells]))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple:
        return None, *map(Tensor.from_numpy, _through_time(gradient.asnumpy(), *context.kept))


def _through_time(
    by_output: np.ndarray, drives: list, weights: list, history: list, cells: int, keep: int
) -> list[np.ndarray]:
    """The gradients of the drives, then of the weights. `by_x` is the gradient with respect to `x`."""
    by_drives, by_weights = [np.empty_like(x) for x in drives], [np.zeros_like(u) for u in weights]
    x, by_x, u, by_u = (
        [group[m * len(group) // cells : (m + 1) * len(group) // cells] for m in range(cells)]
        for group in (drives, by_drives, weights, by_weights)
    )
    batch, is_gated = len(history[0]), len(x[0]) == 5
    by_h, by_c = ([np.zeros_like(history[0]) for _ in range(cells)] for _ in "hc")
    for t in reversed(range(len(by_output) // batch)):
        rows, before = slice(t * batch, (t + 1) * batch), history[2 * cells * t : 2 * cells * (t + 2)]
        h, by_next_h, by_h = before[0::2], by_h, [np.zeros_like(history[0]) for _ in range(cells)]
        by_next_h[keep] += by_output[rows]
        for m in range(cells):
            # The step's values are cheaper to work out again than to store.
            c, next_c = before[2 * m + 1], before[2 * (cells + m) + 1]
            peeped = c, c, next_c
            i, f, o = [_sigmoid(x[m][n][rows] + h[m] @ u[m][n] + u[m][4 + n] * peeped[n]) for n in range(3)]
            sources = [(m, 3), (1 - m, 8)][:cells]  # the cells that the candidate reads, and through which U
            terms = [h[source] @ u[m][place] for source, place in sources]
            shares = [
                _sigmoid(x[m][4][rows] + h[source] @ u[source][7]) if is_gated else 1 for source, _ in sources
            ]
            candidate = np.tanh(
                sum((share * term for share, term in zip(shares, terms, strict=True)), x[m][3][rows])
            )
            squashed = np.tanh(next_c)

            by_o = by_next_h[m] * squashed * o * (1 - o)
            by_next_c = by_c[m] + by_next_h[m] * o * (1 - squashed * squashed) + by_o * u[m][6]
            by_i, by_f = by_next_c * candidate * i * (1 - i), by_next_c * c * f * (1 - f)
            by_c[m] = by_next_c * f + by_i * u[m][4] + by_f * u[m][5]
            by_x[m][3][rows] = by_candidate = by_next_c * i * (1 - candidate * candidate)
            products = []  # each `h @ U` of the step: its gradient, whose h, whose U and which
            for n, by_gate in enumerate((by_i, by_f, by_o)):
                by_x[m][n][rows] = by_gate
                by_u[m][4 + n] += by_gate * peeped[n]
                products.append((by_gate, m, m, n))
            by_shares = []
            for (source, place), share, term in zip(sources, shares, terms, strict=True):
                products.append((by_candidate * share, source, m, place))
                if is_gated:
                    by_shares.append(by_candidate * term * share * (1 - share))
                    products.append((by_shares[-1], source, source, 7))
            if is_gated:
                by_x[m][4][rows] = sum(by_shares)
            for by_product, source, owner, place in products:
                by_h[source] += by_product @ u[owner][place].T
                by_u[owner][place] += h[source].T @ by_product
    return by_drives + by_weights


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)
