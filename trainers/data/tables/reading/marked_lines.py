"""Lines that mark their own labels: fastText's `__label__good works well`, and `Sales rose .@positive`."""

import re
from collections.abc import Callable

_FASTTEXT = re.compile(r'(?<!\S)(__label__[^\s,;|"]+)(?: ?,)?(?!\S) ?')
_AT_THE_END = re.compile(r"\w[\w -]{0,40}")


def find_marks(lines: list[str]) -> Callable[[str], list[str]] | None:
    """What splits a line into its text and its labels, if a file's first `lines` are of either kind."""
    if not (filled := [line.strip() for line in lines if line.strip()]):
        return None
    # With a tab beside the labels, the lines are an ordinary table.
    is_fasttext = [bool(_FASTTEXT.search(line)) and "\t" not in line for line in filled]
    if is_fasttext[0] and sum(is_fasttext) >= len(filled) / 2:
        return _split_fasttext
    texts, labels = zip(*map(_split_at_the_end, filled), strict=True)
    mentions = sum(text[-1:] in " \t,;|" for text in texts)  # thanks @anna
    if all(labels) and mentions < len(texts) / 2 and len(set(labels)) <= max(3, len(labels) / 2):
        return _split_at_the_end
    return None


def _split_fasttext(line: str) -> list[str]:
    return [_FASTTEXT.sub("", line).strip(), " ".join(_FASTTEXT.findall(line))]


def _split_at_the_end(line: str) -> list[str]:
    text, mark, label = line.strip().rpartition("@")
    return [text, label] if mark and _AT_THE_END.fullmatch(label) else [line.strip(), ""]
