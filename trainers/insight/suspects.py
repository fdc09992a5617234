"""Rows of a table whose label is probably wrong.

A trained model has learned its own training rows, wrong labels and all, so it cannot be asked. Here each
row is compared with the average of each class's other rows, which needs no training and leaves the row out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from trainers.data.features.counted_weights import class_sums
from trainers.data.features.ngrams import build_table
from trainers.data.features.options import MOST_CHARACTERS
from trainers.data.features.tokenizers import TOKENIZERS
from trainers.data.tables import LabelledRows
from trainers.model.blend import fit_blend
from trainers.model.target import ONE_LABEL

SURE = 0.8  # of another label
_MOST_WEIGHTS = 8_000_000
_MOST_SCORES = 4_000_000  # rows times classes, at one time


@dataclass(frozen=True)
class Suspect:
    line: int
    text: str
    label: str
    likelier: str
    confidence: float


def find_suspects(rows: LabelledRows) -> list[Suspect]:
    """The surest first."""
    count, classes = len(rows.texts), len(rows.label_names)
    orders = (2, 4 if sum(map(len, rows.texts)) < MOST_CHARACTERS else 0)
    tokens = TOKENIZERS["words"].tokenize(rows.texts).first(500)
    table, bags = build_table(tokens, rows.labels, orders, "tf-idf", 2, _MOST_WEIGHTS // classes)
    texts = csr_array((bags.weights, bags.ids, bags.offsets), shape=(count, table.size))
    sums = class_sums(bags, rows.labels, table.size, classes)
    sizes = np.square(sums).sum(0)

    def likeness(part: slice) -> np.ndarray:
        """The cosine, up to a factor, of each text with each class's sum, less the text itself."""
        some = texts[part]
        products, own_size = some @ sums, some.power(2).sum(axis=1)
        own = np.arange(len(products)), rows.labels[part]
        squares = np.tile(sizes, (len(products), 1))
        squares[own] += own_size - 2 * products[own]
        products[own] -= own_size
        return 20 * products / np.sqrt(np.maximum(squares, 1e-3))

    step = _MOST_SCORES // classes
    sample = slice(None, None, 1 + count // step)
    blend = fit_blend(
        {"": likeness(sample)}, tokens.lengths[sample], rows.labels[sample], np.zeros(classes), ONE_LABEL
    )
    has_company = np.bincount(rows.labels)[rows.labels] > 1
    suspects = []
    for start in range(0, count, step):
        part = slice(start, start + step)
        chances = ONE_LABEL.probabilities(blend.logits({"": likeness(part)}, tokens.lengths[part]))
        for row, (best, chance) in enumerate(zip(*ONE_LABEL.decide(chances), strict=True), start):
            if chance >= SURE and best != rows.labels[row] and has_company[row]:
                names = rows.label_names[rows.labels[row]], rows.label_names[best]
                suspects.append(Suspect(int(rows.lines[row]), rows.texts[row], *names, chance))
    return sorted(suspects, key=lambda suspect: -suspect.confidence)
