"""An encoder in own-data and in the other recipes, with a tiny one from a folder."""

import random
import subprocess
import sys
import zipfile

import pytest

import trainers
from tests.made_up import FILLER, TOPICS, sentence, topic_rows, train_here, write_table
from tests.tiny_encoder import write_encoder
from trainers.catalog import RECIPES, find_recipe
from trainers.data.table_dataset import read_for_scoring
from trainers.encoders.frozen import Encoder
from trainers.encoders.store import ENGLISH, KNOWN, MULTILINGUAL
from trainers.exporting.archive import import_model
from trainers.insight.explanation import read_along
from trainers.insight.nearest import nearest_rows
from trainers.insight.suspects import find_suspects
from trainers.model.folder import read_card
from trainers.model.held_out import HeldOutAnswers, keys_of
from trainers.plans import encoder_search
from trainers.training.session import Session
from trainers.worker import work

QUICK = {"epochs": 3, "nbsvm.epochs": 1, "tune_epochs": 2}
KEYWORDS = {words[0]: topic for topic, words in TOPICS.items()}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("encoders") / "tiny", size=64, layers=4))


def keyword_rows(count, seed=0):
    rng = random.Random(seed)
    return [(sentence(rng, word, 4), KEYWORDS[word]) for word in list(KEYWORDS) * (count // 3)]


def train(folder, rows, recipe="own-data", **settings):
    folder.mkdir(exist_ok=True)
    run = train_here(folder / "run", recipe, data_file=write_table(folder / "rows.csv", rows), **settings)
    return run, read_card(run.folder)


def outcomes(card):
    return {trial.name: trial.outcome for trial in card.trials}


@pytest.fixture(scope="module")
def model(tmp_path_factory, encoder):
    rows = keyword_rows(120)
    rows[30] = rows[30][0], "weather"
    run, _ = train(
        tmp_path_factory.mktemp("model"), rows, architecture="encoder", encoder=encoder, tune_epochs=2
    )
    return run.folder


def test_it_learns_and_stores_only_what_it_trained_and_no_path(model, encoder):
    card = read_card(model)
    assert card.finished and card.tasks[0].scores.accuracy > 0.9
    assert {"encoder", "middle layers", "tuned encoder"} <= {t.name for t in card.trials if t.accuracy}
    assert encoder.removesuffix("tiny") not in (model / "model.json").read_text()
    for network in trainers.load(model).networks.values():
        assert all(name.startswith(("shift", "heads.", "blocks.0.")) for name in network.weights())


def test_it_is_explained_on_whole_words_and_read_along(model):
    classifier, long = trainers.load(model), " ".join(random.Random(0).choices(FILLER, k=90))
    assert [span.text for span in trainers.explain(classifier, "unheardof hammer!")] == [
        "unheardof",
        "hammer",
        "!",
    ]
    assert (
        max(trainers.explain(classifier, "it was my hammer today"), key=lambda span: span.weight).text
        == "hammer"
    )
    assert len(trainers.explain(classifier, long)) == 90
    reading = read_along(classifier, "it was hammer")
    assert reading.probabilities[-1].tolist() == pytest.approx(
        list(classifier.predict("it was hammer")[0].probabilities.values()), abs=1e-5
    )


def test_a_wrong_label_is_found_by_the_models_held_out_answer(model):
    rows = read_for_scoring(model.parent / "rows.csv", ("", ""), ("", ""))
    suspects, checked = find_suspects(model, read_card(model).tasks[0], rows)
    assert checked == 120 and [(s.line, s.label, s.likelier) for s in suspects] == [(32, "weather", "fruit")]


def test_a_training_row_is_its_own_nearest(model):
    text, label = keyword_rows(120)[7]
    nearest, *others = nearest_rows(trainers.load(model), model, model.parent / "rows.csv", "", text)
    assert (nearest.line, nearest.label, round(nearest.cosine, 2)) == (9, label, 1) and len(others) == 4


def test_a_zip_and_a_space_take_a_folders_encoder_to_another_machine(model, tmp_path, monkeypatch):
    expected = trainers.load(model).predict("my apple")[0]
    (archive,) = trainers.export(model, "zip", tmp_path / "zip").iterdir()
    space = trainers.export(model, "space", tmp_path / "space")
    assert not any(
        "row-vectors" in name or "training-answers" in name for name in zipfile.ZipFile(archive).namelist()
    )
    for home, source in (("first", None), ("second", space / "model")):
        monkeypatch.setenv("TEXTLAB_HOME", str(tmp_path / home))
        folder = source or trainers.import_model(archive)
        answered = subprocess.run(
            [sys.executable, "-m", "trainers", "predict", folder, "my apple"], capture_output=True, text=True
        )
        assert answered.stdout.startswith(expected.label), answered.stderr
    assert not list((tmp_path / "first" / "runs").rglob("encoder-*"))
    monkeypatch.setenv("TEXTLAB_HOME", str(tmp_path / "public"))
    with pytest.raises(trainers.UserError, match="tiny, which is not allowed here"):
        import_model(archive, tmp_path / "visitor" / "run", RECIPES, encoders=list(KNOWN))
    assert not (tmp_path / "public" / "encoders").exists()


def test_each_text_is_read_once_and_a_stopped_run_resumes_to_the_same_model(tmp_path, encoder, monkeypatch):
    rows = [
        (text, random.Random(n).choice([label, label, "tool"]))
        for n, (text, label) in enumerate(topic_rows(60))
    ]
    read, original, train_stage = [], Encoder.read, Session.train
    monkeypatch.setattr(
        Encoder, "read", lambda self, texts, *rest: read.extend(texts) or original(self, texts, *rest)
    )
    _, whole = train(tmp_path / "whole", rows, encoder=encoder, **QUICK)
    assert len(read) == len({text for text, _ in rows}) + len(TOPICS)  # and the classes' names

    def stopping(session, name, *others):
        if name == "tuned encoder, fold 2" and not read:
            session.run.stop_request.touch()
        return train_stage(session, name, *others)

    monkeypatch.setattr(Encoder, "read", original)
    monkeypatch.setattr(Session, "train", stopping)
    read.clear()
    run, card = train(tmp_path / "broken", rows, encoder=encoder, **QUICK)
    assert run.status().state == "stopped" and not card.finished
    monkeypatch.setattr(Session, "train", train_stage)
    work(run)
    assert read_card(run.folder).members == whole.members and read_card(run.folder).tasks == whole.tasks


def test_offline_it_goes_on_and_says_what_it_needed(tmp_path):
    rows = [
        (f"I would like to have {text}", random.Random(n).choice([label, "tool"]))
        for n, (text, label) in enumerate(topic_rows(60))
    ]
    _, card = train(tmp_path, rows, **QUICK)
    assert card.finished and outcomes(card)["encoder"] == "not tried: it could not be downloaded"
    assert any(ENGLISH in remark and "134 MB" in remark for remark in card.remarks)
    alone = train_here(
        tmp_path / "alone", "own-data", data_file=tmp_path / "rows.csv", architecture="encoder"
    )
    assert alone.status().state == "failed" and ENGLISH in alone.status().message


@pytest.mark.parametrize(("rate", "sampled"), [(150, True), (5, False)])
def test_a_table_too_large_to_read_gets_a_sample_or_no_encoder(tmp_path, encoder, monkeypatch, rate, sampled):
    monkeypatch.setattr(encoder_search, "TOKENS_A_SECOND", 2 * rate)
    monkeypatch.setattr(encoder_search, "_speed_of", lambda config: 1)
    read, original = [], Encoder.read
    monkeypatch.setattr(
        Encoder, "read", lambda self, texts, *rest: read.extend(texts) or original(self, texts, *rest)
    )
    rng = random.Random(0)
    rows = [
        (f"{text} n{n}", rng.choice([label] * 9 + ["tool"]))
        for n, (text, label) in enumerate(keyword_rows(3600))
    ]
    settings = QUICK | {"textcnn.epochs": 1, "textcnn.filters": 4, "bilstm.epochs": 1, "tune_epochs": 0}
    run, card = train(tmp_path, rows, encoder=encoder, **settings)
    assert card.tasks[0].scores.accuracy > 0.88
    if sampled:
        assert next(trial for trial in card.trials if trial.name == "encoder").accuracy > 0.8
        assert 1500 < len(read) < 2500
    else:
        assert outcomes(card)["encoder"] == "not tried: it would not fit in the time" and not read
        suspects, checked = find_suspects(
            run.folder, card.tasks[0], read_for_scoring(tmp_path / "rows.csv", ("", ""), ("", ""))
        )
        wrong = {
            n + 2 for n, (text, label) in enumerate(rows) if not any(word in text for word in TOPICS[label])
        }
        assert (
            checked == 3600
            and {suspect.line for suspect in suspects} <= wrong
            and len(suspects) > 0.8 * len(wrong)
        )


def test_any_recipe_takes_an_encoder_as_its_network_or_its_teacher(tmp_path, encoder):
    rows = keyword_rows(150)
    _, card = train(tmp_path / "network", rows, "sentiment-textcnn", encoder=encoder, tune_epochs=1)
    assert list(card.tasks[0].heads) == ["encoder", "middle layers", "tuned encoder"]
    assert card.tasks[0].scores.accuracy > 0.9
    small = {"filters": 8, "embedding_size": 8, "learning_rate": 0.02, "epochs": 2}
    run, card = train(
        tmp_path / "teacher", rows, "sentiment-textcnn", encoder=encoder, encoder_role="teacher", **small
    )
    assert list(card.tasks[0].heads) == ["textcnn"] and not card.encoders
    assert card.tasks[0].train_examples > 1000 and trainers.evaluate(run.folder)[0].scores.accuracy > 0.9
    assert (
        "model-labelled by tiny"
        in (trainers.export(run.folder, "space", tmp_path / "out") / "README.md").read_text()
    )


def test_several_tasks_share_one_encoder(tmp_path, encoder):
    run = train_here(
        tmp_path / "run",
        "multitask-single",
        encoder=encoder,
        tasks="sst2,subj",
        imdb_text=False,
        phrases=False,
    )
    tasks = read_card(run.folder).tasks
    assert [task.name for task in tasks] == ["SST-2", "SUBJ"] and all(
        task.scores.accuracy > 0.85 for task in tasks
    )


def test_visitors_get_only_the_encoders_that_are_allowed(tmp_path):
    chinese = write_table(tmp_path / "rows.csv", [(f"包裹还没有到{n}", "ab"[n % 2]) for n in range(20)])
    recipe = find_recipe("own-data").change({"data_file": chinese})
    chosen = [recipe.within(allowed).encoder for allowed in (list(KNOWN), [MULTILINGUAL], [ENGLISH], [])]
    assert chosen == ["auto", MULTILINGUAL, "none", "none"]
    for name in ("someone/else", str(tmp_path)):
        with pytest.raises(trainers.UserError, match="has to be one of these here"):
            recipe.change({"encoder": name}).within(list(KNOWN))


def test_the_size_is_stated_first_and_none_needs_no_download():
    recipe = find_recipe("own-data")
    assert "134 MB" in recipe.download_notice() and "480 MB" in recipe.download_notice()
    assert [
        recipe.change(off).download_notice() for off in ({"encoder": "None"}, {"architecture": "ngrams"})
    ] == ["", ""]


def test_the_sample_guesses_are_the_final_blends_held_out_answers(tmp_path, encoder):
    rng = random.Random(0)
    rows = [(text, rng.choice([label, "tool"])) for text, label in keyword_rows(90)]
    run, card = train(tmp_path, rows, encoder=encoder, **QUICK | {"tune_epochs": 0})
    (task,), guesses = card.tasks, run.history()[1]
    answers = HeldOutAnswers.load(run.folder, task)
    answered = dict(zip(answers.keys, answers.predicted, strict=True))
    expected = [task.labels[answered[key]] for key in keys_of([guess.text for guess in guesses])]
    assert len(guesses) == 8 and [guess.predicted for guess in guesses] == expected


def test_a_head_also_trains_on_its_surest_guesses_at_unlabelled_rows(tmp_path, encoder, monkeypatch):
    unlabelled, trained_on, train_stage = dict(keyword_rows(300, seed=1)), {}, Session.train

    def watched(session, name, member, prepared, *others):
        trained_on[name] = prepared.tasks[0].split
        return train_stage(session, name, member, prepared, *others)

    monkeypatch.setattr(Session, "train", watched)
    rows = keyword_rows(30) + [(text, "") for text in unlabelled]
    _, card = train(tmp_path, rows, architecture="encoder", encoder=encoder, tune_epochs=0)
    split = trained_on[encoder_search.SELF_TRAINED]
    guesses = zip(split.train.texts, split.train.labels, strict=True)
    right = [unlabelled[text] == split.labels[label] for text, label in guesses if text in unlabelled]
    assert 150 < len(right) < 190 and sum(right) > 0.9 * len(right)
    assert card.tasks[0].scores.examples == 30
