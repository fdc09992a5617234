"""A graph as an ONNX file. MindSpore's own exporter bakes the batch size and length in."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from trainers.nets.fast.graph import Body, Graph, Node

_OPSET, _IR_VERSION = 17, 8  # old enough for any runtime since 2022
_MOST_BYTES = 2_100_000_000  # of weights: a protocol buffer holds 2 GiB


def write_onnx(graph: Graph, path: Path) -> None:
    onnx.save(as_onnx(graph), path)


def as_onnx(graph: Graph) -> onnx.ModelProto:
    graph.refuse_over(_MOST_BYTES, "An ONNX")
    writer = _Writer(graph.constants)
    nodes = writer.nodes(graph.nodes)
    nodes += [helper.make_node("Identity", [value.name], [name]) for name, value in graph.outputs.items()]
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), axes)
        for name, (kind, axes) in graph.inputs.items()
    ]
    outputs = [_floats(name, ["batch", value.width]) for name, value in graph.outputs.items()]
    constants = [numpy_helper.from_array(values, name) for name, values in writer.constants.items()]
    return helper.make_model(
        helper.make_graph(nodes, "textlab", inputs, outputs, constants),
        producer_name="TextLab",
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )


def _floats(name: str, shape: list | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


class _Writer:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.constants: dict[str, np.ndarray] = {}  # those that the file's nodes use

    def nodes(self, nodes: list[Node]) -> list[onnx.NodeProto]:
        written = [part for node in nodes for part in self._translated(node)]
        used = {name for node in written for name in node.input}
        self.constants |= {name: values for name, values in self.weights.items() if name in used}
        return written

    def _translated(self, node: Node) -> list[onnx.NodeProto]:
        make, inputs, outputs, details = helper.make_node, list(node.inputs), [node.output], node.details
        match node.operation:
            case "Cast" | "Whole":
                kind = TensorProto.FLOAT if node.operation == "Cast" else TensorProto.INT32
                return [make("Cast", inputs, outputs, to=kind)]
            case "BatchMatMul":
                return [make("MatMul", inputs, outputs)]
            case "Reshape":  # a 0 keeps an axis as it is
                return [make("Reshape", [*inputs, self._integers([0, 0, *details["last"]])], outputs)]
            case "First":
                return [make("Gather", [*inputs, self._integers(0)], outputs)]
            case "CumSum":
                return [make("CumSum", [*inputs, self._integers(0)], outputs)]
            case "Unsqueeze":
                return [make("Unsqueeze", [*inputs, self._integers([-1])], outputs)]
            case "ReduceSum":
                return [make("ReduceSum", [*inputs, self._integers([details["axis"]])], outputs, keepdims=0)]
            case "ReduceMax":
                return [make("ReduceMax", inputs, outputs, axes=[details["axis"]], keepdims=0)]
            case "Slice":
                ends = [details["start"]], [details["stop"] or 1 << 62]
                return [make("Slice", [*inputs, *map(self._integers, ends)], outputs)]
            case "ReverseSequence":
                wide = make("Cast", inputs[1:], [f"{node.output}_lengths"], to=TensorProto.INT64)
                return [wide, make("ReverseSequence", [inputs[0], *wide.output], outputs)]
            case "LSTM":
                weights = self._lstm_weights(inputs[2], details["inputs"], details["hidden"])
                lstm = make(
                    "LSTM", [inputs[0], *weights], [f"{node.output}_all"], hidden_size=details["hidden"]
                )
                return [lstm, make("Squeeze", [*lstm.output, self._integers([1])], outputs)]
            case "Scan":
                body: Body = details["body"]
                last = [f"{node.output}_last_{number}" for number in range(len(body.next_state))]
                step, drives = self._step(body, node.output), len(inputs) - len(last)
                return [make("Scan", inputs, last + outputs, body=step, num_scan_inputs=drives)]
        return [make(node.operation, inputs, outputs, **details)]

    def _step(self, body: Body, name: str) -> onnx.GraphProto:
        results = {
            f"{name}_next_{n}": value
            for n, value in enumerate([*body.next_state, body.next_state[body.kept]])
        }
        nodes = self.nodes(body.nodes)
        nodes += [helper.make_node("Identity", [value], [result]) for result, value in results.items()]
        return helper.make_graph(nodes, name, list(map(_floats, body.arguments)), list(map(_floats, results)))

    def _lstm_weights(self, name: str, inputs: int, hidden: int) -> list[str]:
        """ONNX has the gates in the order input, output, forget, cell, and a second bias."""
        parts = np.split(self.weights[name].ravel(), np.cumsum([4 * hidden * inputs, 4 * hidden * hidden]))
        across, recurrent, bias = (
            part.reshape(4, -1)[[0, 3, 1, 2]].reshape(1, 4 * hidden, -1) for part in parts
        )
        both_biases = np.concatenate([bias, 0 * bias], 1)[..., 0]
        named = {f"{name}_input": across, f"{name}_recurrent": recurrent, f"{name}_bias": both_biases}
        self.constants |= named
        return list(named)

    def _integers(self, values: int | list[int]) -> str:
        self.constants[name := f"integers_{values}"] = np.array(values, np.int64)
        return name
