"""The fast layers and the gated cells against plain NumPy readings of their equations.

Each network is held to them twice: on the fast layers, and on their plain meanings in ONNX Runtime.
Gradients are checked against central differences of the reference, in double precision.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import mindspore as ms
import numpy as np
import onnxruntime
import pytest
from mindspore import Tensor

from trainers.data.features.batches import Bags
from trainers.errors import UserError
from trainers.exporting.onnx_file import write_onnx
from trainers.nets import options as kinds
from trainers.nets.fast.graph import Graph
from trainers.nets.options import Sizes
from trainers.nets.runtime import on_network_thread

WORDS, D, H = 12, 3, 4
SHAPE = {"embedding_size": D, "hidden_size": H}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def linear(w, name, x):
    return x @ w[f"{name}.weight"] + w[f"{name}.bias"]


def lstm(w, name, inputs):
    size = inputs.shape[1]
    from_input, from_state = np.split(w[f"{name}.weight"], [4 * H * size])
    h = c = np.zeros(H)
    outputs = []
    for x in inputs:
        total = from_input.reshape(4 * H, size) @ x + from_state.reshape(4 * H, H) @ h + w[f"{name}.bias"]
        i, f, g, o = np.split(total, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        outputs.append(h)
    return np.array(outputs)


def both_ways(w, name, inputs):
    return np.hstack([lstm(w, f"{name}.rightward", inputs), lstm(w, f"{name}.leftward", inputs[::-1])[::-1]])


def bilstm(w, ids, task, options):
    states = w["embedding.table"][ids]
    for depth in range(options.layers):
        states = both_ways(w, f"layers.{depth}", states)
    pooled = {
        "max": states.max(0),
        "mean": states.mean(0),
        "final": np.concatenate([states[-1, :H], states[0, H:]]),
        "ends": np.concatenate([states[0, :H], states[-1, :H], states[-1, H:], states[0, H:]]),
    }
    return linear(w, f"heads.outputs.{task}", pooled[options.pooling])


def textcnn(w, ids, task, options):
    pooled = []
    for number, width in enumerate(options.widths):
        words = np.pad(w["embedding.table"][ids], ((0, max(0, width - len(ids))), (0, 0)))
        windows = np.array([words[start : start + width].ravel() for start in range(len(words) - width + 1)])
        activations = windows @ w[f"convolutions.{number}.weight"].T + w[f"convolutions.{number}.bias"]
        pooled.append(np.maximum(activations, 0).max(0))
    return linear(w, f"heads.outputs.{task}", np.concatenate(pooled))


def elman(w, ids, task, options):
    def layer(name, joined):
        return joined @ np.vstack([w[f"{name}.letter_weight"], w[f"{name}.state_weight"]]) + w[f"{name}.bias"]

    state = np.zeros(H)
    for letter in ids:
        joined = np.concatenate([np.eye(WORDS)[letter], state])
        state, output = layer("to_state", joined), layer(f"to_output.{task}", joined)
    return output


def peephole_step(w, name, x, h, c, candidate_terms):
    drives, u, v = (
        [linear(w, f"{name}.from_input.{n}", x) for n in range(4)],
        w[f"{name}.from_state"],
        w[f"{name}.peepholes"][:, 0],
    )
    i = sigmoid(drives[0] + h @ u[0] + v[0] * c)
    f = sigmoid(drives[1] + h @ u[1] + v[1] * c)
    c = f * c + i * np.tanh(drives[3] + candidate_terms)
    o = sigmoid(drives[2] + h @ u[2] + v[2] * c)
    return o * np.tanh(c), c


def head(w, task, states, options):
    return linear(w, f"heads.outputs.{task}", states[-1] if options.pooling == "final" else np.max(states, 0))


def uniform(w, ids, task, options):
    inputs = w["embedding.table"][ids]
    if options.architecture == "uniform":
        inputs = np.hstack([w[f"own_embeddings.{task}.table"][ids], inputs])
    h = c = np.zeros(H)
    states = []
    for x in inputs:
        h, c = peephole_step(w, "lstm", x, h, c, h @ w["lstm.from_state"][3])
        states.append(h)
    return head(w, task, states, options)


def coupled(w, ids, task, options):
    h, c, states = np.zeros((2, H)), np.zeros((2, H)), []
    for x in w["embedding.table"][ids]:
        following = []
        for m in range(2):
            terms = 0
            for i in range(2):
                gate = sigmoid(
                    linear(w, f"lstms.{m}.gate_from_input", x) + h[i] @ w[f"lstms.{i}.gate_from_state"]
                )
                terms += gate * (
                    h[i] @ (w[f"lstms.{m}.from_state"][3] if i == m else w[f"lstms.{m}.from_partner"])
                )
            following.append(peephole_step(w, f"lstms.{m}", x, h[m], c[m], terms))
        h, c = np.array(following).transpose(1, 0, 2)
        states.append(h[task])
    return head(w, task, states, options)


def shared_gates(w, ids, task):
    inputs, name = w["embedding.table"][ids], f"lstms.{task}"
    outputs = both_ways(w, "shared", inputs)
    return sigmoid(
        linear(w, f"{name}.gate_from_input", inputs) + outputs @ w[f"{name}.gate_from_shared"]
    ), outputs


def shared(w, ids, task, options):
    name, states = f"lstms.{task}", []
    h = c = np.zeros(H)
    for x, shared_gate, shared_output in zip(
        w["embedding.table"][ids], *shared_gates(w, ids, task), strict=True
    ):
        gate = sigmoid(linear(w, f"{name}.gate_from_input", x) + h @ w[f"{name}.gate_from_state"])
        terms = gate * (h @ w[f"{name}.from_state"][3]) + shared_gate * (
            shared_output @ w[f"{name}.from_shared"]
        )
        h, c = peephole_step(w, name, x, h, c, terms)
        states.append(h)
    return head(w, task, states, options)


def random_network(options, classes=(3, 2)):
    rng = np.random.default_rng(1)
    network = options.build(Sizes(WORDS, classes), rng)
    network.load({name: rng.normal(0, 0.4, values.shape) for name, values in network.weights().items()})
    return network, {name: values.astype(np.float64) for name, values in network.weights().items()}


def plainly(function, *arrays):
    """What `function` means on symbols, worked out for these arrays."""
    graph, named = Graph(), {f"input_{number}": array for number, array in enumerate(arrays)}
    symbols = [graph.input(name, array.dtype.type, *[None] * array.ndim) for name, array in named.items()]
    graph.outputs["result"] = function(*symbols)
    with TemporaryDirectory() as folder:
        write_onnx(graph, path := Path(folder, "graph.onnx"))
        return onnxruntime.InferenceSession(path).run(None, named)[0]


def check(network, weights, inputs, task, reference):
    rng = np.random.default_rng(2)
    expected = reference(weights)
    np.testing.assert_allclose(network.answer(inputs, task), expected, atol=2e-5, rtol=1e-4)

    network.set_train(True)  # the path that training takes
    mix = rng.normal(size=expected.shape).astype(np.float32)
    trainable = network.trainable(task)
    mixed, gradients = ms.value_and_grad(
        lambda: network(*inputs, task) * Tensor(mix), None, list(trainable.values())
    )()
    np.testing.assert_allclose(mixed.asnumpy(), expected * mix, atol=1e-4, rtol=1e-4)
    for name, gradient in zip(trainable, gradients, strict=True):
        nudge = rng.normal(size=gradient.shape) * 1e-7
        up, down = (reference(weights | {name: weights[name] + sign * nudge}) for sign in (1, -1))
        assert (gradient.asnumpy() * nudge).sum() * 1e7 == pytest.approx(
            ((up - down) * mix).sum() / 2e-7, rel=2e-3, abs=2e-4
        ), name


MIXED = [1, 2, 7, 43]  # shorter than a filter, and longer than an LSTM's chunk
CASES = [
    *[(kinds.BiLSTMOptions(**SHAPE, pooling=how), bilstm, MIXED) for how in ("max", "mean")],
    *[(kinds.BiLSTMOptions(**SHAPE, pooling=how, layers=2), bilstm, MIXED) for how in ("final", "ends")],
    (kinds.TextCNNOptions(embedding_size=D, widths=(1, 3, 5), filters=6), textcnn, MIXED),
    (kinds.ElmanOptions(hidden_size=H), elman, [1, 2, 7, 11]),
    (kinds.SingleOptions(**SHAPE, pooling="final"), uniform, [1, 2, 11]),
    (kinds.UniformOptions(**SHAPE), uniform, [1, 2, 11]),
    (kinds.CoupledOptions(**SHAPE), coupled, [1, 2, 11]),
    (kinds.SharedOptions(**SHAPE), shared, [1, 2, 11]),
    # A full batch takes the compiled step loop; two chunks of it carry the state across.
    (kinds.SharedOptions(**SHAPE), shared, [16] + [1] * 63),
    (kinds.CoupledOptions(**SHAPE), coupled, [8] + [1] * 63),
]


@pytest.mark.parametrize(
    ("options", "one_text", "lengths"), CASES, ids=lambda case: getattr(case, "architecture", "")
)
@on_network_thread
def test_values_and_gradients(options, one_text, lengths):
    network, weights = random_network(options)
    ids = np.random.default_rng(3).integers(2, WORDS, (len(lengths), max(lengths)), np.int32)

    def reference(w):
        return np.array(
            [one_text(w, row[:length], 1, options) for row, length in zip(ids, lengths, strict=True)]
        )

    inputs = ids, np.array(lengths, np.int32)
    check(network, weights, inputs, 1, reference)
    plain = plainly(lambda *symbols: network.traced(symbols, 1), *inputs)
    np.testing.assert_allclose(plain, reference(weights), atol=2e-5, rtol=1e-4)
    roles = {name: weight.role for name, weight in network.parameters_and_names()}
    for name, role in roles.items():
        assert (role == "bias", role == "embedding") == (name.endswith("bias"), "embedding" in name), name


@on_network_thread
def test_a_network_with_a_layer_that_has_no_plain_meaning_is_not_exported():
    network, _ = random_network(kinds.TextCNNOptions(embedding_size=D))
    network.embedding.forward_hook = ms.ops.erf
    with pytest.raises(UserError, match="TextCNN network has a layer that ONNX and MindIR"):
        plainly(lambda *symbols: network.traced(symbols, 0), np.ones((1, 2), np.int32), np.ones(1, np.int32))


@on_network_thread
def test_bag_of_ngrams():
    network, weights = random_network(kinds.NgramOptions(), classes=(3,))
    rng = np.random.default_rng(3)
    offsets = np.array([0, 3, 3, 73, 80])  # one bag is empty, and one takes several lines
    bags = Bags(rng.integers(1, WORDS, 80, np.int32), offsets, rng.random(80, np.float32))

    def reference(w):
        rows = np.split(bags.weights[:, None] * w["bags.0.table"][bags.ids], offsets[1:-1])
        return np.array([part.sum(0) for part in rows]) + w["bags.0.bias"]

    check(network, weights, bags.padded(np.arange(4)), 0, reference)
    third = bags.ids[None, 3:73], bags.weights[None, 3:73]
    plain = plainly(lambda *symbols: network.traced((*symbols, None), 0), *third)
    np.testing.assert_allclose(plain[0], reference(weights)[2], atol=2e-5)


@on_network_thread
def test_the_pictured_gate_is_the_one_in_the_equations():
    network, weights = random_network(kinds.SharedOptions(**SHAPE))
    ids = np.array([[3, 9, 4, 7, 5]], np.int32)
    openings = network.gate_openings(ids, np.array([5]), 1).asnumpy()
    np.testing.assert_allclose(openings, shared_gates(weights, ids[0], 1)[0], atol=1e-5)


@on_network_thread
def test_the_language_model_cannot_see_the_word_that_it_guesses():
    network, _ = random_network(kinds.LanguageModelOptions(**SHAPE), classes=(5,))
    ids, steps = np.array([[3, 9, 4, 7, 5]], np.int32), np.array([[1], [2]])
    other = np.array([[3, 9, 8, 7, 5]], np.int32)  # the middle word is next after step 1, in both directions
    before, after = (network.answer((words, np.array([5]), steps), 0) for words in (ids, other))
    np.testing.assert_array_equal(before[[0, 2]], after[[0, 2]])
    assert np.abs(before[[1, 3]] - after[[1, 3]]).max(1).min() > 1e-4
