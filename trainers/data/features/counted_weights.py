"""Weights for a linear n-gram model that come from counting, with no gradient steps."""

import numpy as np
from scipy.sparse import csr_array

from trainers.data.features.batches import Bags
from trainers.data.features.ngrams import NgramTable, class_members
from trainers.data.features.tokenizers import TokenizedTexts

SMOOTHING = 3.0  # a context's weight on the shorter one, for each different token seen after it


def class_sums(bags: Bags, labels: np.ndarray, rows: int, classes: int) -> np.ndarray:
    """Each n-gram's total weight in each class, [rows, classes]."""
    texts = csr_array((bags.weights, bags.ids, bags.offsets), shape=(len(bags), rows))
    return (texts.T @ class_members(labels, classes)).toarray(order="C")


def naive_bayes_weights(bags: Bags, labels: np.ndarray, rows: int, classes: int) -> np.ndarray:
    """Multinomial naive Bayes as a linear model's table."""
    sums = class_sums(bags, labels, rows, classes) + 0.3
    logs = np.log(sums / sums.sum(0))
    return _as_table(logs) if labels.ndim == 1 else logs - np.log(sums.sum(1, keepdims=True) / sums.sum())


def language_model_weights(
    texts: TokenizedTexts, labels: np.ndarray, table: NgramTable, classes: int
) -> np.ndarray:
    """One n-gram language model for each class (Witten and Bell 1991), as a linear model's table.

    A text's log-likelihood is a sum over its n-grams: each adds what it knows beyond the shorter one inside
    it. The result is the mean of a model that reads forwards and one that reads backwards.
    """
    buckets, room, offsets = table.hashing.grid(texts)
    rows, owners = table.rows[buckets], np.repeat(labels, np.diff(offsets))
    weights, counts = np.zeros((2, table.size, classes))
    orders = []  # for each length: its n-grams, each one without its last token, and without its first
    for n in range(rows.shape[1]):
        places = np.flatnonzero((room > n) & (rows[:, n] > 0))
        if n == 0:  # the edge is guessed once for each text, not twice
            places = places[room[places] > 1]
        np.add.at(counts, (rows[places, n], owners[places]), 1)
        grams, first = np.unique(rows[places, n], return_index=True)
        shorter = [rows[places[first] + shift, n - 1] if n else 0 * grams for shift in (0, 1)]
        orders.append((grams, *shorter))
    for backwards in (False, True):
        chances = np.full_like(counts, 1 / len(orders[0][0]))  # row 0 is the guess with no knowledge at all
        for n, (grams, *shorter) in enumerate(orders):
            context, fallback = shorter[::-1] if backwards else shorter
            seen, kinds = np.zeros((2, table.size, classes))
            np.add.at(seen, context, counts[grams])
            np.add.at(kinds, context, SMOOTHING * (counts[grams] > 0))
            kinds[seen == 0] = 1
            passed_on = kinds / (seen + kinds)  # the share of a context's probability left to the shorter one
            unseen = passed_on[context] * chances[fallback]
            chances[grams] = counts[grams] / (seen + kinds)[context] + unseen
            weights[grams] += np.log(chances[grams] / (unseen if n else 1))
            weights[1:] += np.log(passed_on[1:])
    edge = rows[0, 0]  # it stands twice in every text, as a context once and guessed once
    weights[edge] = weights[edge] / 2 + np.log(np.bincount(labels, minlength=classes) + 1)
    weights[0] = 0
    return _as_table(weights / 2)


def _as_table(logs: np.ndarray) -> np.ndarray:
    """Two classes have one column: second less first."""
    return np.diff(logs) if logs.shape[1] == 2 else logs - logs.mean(1, keepdims=True)
