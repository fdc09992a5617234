"""Groups, choices, guesses and the estimate."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.labelling.making import act, label, work_of
from tests.made_up import TOPICS, topic_rows
from tests.tiny_encoder import write_encoder
from trainers.encoders.centres import unit
from trainers.encoders.store import ENGLISH, KNOWN, MULTILINGUAL, PARAPHRASE, resolve
from trainers.labelling.choosing import choose
from trainers.labelling.coach import suitable_encoder
from trainers.labelling.desk import Desk
from trainers.labelling.head import fit_head
from trainers.labelling.learner import Advice, Learner
from trainers.labelling.ledger import is_reserved, key_of
from trainers.labelling.review import Labelled, estimate
from trainers.labelling.vectors import EncoderReader
from trainers.labelling.work import Work

ROWS = dict(topic_rows(300))


def blobs(classes, noise=0.1, width=32, seed=0):
    centres = unit(np.random.default_rng(0).normal(size=(max(classes) + 1, width)))
    vectors = centres[classes] + noise * np.random.default_rng(seed + 1).normal(size=(len(classes), width))
    return unit(vectors).astype(np.float32)


def catch_up(desk, learner):
    desk.take(learner.turn(desk.advice.version, desk.groups is None))


def test_given_steps_enough_the_head_is_a_logistic_regression(monkeypatch):
    monkeypatch.setattr("trainers.labelling.head._STEPS", 200)
    classes = np.arange(200) % 5
    vectors, names, others = blobs(classes, 0.4), blobs(np.arange(5), 0), blobs(classes, 0.4, seed=1)
    vectors, names, others = (
        unit(v - v.mean(1, keepdims=True)) for v in (vectors, names, others)
    )  # as it does
    ours = fit_head(vectors, classes[:, None].tolist(), names).probabilities(others)
    peer = LogisticRegression(C=20).fit(np.r_[vectors, names], np.r_[classes, :5]).predict_proba(others)
    assert np.abs(ours - peer).mean() < 0.005


def test_choices_cover_each_cluster_that_has_no_label_the_largest_first():
    classes = np.repeat(np.arange(6), [200, 150, 60, 25, 10, 10])
    vectors = blobs(classes, 0.05)
    chosen = choose(vectors, np.ones(len(classes), np.float32), vectors[:3], 5, np.random.default_rng(0))
    assert classes[chosen[:3]].tolist() == [1, 2, 3] and set(classes[chosen]) == {1, 2, 3, 4, 5}


def labelled(vectors, classes):
    names = np.zeros((max(classes) + 1, vectors.shape[1]), np.float32)
    rows = np.arange(len(classes))
    return Labelled(rows, vectors, [[number] for number in classes], rows % 2 == 0, names)


def test_the_estimate_is_at_chance_on_labels_that_can_only_be_memorized():
    rng = np.random.default_rng(0)
    vectors, classes = (
        unit(rng.normal(size=(160, 512))).astype(np.float32),
        rng.integers(4, size=160).tolist(),
    )
    noise = labelled(vectors, classes)
    assert (noise.probabilities(np.ones(160, bool), vectors).argmax(1) == classes).all()
    found = estimate(noise, vectors)
    assert found.rows == 80 and found.interval[0] < 0.25 < found.interval[1]


@pytest.mark.parametrize(("classes", "pays"), [(np.arange(160) // 2 % 2, "no"), (np.arange(160) // 8, "yes")])
def test_more_labels_pay_while_they_bring_something_new(classes, pays):
    assert estimate(labelled(blobs(classes), classes.tolist()), blobs(classes, seed=1)).pays == pays


def test_labelling_on_ngrams_from_nothing_to_an_estimate_and_a_caught_slip(tmp_path):
    desk = Desk(work_of(tmp_path, list(ROWS)))
    assert all(card["drawn"] for card in desk.upcoming("tab"))  # before there is any model
    learner = Learner(desk.work.folder, None)
    catch_up(desk, learner)
    groups, keywords = desk.standing()["groups"], {word for words in TOPICS.values() for word in words}
    assert sum(group["keywords"][0] in keywords for group in groups) > len(groups) / 2
    assert not any(is_reserved(group["key"]) for group in groups)
    for _ in range(12):
        cards = desk.upcoming("tab")
        desk.work.record([label(card["text"], ROWS[card["text"]], drawn=card["drawn"]) for card in cards])
        catch_up(desk, learner)
    assert len(desk.work.ledger.labels) == 96 and desk.standing()["drawn"] in (11, 12)
    rest = desk.cards(desk.work.unlabelled())
    assert np.mean([card["guesses"][0][0] == ROWS[card["text"]] for card in rest]) > 0.9
    assert len(Work(desk.work.folder).ledger.labels) == 96  # no guess was stored

    slip = max(rest, key=lambda card: card["guesses"][0][1])
    desk.work.record([label(slip["text"], slip["guesses"][-1][0])])
    catch_up(desk, learner)
    desk.review = learner.review()
    assert desk.review.estimate.rows == desk.standing()["drawn"] and desk.review.estimate.accuracy > 0.7
    assert [card["text"] for card in desk.search("", "doubtful")] == [slip["text"]]
    desk.work.record([label(slip["text"], slip["guesses"][-1][0])])  # the person stands by it
    assert desk.search("", "doubtful") == []
    assert {card["text"] for card in desk.search("MANGO the", "all")} == {
        t for t in ROWS if "mango" in t and "the" in t
    }


def test_picks_do_not_hang_on_the_labels_of_drawn_texts(tmp_path):
    drawn, chosen = [text for text in ROWS if is_reserved(key_of(text))][:20], []
    for name in ("fruit", "tool"):
        (tmp_path / name).mkdir()
        work = work_of(tmp_path / name, list(ROWS))
        work.record([label(*row) for row in list(ROWS.items())[:9] if row[0] not in drawn])
        work.record([label(text, name, drawn=True) for text in drawn])
        chosen.append(Learner(work.folder, None).turn(-1, wants_groups=False).advice.chosen)
    assert chosen[0] == chosen[1] and len(chosen[0]) == 30


def test_two_tabs_get_different_texts_until_few_are_left(tmp_path):
    desk = Desk(work_of(tmp_path, list(ROWS)[:20]))
    first, second = ({card["text"] for card in desk.upcoming(tab)} for tab in "ab")
    assert len(first | second) == 16
    desk.work.record([act("skip", key=key_of(text)) for text in list(ROWS)[:20] if text not in first])
    assert {card["text"] for card in desk.upcoming("b")} == first


def test_a_tab_keeps_its_texts_while_their_replacements_are_on_their_way(tmp_path):
    desk = Desk(work_of(tmp_path, list(ROWS)))
    held = {card["key"] for card in desk.upcoming("a")}
    desk.advice = Advice(chosen=[key for key in desk.work.keys.tolist() if not is_reserved(key)][:8])
    held |= {card["key"] for card in desk.upcoming("a")}
    assert len(held) > 8 and held.isdisjoint(card["key"] for card in desk.upcoming("b"))


def test_class_names_or_examples_give_guesses_with_no_file(tmp_path):
    learner = Learner(Work.create(tmp_path / "work").folder, None)
    assert learner.turn(-1, wants_groups=True).groups == []
    Work(tmp_path / "work").record(
        [
            act("add", classes=("late_parcel", "refund")),
            act("example", text="it is broken", classes=("fault",)),
        ]
    )
    learner.turn(-1, wants_groups=False)
    guesses = learner.guess(["my parcel is late", "a refund please", "broken again"])
    assert [own[0][0] for own in guesses] == ["late_parcel", "refund", "fault"]


def test_an_encoder_reads_each_text_once_even_across_a_kill(tmp_path, monkeypatch):
    work, read, plain = work_of(tmp_path, list(ROWS)), [], EncoderReader.read
    encoder = resolve(str(write_encoder(tmp_path / "encoder")))
    monkeypatch.setattr(EncoderReader, "read", lambda self, raw: read.extend(raw) or plain(self, raw))
    first = Learner(work.folder, encoder)
    assert 0 < first.turn(-1, wants_groups=False).unread < len(work.keys)  # a turn is short
    (file,) = work.folder.glob("vectors-*")
    file.write_bytes(file.read_bytes() + b"half a record")
    second = Learner(work.folder, encoder)
    while second.turn(work.version, wants_groups=False).unread:
        pass
    assert len(read) == len(set(read)) == len(work.keys)
    expected = plain(first.vectors.reader, list(work.texts(work.keys).values()))
    assert np.allclose(Learner(work.folder, encoder).vectors.of(work.keys), expected, atol=5e-3)


def test_the_encoder_suits_the_language_and_is_one_that_is_allowed():
    english, chinese = ["where is my parcel"], ["我的包裹在哪里"]
    assert [suitable_encoder(texts, list(KNOWN)) for texts in (english, chinese)] == [
        PARAPHRASE,
        MULTILINGUAL,
    ]
    assert [suitable_encoder(texts, [ENGLISH]) for texts in (english, chinese)] == [ENGLISH, "none"]
    assert suitable_encoder(english, []) == "none"
