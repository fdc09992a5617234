"""Which of the known encoders suits a table."""

import random
from collections.abc import Sequence

import chardet

from trainers.encoders.store import ENGLISH, MULTILINGUAL

_SAMPLE = 200  # rows
_MOSTLY = 0.75  # of short English rows, one in ten is taken for another language


def encoder_for(texts: Sequence[str]) -> str:
    sample = [
        text[:500].encode(errors="replace")
        for text in random.Random(0).sample(texts, min(len(texts), _SAMPLE))
    ]
    english = sum(chardet.detect(text)["language"] == "en" for text in sample)
    return ENGLISH if english >= _MOSTLY * len(sample) else MULTILINGUAL
