"""What label a cell holds, when two spellings are one label, and the order that labels are listed in."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from typing import Literal

import regex

# In a column that marks the rows of one class.
YES = frozenset({"1", "true", "yes", "y", "x"})
NO = frozenset({"0", "false", "no", "n", ""})
# What a failed formula leaves in a CSV. In a workbook such a cell is read as empty.
FORMULA_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
# Only whole numbers: 1.1 and 1.10 are different headings of a coding scheme.
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?([0-9]+)(?:[.,]00?)?")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_STACKED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{100})")
_FASTTEXT = "__label__"
_LONGEST_LIST = 50_000


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Python sorts a stack of accents in quadratic time, so an absurd one is taken in pieces."""
    if text.isascii() or len(text) < 200:
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in _STACKED_MARKS.split(text))


def label_key(label: str) -> str:
    """The form shared by spellings that differ in case, spaces, Unicode form, a last full stop or `.0`."""
    folded = normalized("NFKC", label.translate(_INVISIBLE)).casefold()
    key = " ".join(normalized("NFKC", folded).split())
    key = key.rstrip(".。 ") or key
    number = _WHOLE_NUMBER.fullmatch(key)
    return (number[1] or "") + number[2] if number else key


def label_order(key: str) -> tuple[bool, float, str]:
    """Numbers by value, then words."""
    return (False, float(key), key) if _NUMBER.fullmatch(key) else (True, 0.0, key)


def labels_in(cell: str) -> list[str]:
    """A cell's labels, without wrappings such as `["a"]`, `{"choices": ["a"]}`, `__label__a`."""
    bare = cell.strip()
    if bare.startswith(_FASTTEXT):
        return [label.strip(" ,") for label in bare.split(_FASTTEXT)[1:]]
    if bare.startswith(("[", "{")) and len(bare) <= _LONGEST_LIST:
        # pandas writes a list into a CSV as Python spells it.
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return list(dict.fromkeys(_leaves(parse(bare))))
    return [cell]


def _leaves(value: object) -> list[str]:
    if isinstance(value, dict):
        if all(mark in (0, 1, None) for mark in value.values()):
            return _leaves([name for name, mark in value.items() if mark])
        return _leaves(value.get("choices", value.get("label", list(value.values()))))
    if isinstance(value, list) and len(value) > 2 and all(mark in (0, 1) for mark in value):
        return [str(number) for number, mark in enumerate(value) if mark]  # a mark for each class
    if isinstance(value, list | tuple | set):
        return [leaf for item in value for leaf in _leaves(item)]
    return [] if value is None else [str(value).encode(errors="replace").decode()]
