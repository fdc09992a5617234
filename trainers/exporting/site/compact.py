"""An ONNX model with its weights stored in fewer bytes. It still computes in float32.

Quantizing the activations too would make a text's answer depend on the others in its batch.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_FEWEST_WEIGHTS, _NARROWEST = 100_000, 32  # of a matrix that is worth quantizing
_BLOCK = 64  # rows of a product's weights that share a scale in each column


def quantize(model: onnx.ModelProto) -> bool:
    """Round the large matrices to 8 bits. Returns whether there were any."""
    graph = model.graph
    large = {
        weights.name: weights
        for weights in graph.initializer
        if len(weights.dims) == 2
        and min(weights.dims) >= _NARROWEST
        and np.prod(weights.dims) >= _FEWEST_WEIGHTS
    }
    nodes = []
    stored: dict[str, np.ndarray] = {}
    for node in graph.node:
        if node.op_type == "Gather" and (name := node.input[0]) in large:
            # Only the rows in use are widened: a multilingual table would take 384 MB.
            stored |= _rounded(f"{name}_rows", numpy_helper.to_array(large[name]), axis=1)
            (output,), ids = node.output, node.input[1]
            nodes += [
                helper.make_node("Gather", [f"{name}_rows_{part}", ids], [f"{output}_{part}"])
                for part in ("steps", "scales")
            ]
            nodes += _widened(output, output)
            continue
        if node.op_type == "MatMul" and (name := node.input[1]) in large:
            node.input[1] = f"{name}_matrix"
            if f"{name}_shape" not in stored:  # the runtime works this out once, as it loads
                matrix = numpy_helper.to_array(large[name])
                blocks = matrix.reshape(-1, len(matrix) if len(matrix) % _BLOCK else _BLOCK, matrix.shape[1])
                stored |= _rounded(name, blocks, axis=1) | {f"{name}_shape": np.array(matrix.shape, np.int64)}
                nodes += _widened(name, f"{name}_blocks")
                nodes.append(
                    helper.make_node("Reshape", [f"{name}_blocks", f"{name}_shape"], [node.input[1]])
                )
        nodes.append(node)
    used = _names_read(nodes)
    kept = [weights for weights in graph.initializer if weights.name in used]
    _replace(graph, nodes, kept + [numpy_helper.from_array(values, name) for name, values in stored.items()])
    return bool(stored)


def halve(model: onnx.ModelProto) -> None:
    """Store in half precision the weights that lose nothing by it: TextLab keeps what it trains that way."""
    casts, stored = [], []
    for weights in model.graph.initializer:
        if weights.data_type == TensorProto.FLOAT and np.prod(weights.dims) > _NARROWEST:
            values = numpy_helper.to_array(weights)
            if np.array_equal(halves := values.astype(np.float16), values):
                name = weights.name
                casts.append(helper.make_node("Cast", [f"{name}_half"], [name], to=TensorProto.FLOAT))
                weights = numpy_helper.from_array(halves, f"{name}_half")
        stored.append(weights)
    _replace(model.graph, [*casts, *model.graph.node], stored)


def _rounded(name: str, values: np.ndarray, axis: int) -> dict[str, np.ndarray]:
    """Whole steps from -127 to 127, and the size of a step for each line along `axis`."""
    from onnxruntime.quantization.quant_utils import quantize_nparray  # slow to import

    scales = np.maximum(np.abs(values).max(axis, keepdims=True) / 127, np.finfo(np.float32).tiny)
    return {f"{name}_steps": quantize_nparray(TensorProto.INT8, values, scales, 0), f"{name}_scales": scales}


def _widened(name: str, output: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("Cast", [f"{name}_steps"], [f"{name}_wide"], to=TensorProto.FLOAT),
        helper.make_node("Mul", [f"{name}_wide", f"{name}_scales"], [output]),
    ]


def _names_read(nodes: list[onnx.NodeProto]) -> set[str]:
    """By the nodes, and by the steps of their loops."""
    steps = [step for node in nodes for attribute in node.attribute for step in attribute.g.node]
    return {name for node in [*nodes, *steps] for name in node.input}


def _replace(graph: onnx.GraphProto, nodes: list[onnx.NodeProto], weights: list[TensorProto]) -> None:
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, weights))
