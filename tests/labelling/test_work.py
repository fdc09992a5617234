"""What is stored, and what it comes to."""

import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.labelling.making import act, add, classes_of, label, work_of
from tests.made_up import write_table
from trainers.errors import UserError
from trainers.labelling.ledger import key_of
from trainers.labelling.work import STORE, Work

TEXTS = [f"text number {number}" for number in range(30)]


@pytest.mark.parametrize("seed", range(4))
def test_any_acts_come_to_what_a_plain_dictionary_says_and_survive_reopening(tmp_path, seed):
    work, rng, names = work_of(tmp_path, TEXTS), random.Random(seed), list("abcdef")
    expected, history = {}, []
    for _ in range(60):
        used = sorted({name for own in expected.values() for name in own})
        kind = rng.choice(["label"] * 4 + ["rename", "remove", "undo"]) if used else "label"
        if kind == "undo":
            undone, expected = history.pop()
            work.record([act("undo", text=undone)])
        else:
            before = expected
            if kind == "label":
                text, own = rng.choice(TEXTS), rng.sample(names, rng.choice([1, 1, 2]))
                done, expected = label(text, *own, typed=True), expected | {text: set(own)}
            else:
                old, new = rng.choice(used), [rng.choice(names)] if kind == "rename" else []
                done = act(kind, classes=(old, *new))
                changed = {t: own - {old} | set(new) if old in own else own for t, own in expected.items()}
                expected = {text: own for text, own in changed.items() if own}
            assert work.record([done, done]) == []  # the second is a browser's retry
            history.append((done.id, before))
        found = {text: set(own) for text in TEXTS if (own := classes_of(work, text))}
        assert found == expected
    assert Work(work.folder).ledger.labels == work.ledger.labels


def test_writers_with_their_own_connections_lose_nothing(tmp_path):
    work = work_of(tmp_path, TEXTS)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda text: Work(work.folder).record([label(text, "a")]), TEXTS))
    work.refresh()
    assert len(work.ledger.labels) == len(TEXTS)


def test_an_old_name_from_another_tab_or_next_weeks_file_follows_the_merge(tmp_path):
    work = work_of(tmp_path, TEXTS)
    work.record(
        [label(TEXTS[0], "Bills"), label(TEXTS[1], "money"), act("rename", classes=("Bills", "MONEY"))]
    )
    work.record([label(TEXTS[2], "Bills")])
    add(work, write_table(tmp_path / "more.csv", [("a new text", "bills"), ("another", "post")]))
    assert [classes_of(work, text) for text in (*TEXTS[:3], "a new text")] == [("money",)] * 4
    assert work.ledger.classes == ["money", "post"]


def test_a_file_corrects_only_what_it_says_anew(tmp_path):
    rows = [(text, "ab"[number % 2]) for number, text in enumerate(TEXTS)]
    work = work_of(tmp_path, rows)
    work.record([label(TEXTS[0], "b")])
    add(
        work, write_table(tmp_path / "again.csv", [rows[0], (TEXTS[1].upper(), "a"), (TEXTS[2], ""), rows[3]])
    )
    assert [classes_of(work, text) for text in TEXTS[:3]] == [("b",), ("a",), ("a",)]
    assert len(work.keys) == len(TEXTS)


def test_a_file_that_was_added_by_mistake_can_be_taken_out_and_added_again(tmp_path):
    work = work_of(tmp_path, [(text, "a") for text in TEXTS])
    before, more = (
        dict(work.ledger.labels),
        write_table(tmp_path / "more.csv", [(TEXTS[0], "b"), ("new", "c")]),
    )
    add(work, more).record([act("undo", text="file 2")])
    for opened in (work, Work(work.folder)):
        assert (opened.ledger.labels, len(opened.keys), len(list(opened.rows()))) == (before, 30, 30)
    assert classes_of(add(work, more), "new") == ("c",)


def test_a_file_that_breaks_off_or_is_too_long_leaves_nothing(tmp_path, monkeypatch):
    work, more = work_of(tmp_path, TEXTS), write_table(tmp_path / "more.csv", [("one", "a"), ("two", "b")])
    with pytest.raises(UserError, match="more than 31 rows"):
        add(work, more, rows=31)

    def no_room(*_):
        raise OSError("full")

    monkeypatch.setattr("shutil.copyfile", no_room)
    with pytest.raises(OSError, match="full"):
        add(work, more)
    assert (Work(work.folder).row_count(), list(Work(work.folder).files)) == (30, [1])


def test_acts_that_make_no_sense_are_refused_and_the_others_kept(tmp_path):
    work = work_of(tmp_path, TEXTS)
    refused = [
        (label("not in the table", "a"), "not in this table"),
        (label(TEXTS[0], " "), "1 to 200 characters"),
        (label(TEXTS[0], "x" * 201), "1 to 200 characters"),
        (act("example", text=" ", classes=("a",)), "An example needs"),
        (act("add", classes=tuple(f"class {n}" for n in range(1001))), "1,000 classes"),
        (act("file", key=1), "makes no sense"),
        (act("rename", classes=("a",)), "makes no sense"),
    ]
    reasons = work.record([*(bad for bad, _ in refused), label(TEXTS[1], "a")])
    assert all(words in reason for (_, words), reason in zip(refused, reasons, strict=True))
    assert work.ledger.counts() == {"a": 1}


def test_labels_stored_in_format_1_open_whole(tmp_path):
    """Never regenerate this folder. It also pins the texts' keys, on which every split rests."""
    work = Work(shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "work"))
    texts = ["Where is my parcel?", "refund please", "thank you", "a typed one", "无标签"]
    assert [classes_of(work, text) for text in texts] == [
        ("post",),
        ("money", "post"),
        None,
        ("money",),
        None,
    ]
    assert work.ledger.skipped == {key_of("无标签")} and work.path_of(1).is_file()


def test_a_newer_or_damaged_store_is_named_as_such(tmp_path):
    work = work_of(tmp_path, TEXTS)
    store = sqlite3.connect(work.folder / STORE)
    store.execute("PRAGMA user_version = 99")
    store.close()
    with pytest.raises(UserError, match="newer TextLab"):
        Work(work.folder)
    (work.folder / STORE).write_bytes(b"no database" * 100)
    with pytest.raises(UserError, match="cannot be read"):
        Work(work.folder)
