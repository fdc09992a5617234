import json
import random
import subprocess
import sys
import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from trainers.data.features.tokenizers import TOKENIZERS

WORDS, LETTERS = TOKENIZERS["words"], TOKENIZERS["letters"]
texts = st.lists(st.text() | st.text("aB n't’<br/>.好\n\u0301"), max_size=6)


def read(tokenizer, text):
    return [token.text for token in tokenizer.tokens(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Superb!", ["superb", "!"]),
        ("SUPERB !", ["superb", "!"]),
        ("didn’t", ["did", "n't"]),
        ("didn't", ["did", "n't"]),
        ("did n't", ["did", "n't"]),
        ("It’s", ["it", "'s"]),
        ("Great film.<br />Loved it", ["great", "film", ".", "loved", "it"]),
        ("送货很快,好评ok", ["送", "货", "很", "快", ",", "好", "评", "ok"]),
        ("cafe\u0301 ＣＡＦÉ", ["café", "café"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("\ufeffgood👍🏽", ["good", "👍🏽"]),
    ],
)
def test_words(text, expected):
    assert read(WORDS, text) == expected


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        *[(name, "muller") for name in ("MÜLLER", "müller", " Müller ", "Mu\u0308ller")],
        ("Łukasiewicz", "lukasiewicz"),
        ("Weiß", "weiss"),
        ("O’Neill", "o'neill"),
        ("de  la Cruz–Ruiz", "de la cruz-ruiz"),
        ("Иванов", "ivanov"),
        ("Παπαδόπουλος", "papadopoulos"),
        *[(name, "") for name in ("佐藤", "12345", "Li 李", "--")],
    ],
)
def test_letters(name, spelling):
    assert "".join(read(LETTERS, name)) == spelling


def test_the_tutorial_reads_names_capitalized_however_they_are_typed():
    assert "".join(read(TOKENIZERS["capitalized-letters"], "o’NEILL")) == "O'Neill"


@pytest.mark.parametrize("tokenizer", TOKENIZERS.values())
@given(texts, st.integers(1, 5))
def test_bulk_tokenizing_equals_one_at_a_time(tokenizer, texts, limit):
    whole = tokenizer.tokenize(texts)
    for bulk, kept in ((whole, None), (whole.first(limit), limit)):
        rows = [bulk.tokens[bulk.offsets[n] : bulk.offsets[n + 1]] for n in range(len(bulk))]
        assert [[bulk.words[token] for token in row] for row in rows] == [
            read(tokenizer, text)[:kept] for text in texts
        ]


@given(st.text("aB ’,好é<br>"))
def test_spans_point_at_the_text_as_typed(text):
    for token in WORDS.tokens(text):
        assert text[token.start : token.end].lower().replace("’", "'") == token.text


# The pattern that format 1's models were trained with. It takes exponential time, so its texts are short.
_FIRST_PATTERN = regex.compile(
    rf"{WORDS._LETTER}+?(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|{WORDS._LETTER}+|(?!\p{{C}})\X",
    regex.VERSION1 | regex.IGNORECASE,
)
AWKWARD = [*"iIsSfßſﬁİNT'é好가가कက!👍🏽🇫🇷\u0301\u0316\u0f73\u0345\u200d\ufe0f\u094d\u1039\u0600\uff9e", "n't"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(AWKWARD), max_size=9).map("".join))
def test_stored_models_get_the_tokens_that_they_were_trained_on(text):
    expected = [unicodedata.normalize("NFKC", token).casefold() for token in _FIRST_PATTERN.findall(text)]
    assert read(WORDS, text) == expected


@given(st.text("eßﬁ\u0301\u0316\u0345\u0344\u05b0", min_size=65, max_size=200))
def test_a_long_stack_of_accents_has_its_normal_form(marks):
    assert read(WORDS, f"a{marks}") == [unicodedata.normalize("NFKC", f"a{marks}").casefold()]


def test_no_text_hangs_a_tokenizer():
    """A linear tokenizer takes a few seconds over all of these, and a quadratic one many minutes."""
    rng = random.Random(0)
    units = ["i", "s", "f", "🇫🇷", "\u0301\u0316", "\u0f73", "\u200d", "\u094d", "\u1039", "n't", "<br "]
    units += ["".join(rng.sample(AWKWARD, 2)) for _ in range(6)]
    texts = [start + unit * (100_000 // len(unit)) for unit in units for start in ("Hé", "👍")]
    script = (
        "import json, sys; from trainers.data.features.tokenizers import TOKENIZERS; "
        "texts = json.load(sys.stdin); [tokenizer.tokenize(texts) for tokenizer in TOKENIZERS.values()]"
    )
    subprocess.run([sys.executable, "-c", script], input=json.dumps(texts).encode(), timeout=90, check=True)
