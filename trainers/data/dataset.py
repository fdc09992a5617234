"""Labelled examples, the tasks that they make up, and stratified splits that keep copies together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from trainers.data.cache import digest
from trainers.data.tables import Notice


@dataclass(frozen=True, eq=False)
class Examples:
    texts: list[str]
    labels: np.ndarray  # int32 [rows] of the task's classes; for several labels a row, bool [rows, classes]
    doubts: np.ndarray | None = None  # the chance that each label is wrong, where the source tells

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, int]]) -> "Examples":
        pairs = list(pairs)
        return cls([text for text, _ in pairs], np.array([label for _, label in pairs], np.int32))

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Examples") -> "Examples":
        doubts = [np.zeros(len(part)) if part.doubts is None else part.doubts for part in (self, other)]
        # NO_EXAMPLES goes with labels of either shape.
        labels = np.concatenate([part.labels for part in (self, other) if len(part)] or [self.labels])
        return Examples(self.texts + other.texts, labels, np.concatenate(doubts))

    def where(self, mask: Sequence[bool] | np.ndarray) -> "Examples":
        rows = np.flatnonzero(mask)
        doubts = None if self.doubts is None else self.doubts[rows]
        return Examples([self.texts[row] for row in rows], self.labels[rows], doubts)


NO_EXAMPLES = Examples.of([])


@dataclass(frozen=True)
class Task:
    name: str
    labels: list[str]
    train: Examples
    validation: Examples = NO_EXAMPLES
    test: Examples = NO_EXAMPLES
    given_test: bool = True  # False where the test rows were held out here, and could be dealt again
    seen_in_training: np.ndarray | None = None  # for each test row of a user's: whether it must go unscored

    @property
    def has_several_labels(self) -> bool:
        return self.train.labels.ndim == 2

    def unseen_test(self) -> Examples:
        return self.test if self.seen_in_training is None else self.test.where(~self.seen_in_training)

    def holding_out(self, pool: Examples, mask: np.ndarray) -> "Task":
        """Trained on the rest of `pool`, and validated on these rows of it."""
        return replace(self, train=pool.where(~mask), validation=pool.where(mask))

    def everything(self) -> Examples:
        return self.train + self.validation + self.test


@dataclass(frozen=True)
class Dataset:
    tasks: list[Task]
    credit: str
    remarks: tuple[str, ...] = ()  # what was dropped or merged, and why
    # Unlabelled text to learn word vectors from; without it they come from the training texts.
    corpus: Callable[[], list[str]] | None = None
    columns: tuple[str, str] = ("", "")  # of text and label, for a table
    notices: tuple[Notice, ...] = ()  # for a table, every row that the remarks speak of
    public: bool = True  # only public text goes into the shared cache
    unlabelled: list[str] = field(default_factory=list)  # a table's texts that have no label on any row

    def digest(self) -> str:
        splits = [split for task in self.tasks for split in (task.train, task.validation, task.test)]
        return digest(chain.from_iterable((*split.texts, split.labels) for split in splits))


def text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or closing punctuation."""
    return "".join(text.casefold().split()).rstrip(".!?。！？") or text


def assign_folds(examples: Examples, folds: int, seed: int) -> np.ndarray:
    """A fold for each row, or -1 for a row that must stay in training: its class has no other text."""
    numbers: dict[str, int] = {}
    group_of = np.array([numbers.setdefault(text_key(text), len(numbers)) for text in examples.texts])
    _, first_rows, sizes = np.unique(group_of, return_index=True, return_counts=True)
    classes = strata(examples.labels[first_rows])
    # Deal the groups out like cards: class by class, large groups first, otherwise at random.
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), -sizes, classes))
    fold_of = np.empty(len(classes), np.int32)
    fold_of[order] = np.arange(len(order)) % folds
    fold_of[np.bincount(classes)[classes] == 1] = -1
    return fold_of[group_of]


def strata(labels: np.ndarray) -> np.ndarray:
    """Each row's label or, of several, the rank of its rarest. Rows with none come last."""
    if labels.ndim == 1:
        return labels
    rarest_first = labels[:, np.argsort(labels.sum(0), kind="stable")]
    return np.where(labels.any(1), rarest_first.argmax(1), labels.shape[1])


def hold_out(examples: Examples, one_in: int, seed: int) -> tuple[Examples, Examples]:
    """The rest, and about one row in `one_in` of each class."""
    held = assign_folds(examples, one_in, seed) == one_in - 1
    return examples.where(~held), examples.where(held)
