"""A tiny encoder with random weights, in the folder layout of sentence-transformers."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from tests import made_up

WORDS = [*made_up.FILLER, *made_up.GRADED, *[word for words in made_up.TOPICS.values() for word in words]]
LETTERS = string.ascii_lowercase + string.digits
# A layer's parts as published: query, key, value, their output, its norm, two feed-forward layers, a norm.
BERT_PARTS = """attention.self.query attention.self.key attention.self.value attention.output.dense
    attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm""".split()
DISTILBERT_PARTS = """attention.q_lin attention.k_lin attention.v_lin attention.out_lin
    sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm""".split()


def part_names(family, layer):
    if family == "distilbert":
        return [f"transformer.layer.{layer}.{part}" for part in DISTILBERT_PARTS]
    return [f"encoder.layer.{layer}.{part}" for part in BERT_PARTS]


def write_encoder(
    folder, family="bert", seed=0, *, size=16, heads=2, layers=2, max_tokens=64, pooling="mean", **config
):
    """Returns the folder. `pooling` is mean, cls or max; other keywords go into config.json."""
    folder, is_roberta = Path(folder), "roberta" in family
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    tokenizer = _tokenizer(is_roberta)
    tokenizer.save(str(folder / "tokenizer.json"))

    words, positions, inner = tokenizer.get_vocab_size(), max_tokens + 2 * is_roberta, 2 * size
    tables = {"word": words, "position": positions}
    if family == "distilbert":
        settings = {"dim": size, "hidden_dim": inner, "n_heads": heads, "n_layers": layers}
        settings |= {"activation": "gelu"}
    else:
        tables["token_type"] = 1 if is_roberta else 2
        settings = {"hidden_size": size, "intermediate_size": inner, "hidden_act": "gelu"}
        settings |= {"num_attention_heads": heads, "num_hidden_layers": layers}
        settings |= {"layer_norm_eps": 1e-5 if is_roberta else 1e-12, "type_vocab_size": tables["token_type"]}
    settings |= {"model_type": family, "vocab_size": words, "max_position_embeddings": positions}
    settings |= {"pad_token_id": tokenizer.token_to_id("[PAD]")}

    rng = np.random.default_rng(seed)
    weights = {  # words outweigh positions, so that a head can learn from the pooled vector
        f"embeddings.{kind}_embeddings.weight": rng.normal(0, 1 if kind == "word" else 0.2, (rows, size))
        for kind, rows in tables.items()
    }
    shapes = {"embeddings.LayerNorm": (size,)}
    for layer in range(layers):
        part_shapes = [*[(size, size)] * 4, (size,), (inner, size), (size, inner), (size,)]
        shapes |= dict(zip(part_names(family, layer), part_shapes, strict=True))
    for name, shape in shapes.items():
        is_norm = len(shape) == 1
        weights[f"{name}.weight"] = rng.normal(is_norm, 0.1 if is_norm else shape[1] ** -0.5, shape)
        weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    save_file(
        {name: values.astype(np.float32) for name, values in weights.items()},
        folder / "model.safetensors",
        {"format": "pt"},
    )

    modes = {"cls": "cls_token", "mean": "mean_tokens", "max": "max_tokens"}
    files = {
        "config.json": settings | config,
        "sentence_bert_config.json": {"max_seq_length": max_tokens, "do_lower_case": False},
        "1_Pooling/config.json": {"word_embedding_dimension": size}
        | {f"pooling_mode_{mode}": how == pooling for how, mode in modes.items()},
        "modules.json": [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for n, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
        ],
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def _tokenizer(is_roberta):
    """WordPiece for every family. RoBERTa's special tokens have its ids, with padding at 1."""
    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"] if is_roberta else ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    pieces = [*special, *WORDS, *LETTERS, *string.punctuation, *[f"##{letter}" for letter in LETTERS]]
    ids = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"]))
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(special)
    return tokenizer
