"""Stratified splits that keep copies of a text together."""

import numpy as np

from trainers.data.dataset import Examples


def text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or closing punctuation."""
    return "".join(text.casefold().split()).rstrip(".!?。！？") or text


def assign_folds(examples: Examples, folds: int, seed: int) -> np.ndarray:
    """A fold for each row, or -1 for a row that must stay in training: its class has no other text."""
    numbers: dict[str, int] = {}
    group_of = np.array([numbers.setdefault(text_key(text), len(numbers)) for text in examples.texts])
    _, first_rows, sizes = np.unique(group_of, return_index=True, return_counts=True)
    classes = examples.labels[first_rows]
    # Deal the groups out like cards: class by class, large groups first, otherwise at random.
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), -sizes, classes))
    fold_of = np.empty(len(classes), np.int32)
    fold_of[order] = np.arange(len(order)) % folds
    fold_of[np.bincount(classes)[classes] == 1] = -1
    return fold_of[group_of]


def hold_out(examples: Examples, one_in: int, seed: int) -> tuple[Examples, Examples]:
    """The rest, and about one row in `one_in` of each class."""
    held = assign_folds(examples, one_in, seed) == one_in - 1
    return examples.where(~held), examples.where(held)
