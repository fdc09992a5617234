"""What each fast layer of `nets` computes, said in standard operations on symbols.

The fast layers work out row numbers in NumPy, which no exported graph can do. While a network is traced,
each is replaced by the function of the same name here. The architectures' own code runs unchanged.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from trainers.exporting.graph import Symbol

_NEVER = 1e30  # taken off padding before a maximum


def take(rows: Any, numbers: Symbol) -> Symbol:
    return numbers.graph.apply("Gather", rows, numbers)


def matmul(rows: Symbol, weight: Any) -> Symbol:
    return rows.apply("MatMul", weight, width=rows.graph.symbol(weight).width)


def bias_add(rows: Symbol, bias: Any) -> Symbol:
    return rows + bias


def sigmoid(rows: Symbol) -> Symbol:
    return rows.apply("Sigmoid")


def tanh(rows: Symbol) -> Symbol:
    return rows.apply("Tanh")


def relu(rows: Symbol) -> Symbol:
    return rows.apply("Relu")


def two_sided(logits: Symbol) -> Symbol:
    return matmul(logits, [[0, 1]]) if logits.width == 1 else logits


def side_by_side(parts: list[Symbol]) -> Symbol:
    return parts[0].apply("Concat", *parts[1:], axis=-1, width=sum(part.width for part in parts))


def backwards(rows: Symbol, lengths: Symbol) -> Symbol:
    return rows.apply("ReverseSequence", lengths)


def pool(rows: Symbol, lengths: Symbol, how: str) -> Symbol:
    if how in ("first", "final"):
        return (backwards(rows, lengths) if how == "final" else rows).apply("First")
    if how == "max":
        return _highest(rows, column(lengths))
    return (rows * _within(rows, column(lengths))).apply("ReduceSum", axis=0) / column(lengths)


def weighted_sum(table: Any, ids: Symbol, weights: Symbol, starts: None) -> Symbol:
    """Here a bag is one row of `ids`, however long."""
    return (take(table, ids) * weights.apply("Unsqueeze")).apply("ReduceSum", axis=1)


def scan(
    step: Callable,
    drives: Sequence[Symbol],
    weights: Sequence,
    batch: int,
    training: bool,
    cells: int = 1,
    keep: int = 0,
) -> Symbol:
    graph = drives[0].graph
    constants = tuple(map(graph.symbol, weights))
    return graph.loop(lambda now, state: step(now, state, constants), drives, 2 * cells, 2 * keep)


def state_before_last(drives: Symbol, weight: Any, lengths: Symbol) -> Symbol:
    def step(now: list[Symbol], state: list[Symbol]) -> list[Symbol]:
        return [now[0] + matmul(state[0], weight), state[0]]

    return pool(drives.graph.loop(step, [drives], 2, 1), lengths, "final")


def lstm(layer: Any, rows: Symbol, batch: int) -> Symbol:
    zeros = matmul(rows.apply("Slice", start=0, stop=1), np.zeros((rows.width, layer.hidden)))
    weights = np.concatenate([layer.weight.asnumpy(), layer.bias.asnumpy()]).reshape(-1, 1, 1)
    return rows.apply("LSTM", zeros, weights, width=layer.hidden, inputs=rows.width, hidden=layer.hidden)


def max_convolution(layer: Any, rows: Symbol, lengths: Symbol) -> Symbol:
    shifted = [rows * _within(rows, column(lengths))]
    for _ in range(layer.width - 1):
        longer = shifted[-1].apply("Concat", rows.apply("Slice", start=0, stop=1) * 0, axis=0)
        shifted.append(longer.apply("Slice", start=1, stop=None))
    scores = matmul(side_by_side(shifted), layer.weight.asnumpy().T)
    return _highest(scores, relu(column(lengths) - layer.width) + 1) + layer.bias


def column(lengths: Symbol) -> Symbol:
    """Whole numbers [B] as floats [B, 1]."""
    return lengths.apply("Cast").apply("Unsqueeze")


def _within(rows: Symbol, counts: Symbol) -> Symbol:
    """[T, B, 1]: one at each text's first `counts` steps, and zero after."""
    ones = rows.apply("ReduceMax", axis=2, width=1).apply("Unsqueeze") * 0 + 1
    after = counts - ones.apply("CumSum")  # steps that follow this one
    return relu(after + 1) - relu(after)


def _highest(rows: Symbol, counts: Symbol) -> Symbol:
    return (rows + (_within(rows, counts) - 1) * _NEVER).apply("ReduceMax", axis=0)


FUNCTIONS = (
    take,
    matmul,
    bias_add,
    sigmoid,
    tanh,
    relu,
    two_sided,
    side_by_side,
    backwards,
    pool,
    weighted_sum,
    scan,
    state_before_last,
)
LAYERS = {"trainers.nets.lstm.LSTM": lstm, "trainers.nets.convolution.MaxConvolution": max_convolution}
