"""The public English data sets by name, alone or together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from trainers.data.dataset import Dataset, Task
from trainers.data.progress import Progress
from trainers.data.public import imdb, sentences
from trainers.data.public.sentences import sentence_key
from trainers.data.public.sources import IMDB, MR, SST, SUBJ

Benchmark = Literal["sst1", "sst2", "subj", "imdb", "mr"]

SOURCES = {"sst1": SST, "sst2": SST, "subj": SUBJ, "imdb": IMDB, "mr": MR}
_CREDITS = {
    SST: "Stanford Sentiment Treebank (Socher et al. 2013)",
    SUBJ: "SUBJ sentences (Pang and Lee 2004)",
    IMDB: "IMDB reviews (Maas et al. 2011)",
    MR: "MR sentences (Pang and Lee 2005)",
}


def load_benchmarks(
    names: Sequence[Benchmark],
    progress: Progress,
    phrases: bool,
    imdb_text: bool,
    validation_percent: int = 10,
) -> Dataset:
    """With `phrases`, SST trains on every labelled phrase. With `imdb_text`, vectors are learned from IMDB.

    SST and SUBJ quote some of the same reviews, so no task trains on what another holds out.
    """
    tasks: dict[str, Task] = {}
    if "imdb" in names:
        tasks["imdb"] = imdb.load_imdb(validation_percent, progress)
    if "mr" in names:
        tasks["mr"] = sentences.load_mr(progress)
    if "subj" in names:
        tasks["subj"] = sentences.load_subj(progress)
    avoid = _held_out(tasks["subj"]) if "subj" in tasks else set()
    for name in {"sst1", "sst2"}.intersection(names):
        tasks[name] = sentences.load_sst(name == "sst2", phrases, progress, avoid)
    remarks = []
    if "subj" in tasks and len(tasks) > 1:
        held_out = set().union(*(_held_out(task) for name, task in tasks.items() if name != "imdb"))
        for name, task in list(tasks.items()):
            if name != "imdb":
                train = task.train.where([sentence_key(text) not in held_out for text in task.train.texts])
                tasks[name] = replace(task, train=train)
                if dropped := len(task.train) - len(train):
                    remarks.append(f"Left {dropped:,} held-out sentences out of {task.name}'s training data.")
    return Dataset(
        [tasks[name] for name in names],
        "; ".join(dict.fromkeys(_CREDITS[SOURCES[name]] for name in names)),
        tuple(sorted(remarks)),
        partial(imdb.load_corpus, progress) if imdb_text else None,
    )


def _held_out(task: Task) -> set[str]:
    return set(map(sentence_key, task.validation.texts + task.test.texts))
