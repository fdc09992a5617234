import csv
import random

import numpy as np
import pytest

import trainers
from tests.made_up import TOPICS, sentence, topic_rows, train_here, write_table
from trainers.catalog import find_recipe
from trainers.data.progress import silent
from trainers.model.folder import read_card
from trainers.model.held_out import HeldOutAnswers
from trainers.model.target import ONE_LABEL
from trainers.plans.selection import Candidate, HeldOutRows
from trainers.training.session import Session
from trainers.worker import work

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
    answers = HeldOutAnswers.load(run.folder, task)
    assert trainers.evaluate(run.folder)[0].scores.accuracy == np.mean(answers.predicted == answers.actual)


def noise(count, seed=0):
    rng = random.Random(seed)
    return [(" ".join(f"w{rng.randrange(900)}" for _ in range(8)), rng.choice("ab")) for _ in range(count)]


@pytest.fixture
def stop_before(monkeypatch, tmp_path):
    def arrange(stage):
        original = Session.train

        def train(session, name, *others):
            if name == stage:
                monkeypatch.setattr(Session, "train", original)
                (tmp_path / "run" / ".stop").touch()
            return original(session, name, *others)

        monkeypatch.setattr(Session, "train", train)

    return arrange


def test_random_labels_get_no_good_score_from_a_stopped_or_a_finished_run(tmp_path, stop_before):
    stop_before("bayes")
    table = write_table(tmp_path / "rows.csv", noise(300))
    run = train_here(tmp_path / "run", "own-data", data_file=table, **QUICK)
    assert run.status().state == "stopped" and read_card(run.folder).tasks[0].scores is None
    with pytest.raises(trainers.UserError, match="no row is left"):
        trainers.evaluate(run.folder)
    work(run)
    assert trainers.evaluate(run.folder)[0].scores.accuracy < 0.6
    assert trainers.evaluate(run.folder, table)[0].scores.accuracy > 0.6  # what it has learned by heart


def test_no_row_has_a_say_in_the_blend_that_scores_it():
    rng, folds = np.random.default_rng(0), np.repeat(np.arange(5), 20)
    labels = rng.integers(2, size=100)
    tried = [Candidate(str(n), rng.normal(size=(100, 2)), is_slow=False) for n in range(12)]

    def logits(labels):
        return HeldOutRows(labels, np.ones(100), folds, np.zeros(2), ONE_LABEL).cross_validated(
            tried, ONE_LABEL
        )

    for fold in range(5):
        flipped = logits(np.where(folds == fold, 1 - labels, labels))
        np.testing.assert_array_equal(flipped[folds == fold], logits(labels)[folds == fold])
        assert not np.allclose(flipped[folds != fold], logits(labels)[folds != fold])


def test_a_run_resumed_late_in_its_budget_ends_as_an_unbroken_one(tmp_path, stop_before):
    rows = [
        (text, random.Random(n).choice([label, label, "tool"]))
        for n, (text, label) in enumerate(topic_rows(150))
    ]
    settings = {"data_file": write_table(tmp_path / "rows.csv", rows), "architecture": "ngrams", **QUICK}
    whole = read_card(train_here(tmp_path / "whole", "own-data", **settings).folder)
    stop_before("nbsvm, fold 3")
    run = train_here(tmp_path / "run", "own-data", **settings)
    run.report("stopped", seconds=10_000)
    work(run)
    resumed = read_card(run.folder)
    assert [trial.outcome for trial in resumed.trials] == [trial.outcome for trial in whole.trials]
    assert resumed.members == whole.members and resumed.tasks == whole.tasks


def test_test_texts_that_stand_in_the_training_table_are_not_scored(tmp_path):
    rows = noise(60)
    test = write_table(
        tmp_path / "test.csv", [(text.upper(), label) for text, label in rows[:40]] + noise(9, 1)
    )
    run, card = train(tmp_path, rows, architecture="ngrams", test_file=test)
    assert card.tasks[0].scores.examples == trainers.evaluate(run.folder)[0].scores.examples == 9


def test_emoji_and_emoticons_count(tmp_path):
    faces = {":)": "glad", "😍": "glad", ":(": "sad", "😡": "sad"}
    rng = random.Random(0)
    run, _ = train(
        tmp_path, [(sentence(rng, face, 3), faces[face]) for face in list(faces) * 20], architecture="ngrams"
    )
    model = trainers.load(run.folder)
    for frame in ("{}", "the film {}"):
        assert [p.label for p in model.predict(map(frame.format, faces))] == list(faces.values())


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
    assert [trial.outcome for trial in card.trials[2:]] == ["not tried: nothing left to gain"] * 7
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


@pytest.mark.parametrize("architecture", find_recipe("own-data").settings()["architecture"].choices[3:])
def test_any_architecture_can_be_picked_by_hand(tmp_path, architecture):
    rng, keywords = random.Random(0), {topic: words[0] for topic, words in TOPICS.items()}
    rows = [(f"{sentence(rng, 'it', 3)} {keywords[topic]}", topic) for topic in list(TOPICS) * 60]
    held_out = [(topic.upper(), f"{sentence(rng, 'it', 4)} {keywords[topic]}") for topic in list(TOPICS) * 10]
    test = write_table(tmp_path / "test.csv", held_out, ("Label", "Text"))
    run, card = train(
        tmp_path,
        rows,
        architecture=architecture,
        test_file=test,
        **{f"{architecture}.epochs": 6, "elman.learning_rate": 0.03},
    )
    (task,) = card.tasks
    assert (list(task.heads), task.scored_on, task.scores.examples) == ([architecture], "test", 30)
    assert [
        p.label for p in trainers.load(run.folder).predict([f"it is my {w}" for w in keywords.values()])
    ] == list(keywords)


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
