"""The encoder against a plain reading of its equations, one text at a time, in double precision."""

import json
import pickle
import subprocess
import sys

import mindspore as ms
import numpy as np
import onnxruntime
import pytest
from mindspore import Tensor
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from tests import made_up
from tests.tiny_encoder import part_names, write_encoder
from trainers.errors import UserError
from trainers.exporting.mindir_file import write_mindir
from trainers.exporting.onnx_file import write_onnx
from trainers.nets.bert import Block
from trainers.nets.bert_checkpoint import FAMILIES
from trainers.nets.fast.graph import Graph
from trainers.nets.fast.packing import Packing
from trainers.nets.fast.rowwise import gelu
from trainers.nets.options import BertOptions, Sizes
from trainers.nets.runtime import on_network_thread

POOLINGS = {"mean": lambda x: x.mean(0), "cls": lambda x: x[0], "max": lambda x: x.max(0)}
LENGTHS = [5, 64, 1, 16, 17, 5, 30, 9]  # unsorted, in several of attention's groups, and up to the limit


def built(folder, **options):
    return BertOptions(folder=folder, **options).build(Sizes(0, ()), np.random.default_rng(0))


def batch(lengths, width=0):
    """The padding is made of real words, so that reading any of it would show."""
    ids = np.random.default_rng(1).integers(0, 100, (len(lengths), width or max(lengths)), np.int32)
    return ids, np.array(lengths, np.int32)


def published(folder):
    weights = {name: values.astype(float) for name, values in load_file(folder / "model.safetensors").items()}
    return weights, json.loads((folder / "config.json").read_text())


def norm(w, config, name, x):
    spread = np.sqrt(x.var(1, keepdims=True) + config.get("layer_norm_eps", 1e-12))
    return (x - x.mean(1, keepdims=True)) / spread * w[f"{name}.weight"] + w[f"{name}.bias"]


def layer(w, config, number, x):
    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    *three, output, first_norm, widen, narrow, second_norm = part_names(config["model_type"], number)
    heads = zip(*(np.split(linear(name, x), 2, 1) for name in three), strict=True)
    heard = np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, 1) @ v for q, k, v in heads])
    x = norm(w, config, first_norm, x + linear(output, heard))
    inner = linear(widen, x)
    if config.get("hidden_act") == "relu":
        inner = np.maximum(inner, 0)
    else:
        inner = inner * (1 + np.tanh((2 / np.pi) ** 0.5 * (inner + 0.044715 * inner**3))) / 2
    return norm(w, config, second_norm, x + linear(narrow, inner))


def reference(w, config, ids, lengths):
    """For each text, its states [3, T, D] after the embeddings and after each layer."""
    texts = []
    for row, length in zip(ids, lengths, strict=True):
        first = 2 if "roberta" in config["model_type"] else 0
        x = w["embeddings.word_embeddings.weight"][row[:length]]
        x = x + w["embeddings.position_embeddings.weight"][first : first + length]
        x = x + w.get("embeddings.token_type_embeddings.weight", [0])[0]
        states = [norm(w, config, "embeddings.LayerNorm", x)]
        for number in range(2):
            states.append(layer(w, config, number, states[-1]))
        texts.append(np.array(states))
    return texts


def pooled(texts, how, depths=(1, 2)):
    return np.array([np.concatenate([POOLINGS[how](states[depth]) for depth in depths]) for states in texts])


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path)


@pytest.mark.parametrize("family", FAMILIES)
@on_network_thread
def test_pooled_vectors_and_token_states(tmp_path, family):
    inputs = batch(LENGTHS, width=70)
    texts = reference(*published(write_encoder(tmp_path, family)), *inputs)
    for how in POOLINGS:
        np.testing.assert_allclose(
            built(tmp_path, pooling=how).answer(inputs, 0), pooled(texts, how), atol=2e-5
        )
    bert, packing = built(tmp_path, depth=1), Packing(inputs[1])
    np.testing.assert_allclose(bert.answer(inputs, 0), pooled(texts, "mean", [1]), atol=2e-5)
    for depth in range(3):
        expected = np.concatenate([states[depth] for states in texts])
        np.testing.assert_allclose(packing.states(bert.rows(inputs[0], packing, depth)), expected, atol=2e-5)
    assert (bert.weights(), bert.checkpoint.max_tokens) == ({}, 64)


@on_network_thread
def test_gelu_is_within_its_stated_error_of_the_exact_one():
    x = np.concatenate([np.linspace(-8, 8, 1001), [-1e4, 1e4]]).astype(np.float32)[None]
    np.testing.assert_allclose(gelu(Tensor(x)).asnumpy(), x * (1 + erf(x / 2**0.5)) / 2, atol=5e-4)


@pytest.mark.parametrize(
    ("family", "how", "config"),
    [
        ("bert", "mean", {}),
        ("distilbert", "cls", {}),
        ("roberta", "max", {}),
        ("xlm-roberta", "mean", {"hidden_act": "relu"}),
    ],
)
@on_network_thread
def test_gradients_of_trainable_blocks(tmp_path, family, how, config):
    (ids, lengths), rng = batch(LENGTHS), np.random.default_rng(2)
    w, config = published(write_encoder(tmp_path, family, **config))
    bert, packing = built(tmp_path), Packing(lengths)
    blocks = ms.nn.CellList([Block(bert.checkpoint, number, trainable=True) for number in range(2)])
    cached, mix = packing.states(bert.rows(ids, packing, 0)), rng.normal(size=(len(ids), 16))

    def mixed():
        rows = blocks[1](blocks[0](packing.rows(cached), packing), packing)
        return packing.pool(rows, how) * Tensor(mix, ms.float32)

    def expected(weights):
        return pooled(reference(weights, config, ids, lengths), how, [2]) * mix

    parameters = dict(blocks.parameters_and_names())
    values, gradients = ms.value_and_grad(mixed, None, list(parameters.values()))()
    np.testing.assert_allclose(values.asnumpy(), expected(w), atol=1e-4)
    assert len(parameters) == 24 and {weight.role for weight in parameters.values()} == {"pretrained"}
    ours = ["query_key_value"] * 3 + "attention_output attention_norm widen narrow output_norm".split()
    for name, gradient in zip(parameters, gradients, strict=True):
        number, part, kind = name.split(".")
        theirs = [f"{a}.{kind}" for a, b in zip(part_names(family, number), ours, strict=True) if b == part]
        for key, found in zip(theirs, np.split(gradient.asnumpy().T, len(theirs)), strict=True):
            nudge = rng.normal(size=found.shape)
            up, down = (expected(w | {key: w[key] + step * nudge}).sum() for step in (1e-7, -1e-7))
            assert (found * nudge).sum() == pytest.approx((up - down) / 2e-7, rel=2e-3, abs=2e-4), key


@on_network_thread
def test_a_trainable_block_drops_out_only_in_training_and_shares_no_weights(folder):
    (ids, lengths), bert = batch([4, 7]), built(folder)
    packing, block = Packing(lengths), Block(bert.checkpoint, 0, trainable=True, dropout=0.3)
    rows, frozen = (packing.states(bert.rows(ids, packing, depth)) for depth in (0, 1))
    np.testing.assert_array_equal(packing.states(block(packing.rows(rows), packing)), frozen)
    assert np.abs(packing.states(block.set_train(True)(packing.rows(rows), packing)) - frozen).max() > 0.1
    block.widen.weight.asnumpy()[...] = 0
    np.testing.assert_array_equal(packing.states(bert.rows(ids, packing, 1)), frozen)


RUN_MINDIR = """
import pickle, sys, mindspore as ms, psutil
model, answers, memory = ms.nn.GraphCell(ms.load("model.mindir")), [], []
for inputs in pickle.load(sys.stdin.buffer):
    answers.append([output.asnumpy().copy() for output in model(*map(ms.Tensor, inputs))])
    memory.append(psutil.Process().memory_info().rss)
with open("answers", "wb") as file:
    pickle.dump((answers, memory), file)
"""


def run_mindir(graph, folder, batches):
    """In another process: the outputs for each batch, and the bytes in use after it."""
    write_mindir(graph, folder / "model.mindir")
    subprocess.run([sys.executable, "-c", RUN_MINDIR], input=pickle.dumps(batches), cwd=folder, check=True)
    return pickle.loads((folder / "answers").read_bytes())


def symbols(graph):
    return graph.input("ids", np.int32, "batch", "length"), graph.input("lengths", np.int32, "batch")


@on_network_thread
def test_mindir_does_not_copy_the_weights_for_each_token(tmp_path):
    bert, graph = built(write_encoder(tmp_path, size=256, layers=1, max_tokens=512)), Graph()
    graph.outputs["pooled"] = bert.traced(symbols(graph), 0)
    _, (short, long) = run_mindir(graph, tmp_path, [batch([4, 4]), batch([512, 4])])
    assert long - short < 200e6  # the copies would take 1 GB


@pytest.mark.parametrize("kind", ["onnx", "mindir"])
@on_network_thread
def test_exports_take_any_batch_size_and_length(tmp_path, kind):
    bert, graph = built(write_encoder(tmp_path, "roberta")), Graph()
    ids, lengths = symbols(graph)
    packing, top = Packing(lengths), Block(bert.checkpoint, 1, trainable=True, dropout=0.1)
    graph.outputs["frozen"] = bert.traced((ids, lengths), 0)
    for how in POOLINGS:
        graph.outputs[how] = packing.pool(top(bert.rows(ids, packing, 1), packing), how)

    batches = [batch(LENGTHS), batch([1]), batch([3, 2, 6], width=70)]
    if kind == "onnx":
        write_onnx(graph, path := tmp_path / "model.onnx")
        session = onnxruntime.InferenceSession(path)
        answers = [session.run(None, dict(zip(graph.inputs, inputs, strict=True))) for inputs in batches]
    else:
        answers, _ = run_mindir(graph, tmp_path, batches)
    for inputs, (frozen, *tuned) in zip(batches, answers, strict=True):
        texts = reference(*published(tmp_path), *inputs)
        np.testing.assert_allclose(frozen, pooled(texts, "mean"), atol=1e-4)
        np.testing.assert_allclose(tuned, [pooled(texts, how, [2]) for how in POOLINGS], atol=1e-4)


@pytest.mark.parametrize("write", [write_onnx, write_mindir])
def test_a_model_too_large_for_its_format_is_refused(tmp_path, write):
    graph = Graph(constants={"table": np.broadcast_to(np.float32(0), (600_000_000,))})
    with pytest.raises(UserError, match=r"this model takes 2\.4 GB"):
        write(graph, tmp_path / "model")


@pytest.mark.parametrize(
    ("numbers", "prefix"), [("F16", "bert."), ("BF16", "roberta."), ("F32", "distilbert.")]
)
@on_network_thread
def test_narrow_numbers_prefixes_and_old_names(folder, numbers, prefix):
    (w, config), stored, file = published(folder), {}, folder / "model.safetensors"
    for name, values in w.items():
        old = prefix + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        if numbers == "BF16":
            bits = values.astype(np.float32).view(np.uint32)
            stored[old], w[name] = (bits >> 16).astype(np.uint16), (bits & 0xFFFF0000).view(np.float32)
        else:
            stored[old] = w[name] = values.astype(np.float16 if numbers == "F16" else np.float32)
    save_file(stored | {"cls.predictions.bias": np.zeros(3), "embeddings.position_ids": np.arange(64)}, file)
    raw = file.read_bytes()
    end = 8 + int.from_bytes(raw[:8], "little")
    header = raw[8:end].replace(b'"U16"', b'"BF16"') + b" "  # and the arrays no longer start on a whole word
    file.write_bytes(len(header).to_bytes(8, "little") + header + raw[end:])
    texts = reference({name: values.astype(float) for name, values in w.items()}, config, *batch([3, 9]))
    np.testing.assert_allclose(built(folder).answer(batch([3, 9]), 0), pooled(texts, "mean"), atol=2e-5)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"model_type": "mpnet"}, "architecture is mpnet"),
        ({"hidden_act": "swish"}, "activation is swish"),
        ({"position_embedding_type": "relative_key"}, "position embedding is relative_key"),
        ({"auto_map": {"AutoModel": "own.Model"}}, "code of its own"),
        ({"is_decoder": True}, "decoder"),
        ({"num_attention_heads": 0}, "bad num_attention_heads"),
        ({"num_attention_heads": 3}, "among 3 heads"),
        ({"num_hidden_layers": 10**9}, "lack layer.2.attention.self.query.weight"),
        ({"intermediate_size": 7}, r"layer.0.intermediate.dense.weight has the shape \(32, 16\)"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(tmp_path, config, named):
    with pytest.raises(UserError, match=named):
        BertOptions(folder=write_encoder(tmp_path, **config)).checkpoint()


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_cut_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    for _ in range(2):
        with pytest.raises(UserError, match=name):
            BertOptions(folder=folder).checkpoint()
        (folder / name).unlink(missing_ok=True)


@on_network_thread
def test_a_text_or_a_depth_beyond_the_encoder_is_refused(folder):
    with pytest.raises(UserError, match="2 layers, so it has no layer 3"):
        built(folder, depth=3).answer(batch([4]), 0)
    with pytest.raises(UserError, match="reads 64 tokens at a time, not 65"):
        built(folder).answer(batch([65]), 0)
    with pytest.raises(UserError, match="tokenizer does not fit"):
        built(folder).answer((np.array([[2, 5000]]), np.array([2])), 0)


def test_the_tiny_tokenizer_knows_the_made_up_words_and_spells_others(folder):
    tokens = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(f"{made_up.GRADED[0]} Qz!").tokens
    assert tokens == ["[CLS]", "dreadful", "q", "##z", "!", "[SEP]"]
