"""The step loop of the peephole cells.

Forwards it runs the cells' own step function, compiled a few steps at a time. Backwards it is written
out, which is three times faster than letting MindSpore record and replay every small operation.
"""

import linecache
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from trainers.nets.fast import operations
from trainers.nets.fast.backward import Backward, with_backward
from trainers.nets.fast.graph import Graph, Symbol
from trainers.nets.fast.steps import chunks_of


class Cell(NamedTuple):
    """An LSTM at one step, in the paper's letters: gates i, f and o, the candidate c, and its own gate g."""

    h: Tensor  # the previous output and memory, [B, H]
    c: Tensor
    Wx_i: Tensor  # the drives, `W x + b`, [B, H]
    Wx_f: Tensor
    Wx_o: Tensor
    Wx_c: Tensor
    Wx_g: Tensor
    U_i: Tensor  # from the output, [H, H]
    U_f: Tensor
    U_o: Tensor
    U_c: Tensor
    U_g: Tensor
    U_partner: Tensor  # from the other cell's output to this one's candidate
    V_i: Tensor  # the peepholes, [1, H]
    V_f: Tensor
    V_o: Tensor


Step = Callable[..., tuple[Tensor, ...]]  # from cells to the next h and c of each
Layout = tuple[tuple[int, ...], ...]  # for each cell, each field's place in a flat list; -1 if it has none
_CHUNK = 8  # steps
_SOURCES = {
    "Add": "{} + {}",
    "Mul": "{} * {}",
    "MatMul": "matmul({}, {})",
    "Sigmoid": "sigmoid({})",
    "Tanh": "tanh({})",
}


def scan(
    step: Step, cells: list[dict[str, Tensor]], lengths: np.ndarray, training: bool, keep: int = 0
) -> Tensor:
    """Run `step` from a zero state, and return cell `keep`'s outputs [T * B, H].

    A cell is given as those fields of `Cell` that it has, with the drives of all steps, [T * B, H].
    """
    fields = [(m, name) for m, cell in enumerate(cells) for name in cell]
    driven = [(m, name) for m, name in fields if name.startswith("Wx")]
    fixed = [field for field in fields if field not in driven]
    order = [*driven, *[(m, name) for m in range(len(cells)) for name in "hc"], *fixed]
    places = {field: place for place, field in enumerate(order)}
    layout = tuple(tuple(places.get((m, name), -1) for name in Cell._fields) for m in range(len(cells)))
    drives, weights = ([cells[m][name] for m, name in part] for part in (driven, fixed))
    if isinstance(lengths, Symbol):
        weights = list(map(lengths.graph.symbol, weights))
        return lengths.graph.loop(
            lambda *now: step(*_cells(layout, [*now, *weights])), drives, 2 * len(cells), 2 * keep
        )
    # Each shape takes a second to compile, and then runs five times as fast. That pays for full batches in
    # training and in bulk reading, and for the whole chunks of one long text.
    rows, batch = drives[0].shape[0], len(lengths)
    compiled_from = _CHUNK if batch == 1 and rows >= 128 else _CHUNK + 1
    if batch >= 64 and batch.bit_count() == 1 and (training or rows > 16_384):
        compiled_from = 1
    return _scan(*drives, *weights, (step, layout, len(drives), batch, compiled_from, keep))


def _cells(layout: Layout, values: Sequence) -> list[Cell]:
    return [Cell(*[values[place] if place >= 0 else None for place in places]) for places in layout]


def _flattened(step: Step, layout: Layout) -> Callable[..., tuple[Tensor, ...]]:
    """`step` as source on a flat list of tensors: compiled as it is, a `Cell` makes it ten times slower."""
    graph, names = Graph(), [f"tensor_{place}" for place in range(max(map(max, layout)) + 1)]
    state = step(*_cells(layout, [Symbol(graph, name, 1) for name in names]))
    lines = [
        f"def flat({', '.join(names)}):\n",
        *[f"    {node.output} = {_SOURCES[node.operation].format(*node.inputs)}\n" for node in graph.nodes],
        f"    return {', '.join(part.name for part in state)}\n",
    ]
    file, defined = f"<{step.__name__}>", dict(vars(operations))
    linecache.cache[file] = 0, None, lines, file  # where the compiler reads it
    exec(compile("".join(lines), file, "exec"), defined)
    return defined["flat"]


@cache
def _unrolled(step: Step, layout: Layout, drives: int, compiled: bool) -> Callable[..., tuple[Tensor, ...]]:
    states, flat = 2 * len(layout), _flattened(step, layout)

    def run(*tensors: Tensor) -> tuple[Tensor, ...]:
        state, weights = tensors[drives : drives + states], tensors[drives + states :]
        sequences = [ops.split(rows, state[0].shape[0]) for rows in tensors[:drives]]
        history: tuple[Tensor, ...] = ()
        for t in range(len(sequences[0])):
            state = flat(*[steps[t] for steps in sequences], *state, *weights)
            history += state
        return (ops.stack(history), *state)

    return ms.jit(run) if compiled else run


@with_backward
def _scan(*arguments: Tensor) -> tuple[Tensor, Backward]:
    *tensors, (step, layout, count, batch, compiled_from, keep) = arguments
    arrays, states = [tensor.asnumpy() for tensor in tensors], 2 * len(layout)
    drives = [drive.reshape(-1, batch, drive.shape[1]) for drive in arrays[:count]]  # [T, B, H]
    steps, _, hidden = drives[0].shape
    # A peephole is repeated for each text, as broadcasting is slow.
    weights = [np.repeat(weight, batch if len(weight) == 1 else 1, 0) for weight in arrays[count:]]
    state, constants = [operations.zeros(batch, hidden)] * states, list(map(Tensor.from_numpy, weights))
    history = [part.asnumpy() for part in state]  # every h and c, step after step
    for chunk in chunks_of(steps, _CHUNK):
        run = _unrolled(step, layout, count, chunk.stop - chunk.start >= compiled_from)
        now = [Tensor.from_numpy(drive[chunk].reshape(-1, hidden)) for drive in drives]
        passed, *state = run(*now, *state, *constants)
        history += list(passed.asnumpy())

    def backward(by_outputs: np.ndarray) -> list[np.ndarray]:
        by_drives, by_weights = list(map(np.empty_like, drives)), list(map(np.zeros_like, weights))
        by_state = np.zeros((states, batch, hidden), np.float32)
        for t in reversed(range(steps)):
            by_next, by_state = by_state, np.zeros_like(by_state)
            by_next[2 * keep] += by_outputs[t * batch : (t + 1) * batch]
            before, after = (history[states * n : states * (n + 1)] for n in (t, t + 1))
            cells = _cells(layout, [*[drive[t] for drive in drives], *before, *weights])
            by_cells = _cells(layout, [*[by_drive[t] for by_drive in by_drives], *by_state, *by_weights])
            for m in range(len(cells)):
                _step_back(cells, by_cells, m, after[2 * m + 1], *by_next[2 * m : 2 * m + 2])
        return [
            by.sum(0, keepdims=True) if len(array) == 1 else by.reshape(array.shape)
            for by, array in zip(by_drives + by_weights, arrays, strict=True)
        ]

    return Tensor.from_numpy(np.concatenate(history[states + 2 * keep :: states])), backward


def _step_back(
    cells: list[Cell], by_cells: list[Cell], m: int, next_c: Tensor, by_next_h: Tensor, by_next_c: Tensor
) -> None:
    """Add cell `m`'s step to the gradients. Its values are cheaper to work out again than to store."""
    cell, by, is_gated = cells[m], by_cells[m], cells[m].U_g is not None
    i = _sigmoid(cell.Wx_i + cell.h @ cell.U_i + cell.V_i * cell.c)
    f = _sigmoid(cell.Wx_f + cell.h @ cell.U_f + cell.V_f * cell.c)
    o = _sigmoid(cell.Wx_o + cell.h @ cell.U_o + cell.V_o * next_c)
    # The candidate reads this cell's output and any partner's, each through its own U and its own gate.
    sources = [(m, cell.U_c, by.U_c), (1 - m, cell.U_partner, by.U_partner)][: len(cells)]
    terms = [cells[n].h @ U for n, U, _ in sources]
    gates = [_sigmoid(cell.Wx_g + cells[n].h @ cells[n].U_g) if is_gated else 1 for n, _, _ in sources]
    candidate, squashed = np.tanh(sum(map(np.multiply, gates, terms), cell.Wx_c)), np.tanh(next_c)

    by.Wx_o[:] = by_next_h * squashed * o * (1 - o)
    by_next_c = by_next_c + by_next_h * o * (1 - squashed * squashed) + by.Wx_o * cell.V_o
    by.Wx_i[:] = by_next_c * candidate * i * (1 - i)
    by.Wx_f[:] = by_next_c * cell.c * f * (1 - f)
    by.Wx_c[:] = by_next_c * i * (1 - candidate * candidate)
    by.c[:] = by_next_c * f + by.Wx_i * cell.V_i + by.Wx_f * cell.V_f
    for by_V, by_gate, c in (by.V_i, by.Wx_i, cell.c), (by.V_f, by.Wx_f, cell.c), (by.V_o, by.Wx_o, next_c):
        by_V += by_gate * c
    # Each `h @ U` of the step: its gradient, whose h, the U and its gradient.
    products = [
        (by.Wx_i, m, cell.U_i, by.U_i),
        (by.Wx_f, m, cell.U_f, by.U_f),
        (by.Wx_o, m, cell.U_o, by.U_o),
    ]
    by_gates = []
    for (n, U, by_U), gate, term in zip(sources, gates, terms, strict=True):
        products.append((by.Wx_c * gate, n, U, by_U))
        if is_gated:
            by_gates.append(by.Wx_c * term * gate * (1 - gate))
            products.append((by_gates[-1], n, cells[n].U_g, by_cells[n].U_g))
    if is_gated:
        by.Wx_g[:] = sum(by_gates)
    for by_product, n, U, by_U in products:
        by_cells[n].h[:] += by_product @ U.T
        by_U += cells[n].h.T @ by_product


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)
