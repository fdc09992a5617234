"""Labels on their way out: to the user's file, to training, and to the comparison of two models."""

import csv
import json
from pathlib import Path

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from tests.labelling.making import act, add, label, work_of
from tests.made_up import topic_rows, train_here, write_table
from trainers.api import held_out_examples
from trainers.data.progress import silent
from trainers.data.table_dataset import load_tables
from trainers.data.tables import open_table, read_labelled
from trainers.errors import UserError
from trainers.labelling.comparison import old_and_new
from trainers.labelling.giving_back import give_back
from trainers.labelling.ledger import is_reserved, key_of
from trainers.labelling.tables import training_settings
from trainers.labelling.work import TYPED, Work
from trainers.model.classifier import Classifier


def numbered(count, start=0):
    return [(f"{text} n{start + n}", topic) for n, (text, topic) in enumerate(topic_rows(count, start))]


def trained_on(work, folder):
    settings = training_settings(work, folder)
    return load_tables(
        Path(settings["data_file"]), None, settings["text_column"], settings["label_column"], 0
    )


def test_a_csv_comes_back_with_its_own_cells_and_only_peoples_labels(tmp_path):
    rows = [(1, "Late", "where is it", ""), (2, "Hi", "thanks", "Praise "), (3, "late", "Where is it?", "")]
    path = write_table(tmp_path / "t.csv", [*rows, (4, "", "other", "")], ("id", "subject", "body", "topic"))
    work = add(Work.create(tmp_path / "work"), path, "subject,body", "topic")
    work.record(
        [label("Late\nwhere is it", "Post", "Praise"), act("example", text="typed", classes=("=x()",))]
    )
    with give_back(work, 1, tmp_path).open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "subject", "body", "topic", "split"],
            ["1", "Late", "where is it", '["Post", "Praise"]', "train"],
            ["2", "Hi", "thanks", "Praise ", "train"],
            ["3", "late", "Where is it?", '["Post", "Praise"]', "train"],
            ["4", "", "other", "", ""],
        ]
    assert give_back(work, TYPED, tmp_path).read_text("utf-8-sig").split() == ["text,label", "typed,'=x()"]


def test_a_workbook_and_json_lines_come_back_as_such(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("text", "label"), ("one", "a"), ("two", "b")]):
            sheet.write_row(number, 0, row)
    (tmp_path / "t.jsonl").write_text('{"id": 7, "text": "two"}\n')
    work = add(add(Work.create(tmp_path / "work"), tmp_path / "t.xlsx"), tmp_path / "t.jsonl")
    work.record([label("two", "a")])
    sheet = CalamineWorkbook.from_path(give_back(work, 1, tmp_path)).get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.to_python() == [["text", "label", "checked label"], ["one", "a", "a"], ["two", "b", "a"]]
    assert json.loads(give_back(work, 2, tmp_path).read_text()) == {"id": 7, "text": "two", "label": "a"}


def test_only_drawn_rows_are_held_out_here_and_in_the_file_that_is_given_back(tmp_path):
    rows = numbered(200)
    work = work_of(tmp_path, [text for text, _ in rows])
    with pytest.raises(UserError, match="two classes"):
        training_settings(work, tmp_path)
    work.record([label(*row) for row in rows[:60]])  # some are reserved, but they were searched for
    with pytest.raises(UserError, match="drawn at random"):
        training_settings(work, tmp_path)
    drawn = [row for row in rows[60:] if is_reserved(key_of(row[0]))][:10]
    work.record([label(*row, drawn=True) for row in drawn])
    dataset = trained_on(work, tmp_path)
    (again,) = load_tables(give_back(work, 1, tmp_path), None, "", "", 0).tasks
    for task in (dataset.tasks[0], again):
        assert set(task.test.texts) == {text for text, _ in drawn}
        assert set((task.train + task.validation).texts) == {text for text, _ in rows[:60]}
    assert len(dataset.unlabelled) == 130


def test_a_large_labelled_table_keeps_its_split_and_line_numbers_as_rows_are_added(tmp_path):
    rows = numbered(3000)
    work = work_of(tmp_path, [rows[0], ("", "tool"), *rows[1:], (rows[5][0], "fruit"), rows[5]])
    (before,) = trained_on(work, tmp_path).tasks
    add(work, write_table(tmp_path / "more.csv", [*numbered(300, 3000), (before.test.texts[0], "other")]))
    (after,) = trained_on(work, tmp_path).tasks
    assert 400 < len(before.test) < 600 and 20 < len(after.test) - len(before.test) < 80
    assert set(after.test.texts) & set(before.everything().texts) == set(before.test.texts)
    written = read_labelled(open_table(Path(training_settings(work, tmp_path)["data_file"])))
    own = read_labelled(open_table(work.path_of(1)))
    assert written.lines[:3002].tolist() == own.lines.tolist()
    assert written.names_of(3000) == ["fruit"] != written.names_of(5)  # copies that disagree stay so


def test_two_classes_that_swap_names_keep_their_rows(tmp_path):
    work = work_of(tmp_path, rows := numbered(30))
    work.record([act("rename", classes=pair) for pair in [("tool", "x"), ("fruit", "tool"), ("x", "fruit")]])
    read = read_labelled(open_table(Path(training_settings(work, tmp_path)["data_file"])))
    swapped = {"tool": "fruit", "fruit": "tool", "weather": "weather"}
    assert [read.names_of(row) for row in range(30)] == [[swapped[topic]] for _, topic in rows]


def test_several_labels_and_none_reach_training(tmp_path):
    rows = [(text, json.dumps([topic, "long"][: n % 3])) for n, (text, topic) in enumerate(numbered(30))]
    work = work_of(tmp_path, rows)
    work.record([label(rows[1][0], "tool", "new")])
    read = read_labelled(open_table(Path(training_settings(work, tmp_path)["data_file"])))
    assert [read.names_of(row) for row in range(3)] == [[], ["new", "tool"], ["long", "weather"]]


def test_old_and_new_are_judged_on_rows_that_neither_saw_by_the_new_labels(tmp_path):
    def train(name):
        settings = training_settings(work, tmp_path) | {
            "architecture": "ngrams",
            "epochs": 2,
            "nbsvm.epochs": 1,
        }
        return train_here(tmp_path / name, "own-data", **settings).folder

    work = work_of(tmp_path, numbered(90))
    old = train("old")
    add(work, write_table(tmp_path / "more.csv", [(f"the red boat {n} sails", "boat") for n in range(30)]))
    work.record([act("rename", classes=("tool", "Hardware"))])
    new = train("new")
    (held_out,) = held_out_examples(new, Classifier.load(new).card, silent).values()
    found = old_and_new(Classifier.load(old), old, (work.path_of(1), ""), new, held_out, work.folder)
    assert (found.difference.examples, found.added) == (120, 30)
    # The old model has no boats, and on the other rows keeps its cross-validated score.
    assert found.old == pytest.approx(Classifier.load(old).task().scores.accuracy * 90 / 120)
    assert found.new == pytest.approx(Classifier.load(new).task().scores.accuracy)
    assert found.difference.p_value < 0.001
