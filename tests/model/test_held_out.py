import numpy as np
import pytest
from scipy.stats import binomtest

from trainers.data.dataset import Examples
from trainers.model.held_out import HeldOutAnswers, compare
from trainers.model.target import ONE_LABEL

EXAMPLES = Examples.of((f"text {number}", 0) for number in range(40))


def answers(wrong, examples=EXAMPLES):
    """Wrong on the texts with these numbers, and the more confident the higher the number."""
    numbers = np.array([int(text.split()[1]) for text in examples.texts])
    chance = np.where(np.isin(numbers, wrong), 0.6 + numbers / 100, 0.1)
    return HeldOutAnswers.of(*ONE_LABEL.decide(np.column_stack([1 - chance, chance])), examples)


def test_a_cell_lists_its_texts_most_confident_first():
    texts, chances = zip(*answers([3, 20, 7]).cell(0, 1, EXAMPLES), strict=True)
    assert texts == ("text 20", "text 7", "text 3")
    assert chances == pytest.approx((0.8, 0.67, 0.63))


def test_models_are_compared_example_by_example_in_any_order():
    backwards = Examples(EXAMPLES.texts[::-1], EXAMPLES.labels)
    found = compare(answers([0, 1, 2]), answers(range(2, 14), backwards))
    assert (found.only_first, found.only_second) == (11, 2)
    assert found.p_value == pytest.approx(binomtest(2, 13).pvalue)
    assert compare(answers([1]), answers([1])).p_value == 1


def test_models_scored_on_other_examples_are_not_compared():
    others = Examples([*EXAMPLES.texts[:-1], "text 99"], EXAMPLES.labels)
    assert compare(answers([]), answers([], others)) is None
