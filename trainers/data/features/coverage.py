"""Whether a model knows enough of a text to judge it. Exported scripts use this too."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from trainers.data.features.ragged import offsets_of
from trainers.data.features.tokenizers import TokenizedTexts

Coverage = Literal["no words", "none known", "too little", "enough"]

_EMOTICON = re.compile(r"(?:[:;]['-]?[()\[\]/\\|*]++|(?<!\S)[()]-?[:;]|-_-)(?!\w)")


def coverage(texts: Sequence[str], read: TokenizedTexts, knows: Callable[[str], bool]) -> list[Coverage]:
    """For each text, of which `read` has the tokens."""
    is_word = np.array([not is_punctuation(word) for word in read.words], bool)
    is_known = is_word & np.array(list(map(knows, read.words)), bool)
    words, known = (np.diff(offsets_of(mask[read.tokens])[read.offsets]) for mask in (is_word, is_known))
    found: list[Coverage] = ["enough"] * len(texts)
    for row in np.flatnonzero(2 * known <= words):
        tokens = read.tokens[read.offsets[row] : read.offsets[row + 1]]
        if not any(all(map(knows, face)) for face in _EMOTICON.findall(texts[row])):
            found[row] = _of_doubtful([(read.words[t], is_known[t]) for t in tokens[is_word[tokens]]])
    return found


def _of_doubtful(words: list[tuple[str, bool]]) -> Coverage:
    """A few known words will do, unless most of the text is in a script that none of them is in."""
    known = [word for word, is_known in words if is_known]
    if not known:
        return "none known" if words else "no words"
    if any(map(is_emoji, known)):
        return "enough"
    scripts = Counter(script_of(word) for word, _ in words if not word.isdigit())
    familiar = sum(scripts[script] for script in {script_of(word) for word in known if not word.isdigit()})
    return "enough" if 2 * familiar >= scripts.total() else "too little"


def script_of(word: str) -> str:
    return unicodedata.name(word[-1], "").partition(" ")[0]  # LATIN, CYRILLIC, CJK


def is_emoji(token: str) -> bool:
    return unicodedata.category(token[0]) == "So"


def is_punctuation(token: str) -> bool:
    return unicodedata.category(token[0])[0] in "PZ" and not token[-1].isalnum()
