"""Several labels a row, from the table to the answers."""

import csv
import json
import random

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad
from scipy.special import logit

import trainers
from tests.made_up import TOPICS, sentence, topic_rows, train_here, write_table
from tests.tiny_encoder import write_encoder
from trainers.cli.arguments import main
from trainers.data.table_dataset import read_for_scoring
from trainers.insight.suspects import find_suspects
from trainers.model.folder import read_card
from trainers.model.held_out import HeldOutAnswers, compare
from trainers.model.target import SeveralLabels
from trainers.runs.run import Run

BOTH = "my hammer is with the rain today"


def rows_with_several(count, topics=tuple(TOPICS), seed=0, keywords=6):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        own = rng.sample(topics, rng.choice([1, 1, 2]))
        rows.append((sentence(rng, " ".join(rng.choice(TOPICS[topic][:keywords]) for topic in own), 4), own))
    return rows


def write(path, rows):
    return write_table(path, [(text, "#".join(labels)) for text, labels in rows])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("several"), rows_with_several(300)
    rows[7] = "the apple pear is so very today", ["tool", "weather"]
    return train_here(
        folder / "run", "own-data", data_file=write(folder / "rows.csv", rows), architecture="ngrams"
    ).folder


def test_scores_are_those_of_counting():
    rng = np.random.default_rng(0)
    probabilities, actual = rng.random((200, 4)), rng.random((200, 4)) < 0.3
    scores = SeveralLabels((0.5, 0.6, 0.7, 0.8)).score(probabilities, actual, list("abcd"))
    pairs = [
        [(share >= threshold, truth) for share, truth in zip(probabilities[:, n], actual[:, n], strict=True)]
        for n, threshold in enumerate((0.5, 0.6, 0.7, 0.8))
    ]

    def f1(own):
        return 2 * own.count((True, True)) / sum(int(guess) + int(truth) for guess, truth in own)

    assert [row.f1 for row in scores.classes] == pytest.approx(list(map(f1, pairs)))
    assert scores.micro_f1 == pytest.approx(f1([pair for own in pairs for pair in own]))
    assert scores.accuracy == np.mean([all(g == t for g, t in row) for row in zip(*pairs, strict=True)])


def test_the_loss_has_its_slope():
    rng, target = np.random.default_rng(0), SeveralLabels()
    goals = target.goals(rng.random((5, 3)) < 0.4, 3, 0.1)

    def loss(flat):
        return target.log_loss_and_slope(flat.reshape(5, 3), goals)

    assert check_grad(lambda x: loss(x)[0], lambda x: loss(x)[1].ravel(), rng.normal(size=15)) < 1e-5


def test_a_rare_class_gets_the_lower_threshold_that_its_f1_needs():
    """For calibrated probabilities the best threshold is half the best F1 (Lipton et al. 2014)."""
    rng = np.random.default_rng(0)
    probabilities = np.column_stack([rng.beta(0.3, 0.3, 40_000), rng.beta(0.3, 5, 40_000)]).clip(
        1e-9, 1 - 1e-9
    )
    labels = rng.random(probabilities.shape) < probabilities
    target = SeveralLabels().fitted(logit(probabilities), labels)
    scores = target.score(probabilities, labels, ["common", "rare"])
    assert target.thresholds == pytest.approx([row.f1 / 2 for row in scores.classes], abs=0.06)
    assert not target.at_least_one


def test_a_text_with_two_topics_gets_both_everywhere(model, tmp_path, capsys):
    both, one, none = trainers.load(model).predict([BOTH, "the mango is so very today", "???"])
    assert set(both.labels) == {"tool", "weather"} and both.label == both.labels[0]
    assert both.probabilities.keys() == TOPICS.keys() and sum(both.probabilities.values()) > 1.5
    assert (one.labels, none.labels, none.label) == (["fruit"], [], None)
    strongest = max(trainers.explain(trainers.load(model), BOTH), key=lambda word: word.weight)
    assert strongest.text in TOPICS[both.label]
    main(["predict", str(model), BOTH, "--json"])
    assert json.loads(capsys.readouterr().out)["labels"] == both.labels
    main(["predict", str(model), "--file", str(write_table(tmp_path / "new.csv", [[BOTH]], ["text"]))])
    assert next(csv.DictReader(capsys.readouterr().out.splitlines()))["label"] == "; ".join(both.labels)


def test_it_is_scored_by_class_and_its_failures_and_suspects_are_named(model, tmp_path):
    rows = [*rows_with_several(60, seed=1), (BOTH, ["tool"])]
    (result,) = trainers.evaluate(model, write(tmp_path / "new.csv", rows))
    assert result.scores.macro_f1 > 0.95 and result.summary()["micro_f1"] > 0.95
    assert (result.failures[-1].line, result.failures[-1].got) == (62, "tool, weather")
    (task,), table = read_card(model).tasks, read_for_scoring(model.parent / "rows.csv", ("", ""), ("", ""))
    (suspect, *_), _ = find_suspects(model, task, table)
    assert (suspect.line, suspect.label, suspect.likelier) == (9, "tool, weather", "fruit")
    answers = HeldOutAnswers.load(model, task)
    assert compare(answers, answers).p_value == 1


@pytest.mark.parametrize("architecture", ["ngrams", "textcnn", "encoder"])
def test_two_classes_are_not_taken_for_opposites(tmp_path, architecture):
    rows = rows_with_several(120, ("tool", "weather"), keywords=1)
    encoder = (
        str(write_encoder(tmp_path / "tiny", size=64, layers=2)) if architecture == "encoder" else "none"
    )
    settings = {"architecture": architecture, "encoder": encoder, "tune_epochs": 0}
    run = train_here(tmp_path / "run", "own-data", data_file=write(tmp_path / "rows.csv", rows), **settings)
    answers = trainers.load(run.folder).predict([BOTH, "the rain is so today"])
    assert [sorted(answer.labels) for answer in answers] == [["tool", "weather"], ["weather"]]


def test_random_labels_get_no_better_score_for_the_fitted_thresholds(tmp_path):
    rng = random.Random(0)
    rows = [(text, [name for name in "abcd" if rng.random() < 0.3] or ["a"]) for text, _ in topic_rows(300)]
    run = train_here(
        tmp_path / "run", "own-data", data_file=write(tmp_path / "rows.csv", rows), architecture="ngrams"
    )
    for row in read_card(run.folder).tasks[0].scores.classes:
        assert row.precision < row.examples / 300 + 0.08


def test_python_trains_and_scores_on_a_frame_or_on_lists_and_the_run_keeps_its_rows(tmp_path):
    texts, labels = zip(*rows_with_several(120), strict=True)
    frame = pd.DataFrame({"subject": ["Re: today"] * 120, "body": texts, "topics": labels})
    settings = {"architecture": "ngrams", "text_column": "subject,body"}
    folder = trainers.train("own-data", data=frame, out=tmp_path / "run", settings=settings)
    assert Run(folder).locate("data_file").startswith(str(folder))
    assert trainers.evaluate(folder)[0].scored_on == "cross-validation"
    assert trainers.evaluate(folder, frame)[0].scores.macro_f1 > 0.95
    assert trainers.evaluate(folder, texts, labels)[0].scores.macro_f1 > 0.9
    assert [answer.text for answer in trainers.load(folder).predict(frame[:1])] == [f"Re: today\n{texts[0]}"]
