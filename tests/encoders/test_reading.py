"""Windows, reading each text once, and explaining from one pass."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made_up import FILLER, as_texts
from tests.tiny_encoder import write_encoder
from trainers.data.features.interface import Excerpts, Texts
from trainers.encoders.frozen import Encoder
from trainers.encoders.options import EncoderOptions, TunedEncoderOptions
from trainers.encoders.store import resolve


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return resolve(str(write_encoder(tmp_path_factory.mktemp("tiny"), layers=4, max_tokens=16))).but(
        prompt="so: "
    )


@given(st.lists(st.sampled_from([*FILLER, "unheardof", "<br />", "é", "\ud800"]), max_size=60).map(" ".join))
def test_windows_hold_every_subword_once_and_each_has_the_prompt(reference, text):
    features = EncoderOptions(encoder=reference).features()
    windows, plain = features.windows(text), text.replace("<br />", " ").replace("\ud800", " ")
    own = windows.spans[:, 0] >= 0
    assert windows.ids[own].tolist() == features.tokenizer.encode(plain, add_special_tokens=False).ids
    assert "".join(text[start:end] for start, end in windows.spans[own]) == plain.replace(" ", "")
    frame = features.tokenizer.encode("so: ").ids
    assert windows.ids[~own].tolist() == frame * len(windows.lengths) and windows.lengths.max() <= 16


def test_a_long_text_is_the_mean_of_its_windows_and_a_cropped_one_keeps_both_ends(reference):
    features, words = EncoderOptions(encoder=reference).features(), random.Random(0).choices(FILLER, k=24)
    whole, *halves = features.encode(
        as_texts([" ".join(part) for part in (words, words[:12], words[12:])])
    ).vectors
    np.testing.assert_allclose(whole, np.mean(halves, 0), atol=1e-5)
    cropped = EncoderOptions(encoder=reference, max_subwords=8).features()
    assert (
        cropped.windows(" ".join(words)).ids.tolist()
        == features.windows(" ".join(words[:2] + words[-6:])).ids.tolist()
    )


def test_members_share_one_encoder_and_one_reading_of_each_text(reference, monkeypatch):
    kinds = (
        EncoderOptions(encoder=reference),
        EncoderOptions(encoder=reference, layers="middle"),
        TunedEncoderOptions(encoder=reference),
    )
    members, read, original = [options.features() for options in kinds], [], Encoder.read
    monkeypatch.setattr(
        Encoder, "read", lambda encoder, texts, *rest: read.extend(texts) or original(encoder, texts, *rest)
    )
    texts = as_texts(["a pear", "a saw", "a pear"])
    assert [len(features.encode(texts)) for features in members] == [3, 3, 3]
    assert len(read) == 2 and len({id(features.encoder) for features in members}) == 1


def test_the_excerpts_of_a_long_text_split_its_mean(reference):
    features, text = EncoderOptions(encoder=reference.but(window=64)).features(), "a pear is so very nice"
    cuts = [(0, len(text), len(text), len(text)), (0, len(text), 2, 6)]
    whole, without = features._from_one_pass(Excerpts(text, cuts))
    (exact,) = features.encoder.read([features.windows(text)], [4])
    np.testing.assert_allclose(whole.pooled[4], exact.pooled[4], atol=1e-5)
    np.testing.assert_allclose(without.pooled[4], np.delete(exact.states[4], 4, 0).mean(0), atol=1e-5)


def test_an_english_encoder_knows_no_other_script(reference):
    english, other = (
        EncoderOptions(encoder=reference.but(latin_only=only)).features() for only in (True, False)
    )
    assert [english.knows(word) for word in ("pear", "unheardof", "好", "😡")] == [True, True, False, False]
    assert not other.knows("好") and other.knows("é")


def test_what_was_read_of_a_large_public_set_is_not_read_again(reference, monkeypatch):
    monkeypatch.setattr("trainers.encoders.features._KEPT_STATES", 0)
    monkeypatch.setattr("trainers.encoders.features._PIECE_TOKENS", 30)
    features, raw = (
        EncoderOptions(encoder=reference, layers="middle").features(),
        [f"a {word} pear" for word in FILLER],
    )
    private = features.encode(as_texts(raw)).vectors
    monkeypatch.setattr(Texts, "is_public", True)
    np.testing.assert_allclose(features.encode(as_texts(raw)).vectors, private, atol=1e-5)
    monkeypatch.delattr(Encoder, "read")
    np.testing.assert_allclose(features.encode(as_texts(raw)).vectors, private, atol=1e-5)
