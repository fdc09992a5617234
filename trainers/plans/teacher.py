"""Distillation (Tang et al. 2019): a large sentiment model labels sentences, and a small one learns them."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

from trainers.data.cache import Arrays, cached
from trainers.data.dataset import Examples
from trainers.data.features.batches import Encoded
from trainers.data.features.ragged import offsets_of
from trainers.data.progress import Progress, part_of
from trainers.data.public.archives import damaged
from trainers.data.public.download import fetch
from trainers.data.public.sources import TEACHER, TEACHER_WORDS
from trainers.errors import UserError
from trainers.nets.inference import logits_of
from trainers.nets.options import DistilBERTOptions, Sizes
from trainers.nets.replica import replica_for

CREDIT = "sentences model-labelled by DistilBERT SST-2 (Sanh et al. 2019)"
_TEMPERATURE = 2  # the teacher is nearly always certain; softened, its logits still tell how clear a case is
_PIECE = 10_000  # sentences; each piece is cached, so a stopped run loses little
_MOST_TOKENS = 64


def taught(sentences: list[str], progress: Progress) -> Examples:
    @cache
    def teacher() -> tuple:
        from tokenizers.implementations import BertWordPieceTokenizer

        splitter = BertWordPieceTokenizer(str(fetch(TEACHER_WORDS, progress)))
        splitter.enable_truncation(_MOST_TOKENS)
        options = DistilBERTOptions(file=fetch(TEACHER, progress))
        try:
            network = options.build(Sizes(splitter.get_vocab_size(), (2,)), np.random.default_rng(0))
        except UserError as error:
            raise damaged(options.file, TEACHER, "its weights cannot be read") from error
        return splitter, network

    def label(start: int) -> Arrays:
        (splitter, network), piece = teacher(), sentences[start : start + _PIECE]
        ids = [splitter.encode(sentence).ids for sentence in piece]
        encoded = Encoded(np.concatenate(ids), offsets_of(np.array(list(map(len, ids)))))
        report = part_of(progress, "Labelling sentences with DistilBERT", start, len(piece), len(sentences))
        with replica_for(network, len(encoded.ids)) as replica:
            return {"odds": np.diff(logits_of(network, encoded, 0, report, replica))[:, 0]}

    def labelled(start: int) -> np.ndarray:
        made_from = [TEACHER.mirrors[0].sha256, *sentences[start : start + _PIECE]]
        return cached("taught", made_from, partial(label, start))["odds"]

    odds = np.concatenate([labelled(start) for start in range(0, len(sentences), _PIECE)])
    return Examples(sentences, (odds > 0).astype(np.int32), expit(-np.abs(odds) / _TEMPERATURE))
