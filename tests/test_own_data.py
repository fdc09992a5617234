import csv
import random

import pytest

import trainers
from tests.made_up import TOPICS, sentence, topic_rows, train_here, write_table
from trainers.catalog import find_recipe
from trainers.data.progress import silent
from trainers.model.folder import read_card

QUICK = {"epochs": 4, "nbsvm.epochs": 2}


def train(tmp_path, rows, **settings):
    run = train_here(
        tmp_path / "run", "own-data", data_file=write_table(tmp_path / "rows.csv", rows), **QUICK | settings
    )
    assert run.status().state == "finished", run.status().message
    return run, read_card(run.folder)


def test_a_small_messy_table_is_cross_validated(tmp_path):
    rows = [*topic_rows(90), ("", "tool"), ("a saw", "Tool "), ("None", "NA")]
    run, card = train(tmp_path, rows)
    (task,) = card.tasks
    assert (task.labels, task.scored_on, task.train_examples) == (
        ["fruit", "NA", "tool", "weather"],
        "cross-validation",
        92,
    )
    assert (
        task.scores.examples == 91 and task.scores.accuracy > 0.8
    )  # the class of one row cannot be held out
    assert (card.trials[0].outcome, card.trials[0].accuracy) == ("baseline", pytest.approx(31 / 91))
    with (run.folder / "notices.csv").open(encoding="utf-8-sig") as file:
        assert [row[:2] for row in csv.reader(file)][1:] == [
            ["92", "dropped"],
            ["93", "merged"],
            ["94", "kept"],
        ]
    assert any("“NA”" in remark or "'NA'" in remark or '"NA"' in remark for remark in card.remarks)
    assert trainers.evaluate(run.folder)[0].scores == task.scores


def test_copies_cannot_flatter_the_score(tmp_path):
    rng = random.Random(0)
    noise = [(sentence(rng, f"word{number}"), rng.choice("ab")) for number in range(100)]
    _, card = train(tmp_path, noise * 6, architecture="ngrams")
    scores = card.tasks[0].scores
    assert scores.accuracy < 0.66 and scores.calibration_error < 0.17


def test_chinese_trains_as_well_as_english_and_stops_when_nothing_is_left_to_gain(tmp_path):
    rng = random.Random(0)
    phrases = {"好评": ["送货很快", "质量很好", "非常满意"], "差评": ["送货很慢", "质量不好", "非常失望"]}

    def filler():
        return "".join(rng.choices("这个东西我们昨天买的了就是那家店里面", k=6))

    rows = [
        (f"{filler()}{rng.choice(phrases[label])},{filler()}", label)
        for label in rng.choices(list(phrases), [9, 1], k=3600)
    ]
    run, card = train(tmp_path, rows)
    (task,) = card.tasks
    assert (task.scored_on, task.scores.examples) == ("test", 600)
    assert task.scores.macro_f1 > 0.98
    assert [trial.outcome for trial in card.trials[2:]] == ["not tried: nothing left to gain"] * 4
    assert [p.label for p in trainers.load(run.folder).predict(["质量很好", "我非常失望"])] == [
        "好评",
        "差评",
    ]


def test_a_network_is_kept_where_n_grams_cannot_do_the_job(tmp_path):
    rng = random.Random(0)
    pairs = [rng.choices(["x", "y"], k=2) for _ in range(3300)]
    # The label is whether the words on both sides of a long word agree, which no n-gram sees.
    rows = [
        (f"n{rng.randrange(999)} {a}1 interrupting {b}2 n{rng.randrange(999)}", str(a == b)) for a, b in pairs
    ]
    _, card = train(
        tmp_path,
        rows,
        time_budget=600,
        **{"textcnn.epochs": 3, "textcnn.filters": 16, "textcnn.embedding_size": 16, "bilstm.epochs": 1},
    )
    assert "textcnn" in card.tasks[0].heads
    assert card.trials[1].accuracy < 0.6 and card.tasks[0].scores.accuracy > 0.95


def test_a_tight_budget_still_gives_a_model(tmp_path):
    _, card = train(tmp_path, topic_rows(60), time_budget=1)
    assert list(card.tasks[0].heads) == ["ngrams"]


@pytest.mark.parametrize("architecture", find_recipe("own-data").settings()["architecture"].choices[2:])
def test_any_architecture_can_be_picked_by_hand(tmp_path, architecture):
    test = write_table(
        tmp_path / "test.csv",
        [(label.upper(), text) for text, label in topic_rows(30, seed=1)],
        ("Label", "Text"),
    )
    run, card = train(
        tmp_path, topic_rows(48), architecture=architecture, test_file=test, **{f"{architecture}.epochs": 1}
    )
    (task,) = card.tasks
    assert (list(task.heads), task.scored_on, task.scores.examples) == ([architecture], "test", 30)
    assert trainers.load(run.folder).predict("a plum")[0].label in TOPICS


def test_a_thousand_classes(tmp_path):
    rng = random.Random(0)
    rows = [
        (sentence(rng, f"key{number % 1000}", filler=2) + f" {number // 1000}", number % 1000)
        for number in range(6000)
    ]
    _, card = train(
        tmp_path,
        rows,
        architecture="ngrams",
        character_order=0,
        word_order=1,
        epochs=8,
        **{"nbsvm.word_order": 1, "bayes.character_order": 0},
    )
    assert len(card.tasks[0].labels) == 1000 and card.tasks[0].scores.accuracy > 0.95


def test_the_smallest_table(tmp_path):
    run, _ = train(
        tmp_path,
        [("so good", "yes"), ("very good", "yes"), ("so bad", "no"), ("very bad", "no")],
        architecture="ngrams",
    )
    assert [prediction.label for prediction in trainers.load(run.folder).predict(["good", "bad"])] == [
        "yes",
        "no",
    ]


def test_thirty_copies_of_a_text_land_in_one_split(tmp_path):
    path = write_table(tmp_path / "rows.csv", topic_rows(300) + [("the very same", "tool")] * 30)
    (task,) = find_recipe("own-data").change({"data_file": path}).load(silent).tasks
    assert sorted(
        split.texts.count("the very same") for split in (task.train, task.validation, task.test)
    ) == [0, 0, 30]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(f"text {n}", "same") for n in range(9)], "one class"),
        ([(f"text number {n}", f"c{n}") for n in range(20)], "different"),
        ([("all is well here", "a"), ("nothing works today", "b")] * 5, "two different texts"),
    ],
)
def test_a_table_that_cannot_be_learned_is_refused(tmp_path, rows, cause):
    run = train_here(tmp_path / "run", "own-data", data_file=write_table(tmp_path / "rows.csv", rows))
    assert run.status().state == "failed" and cause in run.status().message
