import numpy as np
import pandas as pd
import pytest

from trainers.data.frames import frame_texts, save_as_table
from trainers.data.tables import open_table, read_labelled
from trainers.errors import UserError

TEXTS = ["=1+1", 'a "b",\nc', "naïve 好", "None"]


def read_back(*arguments):
    rows = read_labelled(open_table(save_as_table(*arguments)))
    return rows.texts, [rows.names_of(row) for row in range(len(rows.texts))], rows.unlabelled


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (np.array([2, 1, 2, 1]), ["2", "1", "2", "1"]),
        ([["a"], {"a", "b"}, (), np.array(["b"])], ["a", "ab", "", "b"]),
        (np.array([[1, 0], [1, 1], [0, 0], [0, 1]]), ["0", "01", "", "1"]),
        (pd.DataFrame({"a": [1, 1, 0, 0], "b": [False, True, False, True]}), ["a", "ab", "", "b"]),
    ],
)
def test_texts_and_labels_come_back(tmp_path, labels, expected):
    assert read_back(tmp_path / "new", TEXTS, labels) == (TEXTS, list(map(list, expected)), [])


def test_a_frame_comes_back_with_its_missing_labels(tmp_path):
    frame = pd.DataFrame(
        {"text": TEXTS, "label": pd.array([1, None, 2, 1]), "date": pd.NaT}, index=[7, 7, 3, 1]
    )
    assert read_back(tmp_path, frame) == ([TEXTS[0], *TEXTS[2:]], [["1"], ["2"], ["1"]], [TEXTS[1]])


@pytest.mark.parametrize(
    ("data", "labels", "cause"),
    [(TEXTS, ["a"], "4 texts and 1 labels"), (TEXTS, None, "list of their labels"), ([], [], "no rows")],
)
def test_data_that_does_not_pair_up_is_refused(tmp_path, data, labels, cause):
    with pytest.raises(UserError, match=cause):
        save_as_table(tmp_path, data, labels)


def test_a_frame_gives_a_text_for_each_row():
    frame = pd.DataFrame({"Kopf": ["Slow", None, None], "Rumpf": ["It came late", "All wet", np.nan]})
    assert frame_texts(frame, trained_on="Kopf, Rumpf") == ["Slow\nIt came late", "All wet", ""]
    assert frame_texts(frame, trained_on="text") == ["It came late", "All wet", ""]
    assert frame_texts(frame[:0]) == []
