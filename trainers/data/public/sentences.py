"""The sentence benchmarks: SST (Socher et al. 2013), SUBJ and MR (Pang and Lee 2004, 2005)."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from trainers.data.cache import digest
from trainers.data.dataset import Examples, Task
from trainers.data.progress import Progress
from trainers.data.public.archives import contents, damaged
from trainers.data.public.download import fetch
from trainers.data.public.imdb import POLARITY
from trainers.data.public.sources import MR, SST, SUBJ, Source

GRADES = ["Very negative", "Negative", "Neutral", "Positive", "Very positive"]

_TREE_PART = re.compile(r"\((\d)|(\))|([^ ()]+)")  # only the plain space separates: tokens hold U+00A0
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"', "`": "'"}


def sentence_key(text: str) -> str:
    """Equal for one sentence however a data set has spaced, cased or punctuated it."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", text.lower()))


def load_sst(binary: bool, phrases: bool, progress: Progress, avoid: Collection[str] = ()) -> Task:
    """SST-2 or SST-1. Training leaves out the whole tree of any sentence whose key is in `avoid`."""
    files = _lines(SST, "utf-8", {"train.txt": 8544, "dev.txt": 1101, "test.txt": 2210}, progress)

    def examples(graded: list[tuple[str, int]]) -> Examples:
        if binary:
            graded = [(text, grade) for text, grade in graded if grade != 2]
            doubts = np.array([0.25 - abs(grade - 2) / 8 for _, grade in graded])
            return replace(Examples.of((text, int(grade > 2)) for text, grade in graded), doubts=doubts)
        return Examples.of(graded)

    train, validation, test = (
        [list(_subtrees(line)) for line in files[name]] for name in ("train.txt", "dev.txt", "test.txt")
    )
    held_out = {sentence_key(tree[-1][0]) for tree in validation + test}
    trees = [tree for tree in train if sentence_key(tree[-1][0]) not in avoid]
    distinct = dict(phrase for tree in trees for phrase in (tree if phrases else tree[-1:]))
    return Task(
        "SST-2" if binary else "SST-1",
        POLARITY if binary else GRADES,
        examples([(text, grade) for text, grade in distinct.items() if sentence_key(text) not in held_out]),
        examples([tree[-1] for tree in validation]),
        examples([tree[-1] for tree in test]),
    )


def load_subj(progress: Progress) -> Task:
    files = _lines(SUBJ, "cp1252", {"plot.tok.gt9.5000": 5000, "quote.tok.gt9.5000": 5000}, progress)
    return _split_in_tenths("SUBJ", ["Objective", "Subjective"], list(files.values()))


def load_mr(progress: Progress) -> Task:
    files = _lines(MR, "cp1252", {"rt-polarity.neg": 5331, "rt-polarity.pos": 5331}, progress)
    return _split_in_tenths("MR", POLARITY, list(files.values()))


def _split_in_tenths(name: str, labels: list[str], lines_by_label: list[list[str]]) -> Task:
    """These sets publish no split. In hash order: a tenth of each class tests, the next validates."""
    pairs, tenths = [], []
    for label, lines in enumerate(lines_by_label):
        ordered = sorted(lines, key=lambda line: digest([sentence_key(line)]))
        pairs += [(line.strip(), label) for line in ordered]
        tenths += [10 * rank // len(ordered) for rank in range(len(ordered))]
    examples, tenth = Examples.of(pairs), np.array(tenths)
    return Task(
        name, labels, examples.where(tenth > 1), examples.where(tenth == 1), examples.where(tenth == 0)
    )


def _lines(
    source: Source, encoding: str, expected: dict[str, int], progress: Progress
) -> dict[str, list[str]]:
    path = fetch(source, progress)
    files = {name.rpartition("/")[2]: content for name, content in contents(path, source)}
    lines = {name: files[name].decode(encoding, "replace").strip().split("\n") for name in expected}
    for name, count in expected.items():
        if len(lines[name]) != count:
            raise damaged(path, source, f"{name} has {len(lines[name]):,} lines, not {count:,}")
    return lines


def _subtrees(line: str) -> Iterator[tuple[str, int]]:
    """The text and grade of every phrase in a bracketed tree; the whole sentence comes last."""
    words: list[str] = []
    open_phrases = []
    for grade, closes, word in _TREE_PART.findall(line.strip()):
        if grade:
            open_phrases.append((len(words), int(grade)))
        elif closes:
            start, phrase_grade = open_phrases.pop()
            yield " ".join(words[start:]), phrase_grade
        else:
            words.append(_ESCAPES.get(word, word).replace("\\", ""))
