"""A TextCNN's own numbers at each step of reading a text, and the phrases that excite its filters."""

from dataclasses import dataclass

import numpy as np

from trainers.data.features.batches import length_buckets
from trainers.model.card import Card
from trainers.model.classifier import Classifier
from trainers.nets.options import TextCNNOptions
from trainers.nets.runtime import on_network_thread

_PHRASE_TOKENS = 100_000  # read in the search for phrases


@dataclass(frozen=True)
class Filter:
    weights: np.ndarray  # [width, D]
    bias: float
    activations: np.ndarray  # after ReLU, for each window; the window starts at the word of the same index


@dataclass(frozen=True)
class Steps:
    words: list[str]  # as typed
    embeddings: np.ndarray  # [words, D]
    filters: list[Filter]
    pooled: np.ndarray  # [filters]
    output_weights: np.ndarray  # [filters, C]
    output_bias: np.ndarray
    logits: np.ndarray


def textcnn_in(card: Card) -> str | None:
    """The name of the model's TextCNN, if it has one."""
    return next((m.name for m in card.members if isinstance(m.network, TextCNNOptions)), None)


def words_of(classifier: Classifier, member: str) -> list[str]:
    return classifier.features[member].words


@on_network_thread
def trace(classifier: Classifier, member: str, text: str) -> Steps | None:
    if not classifier.read(text):
        return None
    network, read = classifier.networks[member], classifier.texts([text])
    tokens = classifier.features[member].spans(read, 0)
    ids, lengths = classifier.features[member].encode(read).padded(np.array([0]))
    logits, embedded = network.answer((ids, lengths), 0)[0], network.embedding(ids)
    filters: list[Filter] = []
    for layer in network.convolutions:
        activations = layer.activations(embedded, lengths)[:, 0, : max(len(tokens) - layer.width + 1, 1)]
        weights = layer.weight.asnumpy().reshape(len(activations), layer.width, -1)
        filters += map(Filter, weights, layer.bias.asnumpy().tolist(), activations)
    output = network.heads.outputs[0]
    return Steps(
        [text[token.start : token.end] for token in tokens],
        embedded.asnumpy()[: len(tokens)].copy(),
        filters,
        network.features(ids, lengths).asnumpy()[0].copy(),
        output.weight.asnumpy(),
        output.bias.asnumpy(),
        logits,
    )


def exciting_phrases(
    classifier: Classifier, member: str, texts: list[str], most: int = 3
) -> list[tuple[int, list[str]]]:
    """For each filter, the class that it speaks for, and its best phrases in a sample of `texts`."""
    network, every = classifier.networks[member], 1 + sum(map(len, texts)) // (5 * _PHRASE_TOKENS)
    sample = classifier.texts(texts[::every])
    read, encoded = sample.tokens, classifier.features[member].encode(sample)
    batches = length_buckets(encoded.lengths, 128, 8192)
    rows = np.concatenate(batches)

    @on_network_thread
    def best_windows(layer: int, batch: np.ndarray) -> np.ndarray:
        ids, lengths = encoded.padded(batch)
        activations = network.convolutions[layer].activations(network.embedding(ids), lengths)
        return np.stack([activations.max(2), activations.argmax(2)])

    found = []
    for number, layer in enumerate(network.convolutions):
        strengths, starts = np.concatenate(
            [best_windows(number, batch) for batch in batches], 2
        )  # [filters, texts]
        for strength, start in zip(strengths, starts.astype(int), strict=True):
            phrases = []
            for place in np.argsort(-strength, kind="stable")[: 10 * most]:
                tokens = read.tokens[read.offsets[rows[place]] : read.offsets[rows[place] + 1]]
                if strength[place] > 0:
                    phrases.append(
                        " ".join(read.words[token] for token in tokens[start[place] :][: layer.width])
                    )
            found.append(list(dict.fromkeys(phrases))[:most])
    favoured = on_network_thread(network.heads.outputs[0].weight.asnumpy)().argmax(1)
    return list(zip(favoured.tolist(), found, strict=True))
