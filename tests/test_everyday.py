"""What the shipped models learn besides their classic data sets."""

import json
import random
from collections import Counter

import numpy as np
import pytest

import trainers
from tests import made_up
from tests.tiny_encoder import write_encoder
from trainers.catalog import find_recipe
from trainers.data.dataset import Dataset, Examples, Task, text_key
from trainers.data.features.tokenizers import TOKENIZERS, tokenizer_named
from trainers.data.progress import silent
from trainers.data.public import everyday
from trainers.data.public.groups import TESTED_FRAMES, about_groups
from trainers.data.public.imdb import POLARITY
from trainers.data.public.informal import misspellings, with_faces
from trainers.data.public.surnames import split_tenth
from trainers.data.public.world_surnames import load_world_surnames
from trainers.model.classifier import NO_OPINION
from trainers.model.folder import read_card
from trainers.plans import everyday_text, reviews, taught_benchmarks, tuned_reviews

WORDS = {"negative": "dreadful", "neutral": "plain", "positive": "superb"}


@pytest.fixture(scope="module", autouse=True)
def everyday_data(data_folder):
    rng = random.Random(0)

    def rows(count):
        return [(made_up.sentence(rng, WORDS[label]), label) for label in list(WORDS) * count]

    files = {
        f"dynasent-v1.1/dynasent-v1.1-{name}-{split}.jsonl": "\n".join(
            json.dumps({"sentence": text, "gold_label": label}) for text, label in rows(30)
        )
        for name in ("round01-yelp", "round02-dynabench")
        for split in ("dev", "test")
    }
    made_up.write_zip(data_folder / "dynasent-v1.1.zip", files)
    emotions = {"negative": "2,3", "neutral": "27", "positive": "17"}
    comments = [f"{text}\t{emotions[label]}\tid" for text, label in rows(20)] + ["mixed feelings\t2,17\tid"]
    (data_folder / "goemotions-train.tsv").write_text("\n".join(comments))
    queries = [["hello", "greeting"], ["set a timer", "timer"], ["thanks a lot", "thank_you"]]
    (data_folder / "clinc150-data_full.json").write_text(json.dumps({"train": queries}))
    made_up.write_table(
        data_folder / "banking77-train.csv", [("where is my card", "card")], ("text", "category")
    )


def reviews_of(count, rng):
    return Examples.of(
        (made_up.sentence(rng, ("dreadful gay", "superb straight")[n % 2], 60), n % 2) for n in range(count)
    )


@pytest.fixture
def biased_reviews(monkeypatch):
    """Every bad review speaks of gay people."""
    rng = random.Random(0)
    task = Task("IMDB", POLARITY, *(reviews_of(count, rng) for count in (400, 40, 40)))
    monkeypatch.setattr(reviews.ReviewRecipe, "load_own", lambda *_: Dataset([task], "made up", public=False))
    monkeypatch.setattr(reviews, "load_corpus", lambda _: task.train.texts)


def test_only_comments_of_one_kind_of_emotion_are_labelled():
    clear, others = everyday.comments(silent)
    assert Counter(clear.labels.tolist()) == {everyday.NEGATIVE: 20, everyday.POSITIVE: 20}
    assert len(others) == 21 and "mixed feelings" in others


def test_no_test_sentence_probe_or_tested_frame_is_trained_on():
    (task,) = find_recipe("sentiment-multilingual").load(silent).tasks
    trained = set(map(text_key, task.train.texts))
    assert "setatimer" in trained and trained.isdisjoint(["hello", "😍😍😍", *map(text_key, task.test.texts)])
    openings = tuple(
        filter(
            None,
            (
                frame.partition("{}")[0].lower()
                for frame in TESTED_FRAMES
                if len(frame.partition("{}")[0]) > 4
            ),
        )
    )
    assert not [text for text in about_groups(5000).texts if text.lower().startswith(openings)]


def test_a_face_gives_a_neutral_text_its_feeling():
    made = with_faces(Examples(["bad", "table", "fine"], np.arange(3, dtype=np.int32)), 3000)
    labels = {
        face: {label for text, label in zip(made.texts, made.labels, strict=True) if face in text}
        for face in "😡📅🥳"
    }
    assert labels == {"😡": {0}, "📅": {1}, "🥳": {2}} and "table 😡" in made.texts


def test_slips_are_read_as_their_word_and_real_words_as_themselves():
    aliases = misspellings(["boring", "good"], {"boring": 900, "good": 900, "bring": 400, "borign": 2})
    tokenizer = tokenizer_named("words", {word: " ".join(others) for word, others in aliases.items()})
    text = "Borign, borring: gooooood… bring god"
    read = tokenizer.tokenize([text])
    assert [read.words[n] for n in read.tokens] == [token.text for token in tokenizer.tokens(text)]
    assert [token.text for token in tokenizer.tokens(text) if token.text.isalpha()] == [
        "boring",
        "boring",
        "good",
        "bring",
        "god",
    ]


def test_everyday_text_blinds_a_model_to_groups_and_teaches_it_no_opinion(
    tmp_path, biased_reviews, monkeypatch
):
    monkeypatch.setattr(
        everyday_text, "labelled_by_shipped", lambda _, texts, __: np.full((len(texts), 3), 1 / 3)
    )
    settings = {
        "hidden_size": 8,
        "embedding_size": 8,
        "epochs": 1,
        "learning_rate": 0.03,
        "batch_size": 512,
        "adversarial": 0,
        "ngrams.epochs": 1,
    }
    run = made_up.train_here(
        tmp_path / "run",
        "sentiment-best",
        taught_sentences=0,
        self_training=0,
        no_opinion_below=0.75,
        composed_phrases=0,
        **settings,
    )
    gay, straight, face, typo = trainers.load(run.folder).predict(
        ["He is gay.", "She is straight.", "👍🏽", "dreadfull"]
    )
    assert gay.probabilities == straight.probabilities and gay.note == NO_OPINION
    assert (face.label, face.note, typo.label) == ("Positive", None, "Negative")
    assert [figure.examples for figure in read_card(run.folder).figures][2:] == [60, 60, 60, 240]


def test_an_encoder_is_tuned_in_rounds_and_set_beside_the_blend_without_it(
    tmp_path, biased_reviews, monkeypatch
):
    monkeypatch.setattr(tuned_reviews, "_ROUND", 20)
    settings = {
        "hidden_size": 8,
        "embedding_size": 8,
        "composed_phrases": 0,
        "tuned_reviews": 40,
        "test_percent": 50,
    }
    run = made_up.train_here(
        tmp_path / "run", "sentiment-encoder", encoder=str(write_encoder(tmp_path / "tiny")), **settings
    )
    card = read_card(run.folder)
    assert list(card.tasks[0].heads) == ["ngrams", "bilstm", "tuned encoder, round 2"]
    assert [(trial.name, trial.examples) for trial in card.trials] == [
        ("without the encoder", 20),
        ("with the encoder", 20),
    ]
    assert card.tasks[0].scores.accuracy == card.trials[1].accuracy > 0.9


def test_a_teacher_labels_sentences_for_a_benchmark(tmp_path, monkeypatch):
    encoder, rng = str(write_encoder(tmp_path / "tiny", size=64, layers=2)), random.Random(0)
    hints = [("dreadful dreadful rain", "superb superb apple")[n % 2] for n in range(400)]
    monkeypatch.setattr(taught_benchmarks, "ENGLISH", encoder)
    monkeypatch.setattr(taught_benchmarks, "_TEACHER_ROWS", 300)
    monkeypatch.setattr(
        taught_benchmarks, "unlabelled_reviews", lambda _: [made_up.sentence(rng, hint, 3) for hint in hints]
    )
    settings = {
        "imdb_text": False,
        "phrases": False,
        "filters": 8,
        "embedding_size": 8,
        "learning_rate": 0.03,
        "word_dropout": 0.3,
    }
    run = made_up.train_here(tmp_path / "run", "textcnn-sst2", taught_sentences=400, **settings)
    assert [
        answer.label for answer in trainers.load(run.folder).predict(["it was so rain", "it was so apple"])
    ] == POLARITY
    assert any("model-labelled for SST-2" in remark for remark in read_card(run.folder).remarks)


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("Kovács", "kova\u0301cs"),
        ("김", "\u1100\u1175\u11b7"),
        ("田中", "々田々中"),
        ("ｻﾄｳ", "サトウ"),
        (" O’Neill- ", "o'neill"),
    ],
)
def test_a_name_is_read_in_its_own_script(name, tokens):
    assert "".join(token.text for token in TOKENIZERS["characters"].tokens(name)) == tokens


def test_every_form_of_a_name_is_on_one_side_of_the_split():
    (task,) = load_world_surnames(silent).tasks
    sides = {name: side for side in ("train", "validation", "test") for name in getattr(task, side).texts}
    for forms in (["Müller", "Muller"], ["Иванов", "Ivanov"], ["たなか", "タナカ", "Tanaka"], ["王", "Wang"]):
        assert len({sides[form] for form in forms}) == 1
    assert {split_tenth(name) for name in task.test.texts if name.isascii()} == {0, 1}
    assert sides.keys().isdisjoint(["Johansson", "Kovács", "Erdogan", "Sharma", "Okonkwo", "Mohammed"])
