"""When two spellings are one label, and the order that labels are listed in."""

import re
import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
# Only whole numbers: 1.1 and 1.10 are different headings of a coding scheme.
_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?([0-9]+)(?:[.,]00?)?")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def label_key(label: str) -> str:
    """The form shared by spellings that differ in case, spaces, Unicode form, a last full stop or `.0`."""
    folded = unicodedata.normalize("NFKC", label.translate(_INVISIBLE)).casefold()
    key = " ".join(unicodedata.normalize("NFKC", folded).split())
    key = key.rstrip(".。 ") or key
    number = _WHOLE_NUMBER.fullmatch(key)
    return (number[1] or "") + number[2] if number else key


def label_order(key: str) -> tuple[bool, float, str]:
    """Numbers by value, then words."""
    return (False, float(key), key) if _NUMBER.fullmatch(key) else (True, 0.0, key)
