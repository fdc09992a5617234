import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trainers.data.dataset import Examples, assign_folds, hold_out
from trainers.data.features.batches import Encoded, balanced_draws, length_buckets


@given(st.lists(st.integers(0, 500), min_size=1, max_size=200))
def test_buckets_hold_every_row_once_within_the_token_budget(lengths):
    lengths = np.array(lengths)
    batches = length_buckets(lengths, 16, 1000)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(len(rows) <= 16 and len(rows) * lengths[rows].max() <= 1000 for rows in batches)


def test_a_cropped_text_keeps_its_opening_and_its_end():
    ids, lengths = Encoded(np.arange(1, 24), np.array([0, 20, 23])).padded(np.array([0, 1]), crop=8)
    assert ids.tolist() == [[1, 2, 15, 16, 17, 18, 19, 20], [21, 22, 23, 0, 0, 0, 0, 0]]
    assert lengths.tolist() == [8, 3]


def test_balanced_draws_pick_each_class_equally():
    labels = np.array([0] * 990 + [1] * 10)
    assert (
        0.45 < labels[np.concatenate(balanced_draws(labels, 2000, 1, np.random.default_rng(0)))].mean() < 0.55
    )


@given(st.lists(st.integers(1, 40), min_size=2, max_size=8), st.integers(0, 99))
def test_splits_are_stratified_and_every_class_trains(sizes, seed):
    examples = Examples.of(
        (f"text {label} {n}", label) for label, size in enumerate(sizes) for n in range(size)
    )
    rest, held = hold_out(examples, 5, seed)
    assert np.abs(np.bincount(held.labels, minlength=len(sizes)) - np.array(sizes) / 5).max() < 1
    assert set(rest.labels) == set(range(len(sizes)))


def test_copies_of_a_text_stay_in_one_fold():
    copies = [(text, n % 2) for n, text in enumerate(["Late again", "late  again!", "LATE AGAIN."] * 10)]
    examples = Examples.of(copies + [(f"text {n}", n % 2) for n in range(60)])
    folds = assign_folds(examples, 5, 0)
    assert len(set(folds[:30])) == 1
    assert set(folds) == {0, 1, 2, 3, 4}
