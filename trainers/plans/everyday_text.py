"""What a two-class sentiment model learns besides reviews, so that it copes with what visitors type."""

from collections import Counter
from dataclasses import replace

import numpy as np

from trainers.data.dataset import Examples
from trainers.data.features.tokenizers import TOKENIZERS
from trainers.data.public import everyday
from trainers.data.public.everyday import sample, two_sided, with_opinion, without_probes
from trainers.data.public.groups import LONGER_NAMES, about_groups, group_aliases
from trainers.data.public.informal import emoji_aliases, misspellings, most_telling, with_faces
from trainers.data.public.sentences import load_sst
from trainers.model.card import TAUGHT
from trainers.plans.figures import positive_share
from trainers.plans.teacher import labelled_by_shipped
from trainers.training.session import Session

WIDE = "sentiment-wide"
_REPEATS = 2  # of the few labelled sentences, which reviews would drown; neutral ones get twice as many
_TAUGHT_COMMENTS, _TAUGHT_QUESTIONS = 14_000, 2000
_VALIDATION_ROWS = 300  # many are made to fool, and more would make the model too modest on plain text
_SPELLED_WORDS = 600  # whose misspellings are understood


def learn_everyday_text(session: Session) -> Examples:
    """Add it to the session's data. Returns more, which would only mislead a model that counts words."""
    dataset, progress = session.dataset, session.progress
    (task,), (labelled, validation) = dataset.tasks, everyday.labelled_splits(progress)
    labelled += everyday.written("opinions-more")
    clear, unclear = everyday.comments(progress)
    unlabelled = unclear[:_TAUGHT_COMMENTS] + everyday.bank_questions(progress)[::5][:_TAUGHT_QUESTIONS]
    made_up = with_faces(labelled, 12_000) + sample(everyday.requests(progress), 5000)
    texts, frames = without_probes(two_sided(labelled)), two_sided(about_groups(10_000, LONGER_NAMES))
    others = without_probes(two_sided(made_up) + two_sided(clear, doubt=0.08))
    aliases = (
        _typos(task.train + texts + frames + others)
        | group_aliases(["groups", "groups-more"])
        | emoji_aliases()
    )
    remark = (
        f"{TAUGHT} everyday text: {everyday.CREDIT}; Banking77 (Casanueva et al. 2020). "
        f"Some of it is model-labelled by {WIDE}."
    )
    wider = replace(
        task,
        train=task.train + texts + frames,
        validation=task.validation + sample(with_opinion(validation), _VALIDATION_ROWS),
    )
    reviews, corpus = dataset.corpus or list, labelled.texts + clear.texts + unclear + (frames + others).texts
    session.go_on_with(
        replace(
            dataset, tasks=[wider], remarks=(*dataset.remarks, remark), corpus=lambda: reviews() + corpus
        ),
        aliases,
    )
    scarce = texts + texts.where(np.asarray(texts.doubts) == 0.5) + load_sst(True, False, progress).train
    return sum([scarce] * _REPEATS, others + without_probes(taught_opinions(unlabelled, session)))


def taught_opinions(texts: list[str], session: Session) -> Examples:
    share = positive_share(labelled_by_shipped(WIDE, texts, session))
    return Examples(texts, (share > 0.5).astype(np.int32), np.minimum(share, 1 - share))


def _typos(examples: Examples) -> dict[str, list[str]]:
    read = TOKENIZERS["words"].tokenize(examples.texts)
    assert examples.doubts is not None
    labels, is_clear = (
        np.repeat(values, read.lengths) for values in (examples.labels, examples.doubts < 0.5)
    )
    by_label = np.stack(
        [
            np.bincount(read.tokens[is_clear & (labels == label)], minlength=len(read.words))
            for label in (0, 1)
        ]
    )
    counts = Counter(dict(zip(read.words, read.word_counts().tolist(), strict=True)))
    groups = {word for words in group_aliases().values() for word in words}
    return misspellings(
        [word for word in most_telling(read.words, by_label, _SPELLED_WORDS) if word not in groups], counts
    )
