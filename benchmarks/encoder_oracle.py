"""The encoder beside sentence-transformers, on published models: embeddings, gradients and speed.

python -m benchmarks.encoder_oracle [--speed BANKING77_CSV] [MODEL ...]
"""

import argparse
import csv
import time
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download

from benchmarks.measuring import apart
from trainers.data.features.batches import Encoded
from trainers.data.features.interface import Texts
from trainers.data.features.ragged import offsets_of
from trainers.data.features.tokenizers import TOKENIZERS
from trainers.data.progress import silent
from trainers.data.public.imdb import load_imdb
from trainers.encoders.options import EncoderOptions
from trainers.encoders.store import KNOWN, resolve
from trainers.nets.options import BertOptions, Sizes

MODELS = [
    "intfloat/e5-small-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
]
TEXTS = [
    "Yes",
    "My card has not arrived, and it's been two weeks!",
    "这家店的东西很不好吃。",
    "Der Film war überraschend gut 🙂",
    "It opens slowly, but the last hour earns every minute of the first. " * 40,
]


def peer_model(folder: str):
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(1)
    return SentenceTransformer(folder, device="cpu").eval()


def peer_ids(model, texts: list[str]) -> Encoded:
    ids = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"]
    return Encoded(np.concatenate(ids), offsets_of(np.array(list(map(len, ids)))))


def direction(*shape: int) -> np.ndarray:
    """The loss is the pooled vectors' product with this."""
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def peer_answers(folder: str) -> tuple[Encoded, np.ndarray, list[np.ndarray]]:
    """The texts' ids and embeddings, and the last layer's gradients, laid out as ours are."""
    import torch

    model = peer_model(folder)
    embeddings, encoded, network = model.encode(TEXTS), peer_ids(model, TEXTS), model[0].auto_model
    last = (network.encoder if hasattr(network, "encoder") else network.transformer).layer[-1]
    network.requires_grad_(False)
    last.requires_grad_(True)
    for ids, along in zip(
        np.split(encoded.ids, encoded.offsets[1:-1]), direction(*embeddings.shape), strict=True
    ):
        (network(torch.tensor(ids[None])).last_hidden_state[0].mean(0) @ torch.tensor(along)).backward()
    gradients = [weight.grad.numpy().T for weight in last.parameters()]
    return encoded, embeddings, [np.hstack(gradients[0:6:2]), np.hstack(gradients[1:6:2]), *gradients[6:]]


def our_embeddings(name: str) -> np.ndarray:
    """By the way that a model takes, with its own tokenizing. The long text would be cut otherwise."""
    reference = resolve(name).but(prompt="")
    return (
        EncoderOptions(encoder=reference)
        .features()
        .encode(Texts(TEXTS[:-1], TOKENIZERS["words"], 10_000))
        .vectors
    )


def our_answers(folder: str, encoded: Encoded) -> tuple[np.ndarray, list[np.ndarray]]:
    bert = BertOptions(folder=Path(folder)).build(Sizes(0, ()), np.random.default_rng(0))
    import mindspore as ms

    from trainers.nets.bert import Block
    from trainers.nets.fast.packing import Packing

    (ids, lengths), depth = encoded.padded(np.arange(len(encoded))), bert.config.layers - 1
    embeddings, packing = bert.answer((ids, lengths), 0)[:, -bert.config.size :], Packing(lengths)
    rows, last = bert.rows(ids, packing, depth), Block(bert.checkpoint, depth, trainable=True)
    along = ms.Tensor(direction(*embeddings.shape))
    gradients = ms.grad(
        lambda: packing.pool(last(rows, packing), "mean") * along, None, last.trainable_params()
    )()
    return embeddings, [gradient.asnumpy().copy() for gradient in gradients]


def peer_seconds(name: str, texts: list[str]) -> float:
    """On every core, with the better of its default batch size and a small one, which suits long texts."""
    from sentence_transformers import SentenceTransformer

    model, times = SentenceTransformer(name, device="cpu"), []
    model.encode(texts[:8])
    for size in (32, 4):
        start = time.perf_counter()
        model.encode(texts, batch_size=size, prompt=KNOWN[name].reference.prompt)
        times.append(time.perf_counter() - start)
    return min(times)


def our_seconds(name: str, texts: list[str]) -> float:
    """From the texts, with the start of the second process."""
    features = EncoderOptions(encoder=resolve(name)).features()
    features.encode(Texts(texts[:1], TOKENIZERS["words"], 10_000))  # loads the layers
    start = time.perf_counter()
    features.encode(Texts(texts, TOKENIZERS["words"], 10_000))
    return time.perf_counter() - start


def agreement(name: str, folder: str) -> None:
    encoded, theirs, their_gradients = apart(peer_answers, folder)
    ours, our_gradients = apart(our_answers, folder, encoded)
    ours[:-1] = apart(our_embeddings, name)
    ours, theirs = ours.astype(float), theirs.astype(float)
    cosines = (ours * theirs).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
    errors = [
        np.linalg.norm(found - expected) / np.linalg.norm(expected)
        for found, expected in zip(our_gradients, their_gradients, strict=True)
    ]
    print(f"{name}: least cosine {cosines.min():.7f}, greatest relative gradient error {max(errors):.1e}")


def speed(name: str, banking: Path) -> None:
    with banking.open(encoding="utf-8") as file:
        queries = [row["text"] for row in csv.DictReader(file)]
    # Short enough that the peer, which cuts a text at 512 tokens, reads all that we do.
    reviews = [text.replace("<br />", " ") for text in load_imdb(10, silent).train.texts if len(text) < 1600]
    for work, texts in (("Banking77", queries[::3]), ("IMDB", reviews[::60])):
        theirs, ours = apart(peer_seconds, name, texts), apart(our_seconds, name, texts)
        print(f"{name}, {len(texts):,} texts of {work}: {ours:.1f} s against {theirs:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, metavar="MODEL", help="with mean pooling")
    parser.add_argument("--speed", type=Path, metavar="BANKING77_CSV", help="measure speed, not agreement")
    arguments = parser.parse_args()
    for name in arguments.models:
        files = [
            "config.json",
            "model.safetensors",
            "tokenizer*.json",
            "modules.json",
            "sentence_bert_config.json",
        ]
        folder = snapshot_download(name, allow_patterns=[*files, "1_Pooling/*"])
        if arguments.speed:
            speed(name, arguments.speed)
        else:
            agreement(name, folder)
