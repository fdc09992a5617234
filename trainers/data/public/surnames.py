"""Surnames in 18 languages, from Sean Robertson's PyTorch tutorial."""

import hashlib
import re
import unicodedata
from pathlib import PurePosixPath

import numpy as np

from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.progress import Progress
from trainers.data.public.archives import contents
from trainers.data.public.download import fetch
from trainers.data.public.sources import SURNAMES

# Left over from scraping: page furniture, and lines with marks that no name has.
_JUNK = re.compile(r"^To The First +Page$|[\d/:,]")


def load_surnames(progress: Progress) -> Dataset:
    files = dict(sorted(contents(fetch(SURNAMES, progress), SURNAMES)))
    lines = [
        (name, language)
        for language, content in enumerate(files.values())
        for line in content.decode(errors="replace").split("\n")
        if (name := line.strip())
    ]
    names = [pair for pair in lines if not _JUNK.search(pair[0])]
    examples = Examples.of(dict.fromkeys(names))
    task = split_by_spelling(examples, [PurePosixPath(name).stem for name in files], examples.texts)
    remark = f"Dropped {len(lines) - len(names):,} junk lines and {len(names) - len(examples):,} duplicates."
    return Dataset([task], "Surnames from the PyTorch tutorials (Sean Robertson)", (remark,))


def split_by_spelling(examples: Examples, languages: list[str], spellings: list[str]) -> Task:
    tenth = np.array(list(map(split_tenth, spellings)))
    return Task(
        "Surnames",
        languages,
        examples.where(tenth > 2),
        examples.where(tenth == 2),
        examples.where(tenth < 2),
    )


def split_tenth(name: str) -> int:
    """0 or 1 is test and 2 is validation. It goes by spelling, so that no name is on two sides."""
    key = re.sub("[^a-z]", "", unicodedata.normalize("NFKD", name.casefold()))
    return int(hashlib.sha256(key.encode()).hexdigest(), 16) % 10
