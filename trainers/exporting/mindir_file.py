"""A graph as a MindIR file. MindSpore compiles only Python source, so the graph is written out as that."""

import runpy
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from trainers.nets.fast.graph import Graph, Node
from trainers.nets.runtime import on_network_thread

_MOST_BYTES = 1 << 30  # of weights; MindSpore would spread more over several files
_EXPRESSIONS = {
    "Add": "{0} + {1}",
    "Sub": "{0} - {1}",
    "Mul": "{0} * {1}",
    "Div": "{0} / {1}",
    # On flat rows: given a sequence, MindSpore would copy the weight for each of its steps.
    "MatMul": "ops.matmul({0}.reshape(-1, {1}.shape[0]), {1}).reshape({0}.shape[:-1] + {1}.shape[1:])",
    "Sigmoid": "ops.sigmoid({0})",
    "Sqrt": "ops.sqrt({0})",
    "Tanh": "ops.tanh({0})",
    "Relu": "ops.relu({0})",
    "Softmax": "ops.softmax({0}, -1)",
    "Gather": "ops.gather({0}, {1}, 0)",
    "BatchMatMul": "ops.bmm({0}, {1})",
    "LayerNormalization": "ops.LayerNorm(-1, -1, {epsilon})({0}, {1}, {2})[0]",
    "Transpose": "ops.transpose({0}, {perm})",
    "Reshape": "ops.reshape({0}, ({0}.shape[0], {0}.shape[1]) + {last})",
    "Whole": "ops.cast({0}, mindspore.int32)",
    "Cast": "ops.cast({0}, mindspore.float32)",
    "Unsqueeze": "ops.expand_dims({0}, -1)",
    "CumSum": "ops.cumsum({0}, 0)",
    "ReduceSum": "ops.ReduceSum()({0}, {axis})",
    "ReduceMax": "ops.ReduceMax()({0}, {axis})",
    "Concat": "ops.cat(({all},), {axis})",
    "First": "ops.gather({0}, self.zero, 0)",
    "Slice": "{0}[{start}:{stop}]",
    "ReverseSequence": "ops.reverse_sequence({0}, {1}, 0, 1)",
    "LSTM": "ops.LSTM({inputs}, {hidden}, 1, True, False, 0.0)({0}, {1}, {1}, {2})[0]",
}
_SOURCE = """\
import mindspore
from mindspore import nn, ops

class Model(nn.Cell):
    def construct(self, {inputs}):
        {lines}
        return ({outputs},)

export(Model())  # while this module is loaded, as the compiler looks names up in it
"""


@on_network_thread
def write_mindir(graph: Graph, path: Path) -> None:
    import mindspore as ms

    graph.refuse_over(_MOST_BYTES, "A MindIR")
    source = _SOURCE.format(
        inputs=", ".join(graph.inputs),
        lines="\n        ".join(_lines(graph.nodes, graph)),
        outputs=", ".join(value.name for value in graph.outputs.values()),
    )

    def export(model: ms.nn.Cell) -> None:
        model.zero = ms.Tensor(0, ms.int32)
        for name, values in graph.constants.items():
            setattr(model, name, ms.Parameter(ms.Tensor(values), name, requires_grad=False))
        inputs = [
            ms.Tensor(shape=[None] * len(axes), dtype=ms.int32 if kind is np.int32 else ms.float32)
            for kind, axes in graph.inputs.values()
        ]
        ms.export(model, *inputs, file_name=str(Path(scratch, "model")), file_format="MINDIR")

    # MindSpore also refuses to write to a path with a space or an accent in it.
    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "textlab_graph.py")).write_text(source)
        runpy.run_path(str(file), {"export": export}, file.stem)
        shutil.move(Path(scratch, "model.mindir"), path)


def _lines(nodes: list[Node], graph: Graph) -> Iterator[str]:
    for node in nodes:
        names = [f"self.{name}" if name in graph.constants else name for name in node.inputs]
        if node.operation != "Scan":
            expression = _EXPRESSIONS[node.operation].format(*names, all=", ".join(names), **node.details)
            yield f"{node.output} = {expression}"
            continue
        body = node.details["body"]
        states = len(body.next_state)
        state = ", ".join(body.arguments[:states])
        yield f"{state}, {node.output}, t = {', '.join(names[:states])}, {names[-1]} * 0, self.zero"
        yield f"while t < ops.TensorShape()({names[-1]})[0]:"
        for argument, drive in zip(body.arguments[states:], names[states:], strict=True):
            yield f"    {argument} = ops.gather({drive}, t, 0)"
        yield from (f"    {line}" for line in _lines(body.nodes, graph))
        yield f"    {state} = {', '.join(body.next_state)}"
        update = f"ops.reshape(t, (1, 1)), ops.expand_dims({body.arguments[body.kept]}, 0)"
        yield f"    {node.output}, t = ops.tensor_scatter_update({node.output}, {update}), t + 1"
