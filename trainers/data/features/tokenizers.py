"""Text to tokens and their places in the text. Training and serving use the same objects."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from typing import Literal, NamedTuple

import numpy as np
import regex
from anyascii import anyascii

from trainers.data.features.ragged import offsets_of, pieces, runs

TokenizerName = Literal["words", "letters", "capitalized-letters", "characters"]
_LONGEST_WORD = 64  # characters, in any language


class Token(NamedTuple):
    text: str  # as the model reads it
    start: int  # where it stands in the text as typed
    end: int


@dataclass(frozen=True)
class TokenizedTexts:
    words: list[str]  # each distinct token once
    tokens: np.ndarray  # indices into `words`, every text end to end
    offsets: np.ndarray  # [texts + 1]

    @classmethod
    def of(cls, token_lists: Iterable[Sequence[str]]) -> "TokenizedTexts":
        index: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, offsets = array("i"), [0]
        for token_list in token_lists:
            tokens.fromlist(list(map(index.__getitem__, token_list)))
            offsets.append(len(tokens))
        return cls(list(index), np.frombuffer(tokens, np.int32), np.array(offsets))

    @classmethod
    def joined(cls, parts: Sequence["TokenizedTexts"]) -> "TokenizedTexts":
        if len(parts) == 1:
            return parts[0]
        words = cls.of(part.words for part in parts)
        tokens = [
            words.tokens[start + part.tokens] for start, part in zip(words.offsets, parts, strict=False)
        ]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(words.words, np.concatenate(tokens), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def word_counts(self) -> np.ndarray:
        return np.bincount(self.tokens, minlength=len(self.words))

    def found(self, wanted: Sequence[bool]) -> list[list[str]]:
        """For each text, its distinct tokens among the `wanted` ones of `words`."""
        places = np.flatnonzero(np.array(wanted, bool)[self.tokens])
        rows: list[dict[str, None]] = [{} for _ in range(len(self))]
        for row, token in zip(
            np.searchsorted(self.offsets, places, "right"), self.tokens[places], strict=True
        ):
            rows[row - 1][self.words[token]] = None
        return list(map(list, rows))

    def first(self, limit: int) -> "TokenizedTexts":
        """Each text cut to its first `limit` tokens."""
        if self.lengths.max(initial=0) <= limit:
            return self
        kept = np.minimum(self.lengths, limit)
        keep = np.repeat(
            np.tile([True, False], len(self)), np.column_stack([kept, self.lengths - kept]).ravel()
        )
        return TokenizedTexts(self.words, self.tokens[keep], offsets_of(kept))

    def expand(self, parts: "TokenizedTexts") -> "TokenizedTexts":
        """Replace each token by its parts. `parts` has one text for each of `self.words`."""
        part_counts = parts.lengths
        tokens, lengths = [], []
        for rows in pieces(self.offsets, 1 << 18):
            offsets = self.offsets[rows.start : rows.stop + 1]
            wholes = self.tokens[offsets[0] : offsets[-1]]
            counts = part_counts[wholes]
            tokens.append(parts.tokens[runs(parts.offsets[wholes], counts)])
            lengths.append(np.diff(offsets_of(counts)[offsets - offsets[0]]))
        return TokenizedTexts(parts.words, np.concatenate(tokens), offsets_of(np.concatenate(lengths)))


class Tokenizer:
    unit: str  # what a token is called in messages
    ask: str  # what to say when a text has nothing to read
    gap = ""  # stands in for a token that is left out

    def tokens(self, text: str) -> list[Token]:
        raise NotImplementedError

    def tokenize(self, texts: Sequence[str]) -> TokenizedTexts:
        return TokenizedTexts.of([token.text for token in self.tokens(text)] for text in texts)

    def remark(self, text: str) -> str | None:
        """Anything the user should know about how `text` was read."""
        return None


class WordTokenizer(Tokenizer):
    """Lower-case words and punctuation. Scripts that have no spaces go character by character."""

    unit = "words"
    ask = "Type some words."
    gap = " "

    _LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
    _CHUNK = re.compile(r"\S+")
    _UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
    _LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--{_UNSPACED}]"
    _APOSTROPHES = "'’‘ʼ´`＇"
    # English clitics split as in GloVe and the Treebank: did|n't, it|'s.
    _PATTERN = r"{letter}+?(?=(?i:n't)\b)|(?i:n't|'(?:s|re|ve|ll|d|m))\b|{letter}+|{mark}"
    # `\X` alone would count the flags before each flag. Full case folding, which `-f` turns off, would try
    # every way to read "ssss" as s and ß.
    _MARK = r"\p{RI}{2}(?=\p{RI})|(?!\p{C})\X"
    _TOKEN = regex.compile("(?V1)(?-f)" + _PATTERN.format(letter=_LETTER, mark=_MARK))
    _ASCII_TOKEN = re.compile(_PATTERN.replace("?i:", "?:").format(letter="[a-z0-9]", mark="[!-~]"))  # faster
    _PLAIN_QUOTES = str.maketrans(_APOSTROPHES + "“”", "'" * len(_APOSTROPHES) + '""')

    def __init__(self, aliases: Mapping[str, str] | None = None) -> None:
        """`aliases` gives, for a word, the others that are read as it, split by spaces."""
        self.read_as = {other: word for word, others in (aliases or {}).items() for other in others.split()}

    def tokens(self, text: str) -> list[Token]:
        text = self._LINE_BREAK.sub(lambda tag: " " * len(tag[0]), text)
        return [
            Token(self._read(match[0]), chunk.start() + match.start(), chunk.start() + match.end())
            for chunk in self._CHUNK.finditer(text)
            for match in self._TOKEN.finditer(chunk[0].translate(self._PLAIN_QUOTES))
        ]

    def tokenize(self, texts: Sequence[str]) -> TokenizedTexts:
        # `str.split` is ten times faster than the pattern, so the pattern sees each distinct chunk once.
        chunks = TokenizedTexts.of(self._LINE_BREAK.sub(" ", text).split() for text in texts)
        return chunks.expand(TokenizedTexts.of(map(self._split_chunk, chunks.words)))

    def _split_chunk(self, chunk: str) -> list[str]:
        if chunk.isascii():
            words = self._ASCII_TOKEN.findall(chunk.lower().replace("`", "'"))
            return list(map(self.read_as.get, words, words)) if self.read_as else words
        return list(map(self._read, self._TOKEN.findall(chunk.translate(self._PLAIN_QUOTES))))

    def _read(self, token: str) -> str:
        word = _normalized("NFKC", token).casefold()
        return self.read_as.get(word, word)


def _normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """As `unicodedata.normalize`, which sorts a stack of accents in quadratic time unless it is in order."""
    if len(text) > _LONGEST_WORD:
        apart: Literal["NFD", "NFKD"] = "NFD" if form == "NFC" else "NFKD"
        parts = "".join(unicodedata.normalize(apart, character) for character in text)
        stacks = groupby(parts, key=lambda part: unicodedata.combining(part) > 0)
        text = "".join(part for _, stack in stacks for part in sorted(stack, key=unicodedata.combining))
    return unicodedata.normalize(form, text)


class LetterTokenizer(Tokenizer):
    """A name as the letters a to z, with its inner spaces, hyphens and apostrophes."""

    unit = "letters"
    ask = "Type a name in Latin letters."

    # Other scripts leave out vowels, or are read differently in each language that uses them.
    _UNREADABLE = regex.compile(r"[\p{L}--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}]]", regex.VERSION1)
    _JOINERS = (" ", "'", "-")
    _ROMANIZED = regex.compile(r"[\p{Cyrillic}\p{Greek}]")
    _PART = regex.compile(r"(?P<joiner>['’‘ʼ´`]|\p{Pd}|\s+)|(?P<ou>[οΟ][υύΥΎ]\p{M}*)|\p{L}\p{M}*")

    def __init__(self, capitalize: bool) -> None:
        self.capitalize = capitalize

    def tokens(self, text: str) -> list[Token]:
        return [] if self._UNREADABLE.search(text) else self._letters(text)

    def _letters(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        for part in self._PART.finditer(text):
            starts_word = not tokens or tokens[-1].text in self._JOINERS
            if part["joiner"]:
                if not starts_word:
                    joiner = " " if part[0].isspace() else "'" if part[0] in "'’‘ʼ´`" else "-"
                    tokens.append(Token(joiner, *part.span()))
                continue
            spelling = self._spelling(part)
            if self.capitalize and starts_word:
                spelling = spelling.capitalize()
            tokens += [Token(letter, *part.span()) for letter in spelling]
        return tokens if not tokens or tokens[-1].text not in self._JOINERS else tokens[:-1]

    def _spelling(self, part: regex.Match) -> str:
        return "ou" if part["ou"] else _romanize(part[0])

    def remark(self, text: str) -> str | None:
        if not self._ROMANIZED.search(text):
            return None
        return f"Read as “{''.join(token.text for token in self.tokens(text)).title()}”."


class CharacterTokenizer(LetterTokenizer):
    """A name in any script. Accents stand apart from their letters, and Hangul falls into its jamo."""

    ask = "Type a name."

    _HAN = regex.compile(r"\p{Han}")

    def tokens(self, text: str) -> list[Token]:
        return self._letters(text)

    def _spelling(self, part: regex.Match) -> str:
        spelling = _normalized("NFKD", part[0]).casefold().replace(" ", "")
        # A Han character is often in no training name, so a mark before it tells the script.
        return "々" + spelling if self._HAN.match(spelling) else spelling

    def remark(self, text: str) -> str | None:
        return None


def _romanize(letter: str) -> str:
    return "".join(filter(str.isalpha, anyascii(_normalized("NFC", letter).lower()).lower()))


TOKENIZERS: dict[TokenizerName, Tokenizer] = {
    "words": WordTokenizer(),
    "letters": LetterTokenizer(capitalize=False),
    "capitalized-letters": LetterTokenizer(capitalize=True),
    "characters": CharacterTokenizer(capitalize=False),
}


def tokenizer_named(name: TokenizerName, aliases: Mapping[str, str]) -> Tokenizer:
    return WordTokenizer(aliases) if aliases and name == "words" else TOKENIZERS[name]
