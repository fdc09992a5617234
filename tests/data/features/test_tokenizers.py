import pytest
from hypothesis import given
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
