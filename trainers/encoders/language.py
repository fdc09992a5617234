"""Which of the known encoders suits a table, and whether a text is English."""

import random
from collections.abc import Sequence

import chardet

from trainers.encoders.store import ENGLISH, MULTILINGUAL

_SAMPLE = 200  # rows
_MOSTLY = 0.75  # of short English rows, one in ten is taken for another language
_FEW_KNOWN, _MOST_KNOWN = 0.5, 0.85


def encoder_for(texts: Sequence[str]) -> str:
    sample = random.Random(0).sample(texts, min(len(texts), _SAMPLE))
    return ENGLISH if sum(map(_looks_english, sample)) >= _MOSTLY * len(sample) else MULTILINGUAL


def is_foreign(text: str, known_share: float) -> bool:
    """One short text is often misjudged, so the share of its words that an English model knows helps."""
    return known_share < _FEW_KNOWN or (known_share < _MOST_KNOWN and not _looks_english(text))


def _looks_english(text: str) -> bool:
    return chardet.detect(text[:500].encode(errors="replace"))["language"] == "en"
