"""A record of what a network computes, made by running it on symbols in place of numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partialmethod
from typing import Any

import numpy as np

from trainers.data.cache import digest
from trainers.errors import UserError


@dataclass(frozen=True)
class Node:
    operation: str  # ONNX's name for it, where it has one
    inputs: tuple[str, ...]
    output: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Body:
    """One step of a loop over time. Its arguments are the state, then this step of each drive."""

    arguments: list[str]
    nodes: list[Node]
    next_state: list[str]
    kept: int  # the part of the state that is collected


@dataclass(frozen=True, eq=False)
class Symbol:
    """Stands for an array of any batch size and length. Sequences are [T, B, width]."""

    graph: "Graph"
    name: str
    width: int  # of the last axis, where that is fixed

    def apply(self, operation: str, *others: Any, width: int = 0, **details: Any) -> "Symbol":
        return self.graph.apply(operation, self, *others, width=width, **details)

    def _combined(self, operation: str, other: Any) -> "Symbol":
        return self.apply(operation, other, width=max(self.width, self.graph.symbol(other).width))

    __add__ = __radd__ = partialmethod(_combined, "Add")
    __mul__ = __rmul__ = partialmethod(_combined, "Mul")
    __sub__ = partialmethod(_combined, "Sub")
    __truediv__ = partialmethod(_combined, "Div")

    def __rtruediv__(self, other: float) -> "Symbol":
        return self.graph.symbol(other)._combined("Div", self)

    @property
    def T(self) -> "Symbol":
        return self.apply("Transpose", perm=(1, 0))

    @property
    def shape(self) -> tuple[None, int]:
        return None, self.width

    def column(self) -> "Symbol":
        """Whole numbers [B] as floats [B, 1]."""
        return self.apply("Cast").apply("Unsqueeze")

    def counted(self) -> "Symbol":
        """[T, B, 1]: this sequence's steps, numbered from 1."""
        return (self.apply("ReduceMax", axis=2, width=1).apply("Unsqueeze") * 0 + 1).apply("CumSum")

    def within(self, counts: "Symbol") -> "Symbol":
        """[T, B, 1]: one at the first `counts` [B, 1] steps of each text of this sequence, and zero after."""
        after = counts - self.counted()  # steps that follow this one
        return (after + 1).apply("Relu") - after.apply("Relu")

    def ruled_out(self, counts: "Symbol") -> "Symbol":
        """[T, B, 1]: added before a maximum or a softmax, it leaves only the steps `within` the counts."""
        return (self.within(counts) - 1) * 1e30


@dataclass
class Graph:
    inputs: dict[str, tuple[type, list[str]]] = field(default_factory=dict)  # type, and names of the axes
    outputs: dict[str, Symbol] = field(default_factory=dict)
    constants: dict[str, np.ndarray] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    _made: dict[str, Symbol] = field(default_factory=dict)  # so that what tasks share is computed once

    def input(self, name: str, kind: type, *axes: str) -> Symbol:
        self.inputs[name] = kind, list(axes)
        return Symbol(self, name, 1)

    def symbol(self, value: Any) -> Symbol:
        """A symbol as it is; a weight, an array or a number as a constant."""
        if isinstance(value, Symbol):
            return value
        array = np.asarray(value.asnumpy() if hasattr(value, "asnumpy") else value, np.float32)
        name = f"weight_{digest([array, array.shape])[:12]}"
        self.constants[name] = array
        return Symbol(self, name, array.shape[-1] if array.ndim else 1)

    def apply(self, operation: str, *arguments: Any, width: int = 0, **details: Any) -> Symbol:
        symbols = list(map(self.symbol, arguments))
        names = tuple(symbol.name for symbol in symbols)
        width = width or symbols[1 if operation == "MatMul" else 0].width
        key = digest([operation, names, details])
        if key not in self._made:
            self._made[key] = Symbol(self, f"value_{len(self._made)}", width)
            self.nodes.append(Node(operation, names, self._made[key].name, details))
        return self._made[key]

    def refuse_over(self, most_bytes: int, kind_of: str) -> None:
        if (size := sum(values.nbytes for values in self.constants.values())) > most_bytes:
            raise UserError(
                f"{kind_of} file holds {most_bytes / 1e9:.1f} GB, and this model takes {size / 1e9:.1f} GB. "
                "Export it as a zip or a Space."
            )

    def loop(
        self, step: Callable[..., Sequence[Symbol]], drives: Sequence[Symbol], states: int, kept: int
    ) -> Symbol:
        """Run `step(*drives, *state)` over time from a zero state, and collect part `kept` of the state."""
        zeros = drives[0].apply("First") * 0
        arguments = [
            Symbol(self, f"step_{len(self._made)}_{number}", zeros.width)
            for number in range(states + len(drives))
        ]
        outer, self.nodes = self.nodes, []
        following = step(*arguments[states:], *arguments[:states])
        body = Body([a.name for a in arguments], self.nodes, [part.name for part in following], kept)
        self.nodes = outer
        return self.apply("Scan", *[zeros] * states, *drives, body=body)
