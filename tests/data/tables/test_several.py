"""Several text columns, several labels a row, and rows with no label."""

import json
import random

import numpy as np
import pytest

from trainers.data.dataset import NO_EXAMPLES, Examples, assign_folds
from trainers.data.table_dataset import load_tables, match_labels, read_for_scoring
from trainers.data.tables import (
    Limits,
    NoLabelsError,
    check_trainable,
    choose_text_column,
    columns_of,
    open_table,
    read_labelled,
)
from trainers.errors import UserError

CLASSES = ["late", "rude", "wet"]
SETS = [["late"], ["late", "rude"], ["rude", "late"], ["wet"], ["rude", "wet", "late"], ["wet"]] * 4


def with_labels(cells):
    return "text\tlabel\n" + "".join(f"parcel {n} came\t{cell}\n" for n, cell in enumerate(cells))


def names(rows):
    return [rows.names_of(row) for row in range(len(rows.texts))]


def tickets(header, title="Order {n}"):
    body = (f"{title.format(n=n, k=n % 3)},parcel {n} broke after a day,{'ab'[n % 2]}\n" for n in range(24))
    return f"{header}\n{''.join(body)}"


@pytest.mark.parametrize("choice", ["subject,body", " Subject , BODY", ""])
def test_filled_text_cells_are_joined(table, choice):
    rows = read_labelled(
        table("body,subject,label\nIt came late,Slow,a\nAll wet,,b\n#N/A,Rude,a\n,,b"), choice
    )
    assert (rows.texts, rows.text_column) == (["Slow\nIt came late", "All wet", "Rude"], "subject, body")


def test_a_column_whose_name_holds_a_comma_wins(table):
    read = table('text,label,"text, label",why\nLate,a,Wet,b\n')
    assert columns_of(read, "text, label") == ["text, label"]
    assert columns_of(read, "why, text, label") == ["why", "text, label"]
    with pytest.raises(UserError, match="no column 'bdy'"):
        columns_of(read, "text,bdy")


@pytest.mark.parametrize(
    ("header", "title", "guess"),
    [
        ("review_title,review,stars", "Order {n}", "review_title, review"),
        ("subject,body,label", "Help {k}", "subject, body"),
        ("title,review,label", "Film {k}", "review"),
        ("product title,review,label", "Lamp {n}", "review"),
        ("subject,body,id", "Maths {k}", "body"),
    ],
)
def test_a_title_joins_its_text_where_that_is_plain(table, header, title, guess):
    assert choose_text_column(table(tickets(header, title))) == guess


def test_a_title_that_is_named_as_the_label_is_no_text(table):
    assert (
        read_labelled(table(tickets("subject,body,label", "Help {k}")), "", "subject").text_column == "body"
    )


@pytest.mark.parametrize(("header", "choice"), [("Kopf,Rumpf,Team", "Kopf,Rumpf"), ("", "column 1,column 2")])
def test_a_model_finds_both_its_columns_again(save, header, choice):
    path = save(tickets(header))
    columns = load_tables(path, None, choice, "", 0).columns
    assert read_for_scoring(path, ("", ""), columns).texts[0] == "Order 0\nparcel 0 broke after a day"


@pytest.mark.parametrize(
    "content",
    [
        *(with_labels(map(mark.join, SETS)) for mark in ["#", ";", ",", "|", ", ", " | "]),
        with_labels(map(json.dumps, SETS)),
        with_labels(map(str, SETS)),
        with_labels(" ".join(f"__label__{name}" for name in own) for own in SETS),
        "text,late,rude,wet\n"
        + "".join(
            f"parcel {n},{','.join(str(int(c in own)) for c in CLASSES)}\n" for n, own in enumerate(SETS)
        ),
    ],
    ids=lambda content: content[25:70],
)
def test_every_spelling_of_several_labels(table, content):
    rows = read_labelled(table(content))
    check_trainable(rows)
    assert (rows.label_names, rows.labels.dtype) == (CLASSES, bool)
    assert rows.labels.tolist() == [[name in own for name in CLASSES] for own in SETS]


def test_a_phrase_stays_whole_among_several_labels(table):
    cells = ["late", "rude", "late, rude", "Billing, invoices", "Billing, invoices, late"]
    assert names(read_labelled(table(with_labels(cells))))[2:] == [
        ["late", "rude"],
        ["Billing, invoices"],
        ["Billing, invoices", "late"],
    ]


@pytest.mark.parametrize(
    "cells", [["Pay|Card", "Pay|Cash", "Ship|Late", "Pay"], ["1,3", "3,3", "1", "3"], ["C#", "F#", "C"]]
)
def test_levels_and_decimals_are_one_label(table, cells):
    assert names(read_labelled(table(with_labels(cells)))) == [[cell] for cell in cells]


def test_label_numbers_with_no_header_and_an_id(table):
    chance = random.Random(0)
    sets = [chance.sample(range(28), chance.choice([1, 2, 3])) for _ in range(200)] + [[3, 0], [1, 5]]
    lines = (f"So, parcel {n} came\t{','.join(map(str, own))}\te{n:x}q{n}\n" for n, own in enumerate(sets))
    assert names(read_labelled(table("".join(lines)))) == [list(map(str, sorted(own))) for own in sets]


def test_zeros_say_that_no_label_applies_and_blanks_say_nothing(table):
    rows = read_labelled(
        table("text,late,rude\nOne,1,1\nTwo,0,1\nThree,1,0\nFour,0,0\nFive,,\ntext,late,rude")
    )
    assert (names(rows), rows.unlabelled) == ([["late", "rude"], ["rude"], ["late"], []], ["Five"])


def test_empty_lists_are_unlabelled_where_the_labelling_stopped(table):
    cells = list(map(json.dumps, SETS))
    among = read_labelled(table(with_labels(["[]", *cells[:9], "[]", *cells[9:], "[]"])))
    after = read_labelled(table(with_labels([*cells[:9], "[]", *cells[9:], "[]", "[]"])))
    assert (names(among).count([]), len(among.unlabelled)) == (3, 0)
    assert (names(after).count([]), len(after.unlabelled)) == (0, 3)


def test_a_stray_double_label_leaves_one_label_a_row(table):
    rows = read_labelled(table(with_labels(["rude;late", *["late", "rude"] * 30])))
    assert rows.labels.tolist() == [1, *[0, 1] * 30]
    assert rows.notices == [(2, "kept", "only the first of its labels is used")]
    assert "Only 1 row has more than one label" in rows.remarks[0]
    assert match_labels(rows, ["rude", "late"], "a")[0].labels[:2].tolist() == [0, 1]
    assert match_labels(rows, ["rude", "late"], "a", several=True)[0].labels[0].tolist() == [True, True]


def test_too_many_classes_are_refused_before_their_matrix_is_made(save):
    with pytest.raises(UserError, match="3 classes; the limit is 2"):
        read_labelled(open_table(save(with_labels(map(json.dumps, SETS))), Limits(classes=2)))


def test_a_run_of_format_1_finds_its_joined_labels_as_classes(save):
    (task,) = load_tables(save(with_labels(["a", "b", "a#b"] * 4)), None, "", "", 0, own_split=False).tasks
    assert (task.labels, task.has_several_labels) == (["a", "a#b", "b"], False)


def test_cells_are_split_as_the_model_suggests(table):
    rows = read_labelled(table(with_labels(["3,0", "3", "Pay, card,0", "odd"])))
    examples, _, unknown = match_labels(rows, ["0", "3", "Pay, card"], "a.csv", several=True)
    assert examples.labels.astype(int).tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 1]]
    assert unknown == [(5, "dropped", "the model has no label “odd”")]


def test_a_model_of_one_label_says_why_it_cannot_score_several(table):
    rows = read_labelled(table(with_labels(["late", "rude", "late#rude"])))
    with pytest.raises(UserError, match="several labels on 1 of its rows, first on line 4"):
        match_labels(rows, ["late", "rude"], "a.csv")
    assert match_labels(rows, ["late", "late#rude", "rude"], "a.csv")[0].labels.tolist() == [0, 2, 1]


@pytest.mark.parametrize("seed", range(3))
def test_the_rarest_label_is_spread_over_the_folds(seed):
    labels = np.random.default_rng(seed).random((300, 4)) < [0.6, 0.4, 0.2, 0]
    labels[:10, 3] = True
    folds = assign_folds(Examples([f"text {n}" for n in range(300)], labels), 5, seed)
    assert np.bincount(folds[:10]).tolist() == [2] * 5
    assert np.ptp(np.bincount(folds)) <= 1


def test_a_data_set_of_several_labels_keeps_its_unlabelled_texts(save):
    content = with_labels(map("#".join, SETS)) + "Not yet read\t\nParcel 3 came!\t\n"
    dataset = load_tables(save(content), save("text,label\nSoaked,wet\n", "test.csv"), "", "", 0)
    (task,) = dataset.tasks
    assert task.has_several_labels and task.test.labels.tolist() == [[False, False, True]]
    assert (NO_EXAMPLES + task.everything() + NO_EXAMPLES).labels.shape == (25, 3)
    assert (dataset.unlabelled, dataset.notices) == (["Not yet read"], ())
    assert "2 rows have a text and no label." in dataset.remarks
    changed = load_tables(
        save(content.replace("rude#wet", "rude")), save("text,label\nSoaked,wet\n", "test.csv"), "", "", 0
    )
    assert changed.digest() != dataset.digest()


@pytest.mark.parametrize("content", ["text\nLate\n", "text,label\nLate,\n", "subject,body\nA,Late\nB,Wet\n"])
def test_a_table_with_no_labels_has_its_own_error(table, content):
    with pytest.raises(NoLabelsError):
        read_labelled(table(content))
