"""Lines that mark their own labels: fastText's `__label__good works well`, and `Sales rose .@positive`."""

import re
from collections.abc import Callable

_FASTTEXT = re.compile(r'(?<!\S)(__label__[^\s,;|"]+)(?: ?,)?(?!\S) ?')
_AT_THE_END = re.compile(r"\w[\w -]{0,40}")


def find_marks(lines: list[str]) -> Callable[[str], list[str]] | None:
    """What splits a line into its text and its labels, if a file's first `lines` are of either kind."""
    if not (filled := [line.strip() for line in lines if line.strip()]):
        return None
    marked = [line for line in filled if _is_fasttext(line)]
    # Under a header such as `text, label`, labels at the ends of the lines are a table's last column.
    if len(marked) >= len(filled) / 2 and (marked[0] == filled[0] or _FASTTEXT.match(marked[0])):
        return _split_fasttext
    texts, labels = zip(*map(_split_at_the_end, filled), strict=True)
    mentions = sum(text[-1:] in " \t,;|" for text in texts)  # thanks @anna
    repeats = len(set(labels)) <= max(3, len(labels) / 2)
    if labels.count("") <= len(labels) / 10 and mentions < len(texts) / 2 and repeats:
        return _split_at_the_end
    return None


def _is_fasttext(line: str) -> bool:
    """Labels that tabs set apart from the text are an ordinary table's."""
    return any(all(_split_fasttext(cell)) for cell in line.split("\t"))


def _split_fasttext(line: str) -> list[str]:
    return [_FASTTEXT.sub("", line).strip(), " ".join(_FASTTEXT.findall(line))]


def _split_at_the_end(line: str) -> list[str]:
    text, mark, label = line.strip().rpartition("@")
    return [text, label] if mark and _AT_THE_END.fullmatch(label) else [line.strip(), ""]
