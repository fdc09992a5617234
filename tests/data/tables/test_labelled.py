import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainers.data.tables import Limits, check_trainable, choose_text_column, label_key, read_labelled
from trainers.errors import UserError

BODY = [
    ("TCK-1001-AB", "2024-05-01", "It came far too late", "slow", "12.5"),
    ("TCK-1002-CD", "2024-05-01", "A day early", "fast", "3"),
    ("TCK-1003-EF", "2024-05-02", "Still waiting", "slow", "8"),
    ("TCK-1004-GH", "2024-05-02", "Here already", "fast", "9.25"),
]


def with_labels(*labels):
    return "text,label\n" + "".join(f"text {index},{label}\n" for index, label in enumerate(labels))


@pytest.mark.parametrize(
    ("header", "text", "label"),
    [
        ("id,date,review , mood,amount\n", "review", "mood"),
        ("review_id,reviewDate,Review Text,review_type,price\n", "Review Text", "review_type"),
        ("编号,日期,评论内容,类别,金额\n", "评论内容", "类别"),
        ("Nr,Tag der Lieferung,Anliegen,Team,Betrag\n", "Anliegen", "Team"),
        ("", "column 3", "column 4"),
    ],
)
def test_columns_are_guessed(table, header, text, label):
    rows = read_labelled(table(header + "\n".join(map(",".join, BODY))))
    assert (rows.text_column, rows.label_column) == (text, label)
    assert rows.texts == [row[2] for row in BODY]


def test_labels_are_found_in_a_long_sorted_table(table):
    lines = (f"{'north' if index < 1_500 else 'south'},Parcel {index} is late,shop" for index in range(2_000))
    assert read_labelled(table("\n".join(lines))).label_names == ["north", "south"]


def test_the_users_choice_wins(table):
    read = table("Text,Label,Team\nLate,bad,post\n")
    assert read_labelled(read, " label", "TEAM ").texts == ["bad"]
    with pytest.raises(UserError, match=r"no column 'body'\. Its columns are 'Text', 'Label', 'Team'"):
        choose_text_column(read, "body")
    with pytest.raises(UserError, match="both the text and the label"):
        read_labelled(read, "text", "text")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text\nLate\n", "only one column"),
        ("id,text\n1,Late\n", "looks like labels"),
        ("text,label\nLate,\n", "No row"),
    ],
)
def test_no_labels(table, content, cause):
    with pytest.raises(UserError, match=cause):
        read_labelled(table(content))


def test_spellings_merge_under_the_commonest(table):
    rows = read_labelled(table(with_labels("Refund", "refund", "refund ", "refund", "Café", "Cafe\u0301")))
    assert rows.label_names == ["Café", "refund"]
    assert rows.labels.tolist() == [1, 1, 1, 1, 0, 0]
    assert rows.labels.dtype == np.int32
    assert [notice[:2] for notice in rows.notices] == [(2, "merged"), (4, "merged"), (7, "merged")]
    assert rows.notices[0].reason == "label 'Refund' read as 'refund'"


def test_numbers_sort_by_value_and_codes_stay_apart(table):
    rows = read_labelled(table(with_labels("10", "1", "1.0", "5", "-1", "1.1", "1.10", "other")))
    assert rows.label_names == ["-1", "1", "1.1", "1.10", "5", "10", "other"]


def test_every_row_is_accounted_for(table):
    rows = read_labelled(table("text,label\nNone,NA\n,NA\nnull\n\nNone,NA\ntext,label\nNA,null\nOdd,#N/A\n"))
    assert (rows.texts, rows.label_names) == (["None", "None", "NA"], ["NA", "null"])
    assert rows.lines.tolist() == [2, 6, 8]
    assert rows.notices == [
        (3, "dropped", "no text"),
        (7, "dropped", "repeats the header"),
        (8, "kept", "the only row of the class 'null'"),
    ]
    assert rows.unlabelled == ["null", "Odd"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("aaaaa", "only one class"),
        ("abcde", "Every label in 'label' is different"),
        ("aabcdefghij", "Nearly every label"),
        ("aab", "Too few rows"),
        ("aabbccdd", "4 classes; the limit is 3"),
    ],
)
def test_untrainable_tables_can_still_be_read(table, labels, cause):
    rows = read_labelled(table(with_labels(*labels)))
    with pytest.raises(UserError, match=cause):
        check_trainable(rows, Limits(classes=3))


def test_a_class_of_one_row_is_trainable(table):
    check_trainable(read_labelled(table(with_labels(*"aabbc"))))


@settings(derandomize=True, max_examples=100)
@given(st.text("aBßÉe\u0301１1.0+- \u00a0好"))
def test_label_key_ignores_case_and_spaces(label):
    assert label_key(f" {label.upper().replace(' ', '  ')}\t") == label_key(label)


def test_a_table_without_texts_is_refused(table):
    with pytest.raises(UserError, match="holds text"):
        read_labelled(table("label,amount\n" + "good,1\nbad,2\n" * 2))


def test_texts_that_look_the_same_are_the_same(table):
    assert read_labelled(table("text,label\nCafe\u0301\xa0noir ,a\n")).texts == ["Café noir"]
