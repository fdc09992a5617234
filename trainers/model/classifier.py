"""A loaded model: texts to predictions. Safe to call from any thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trainers.data.features.ngrams import NgramTable
from trainers.data.features.ragged import offsets_of
from trainers.data.features.tokenizers import TOKENIZERS, Token, TokenizedTexts, is_punctuation
from trainers.data.progress import Progress, part_of, silent
from trainers.errors import UserError
from trainers.model.card import Card, TaskCard
from trainers.model.folder import StoredMember, damaged, load_members, read_card
from trainers.model.inference import logits_of
from trainers.model.metrics import log_softmax
from trainers.model.twin import twin_for
from trainers.nets.runtime import on_network_thread

if TYPE_CHECKING:
    from trainers.nets.network import Network

MAX_CHARACTERS = 100_000


@dataclass(frozen=True)
class Prediction:
    text: str
    label: str | None  # None where there is nothing to judge; `note` says why
    probabilities: dict[str, float]
    note: str | None


@dataclass(frozen=True)
class Answers:
    """Many predictions, without an object for each."""

    probabilities: np.ndarray  # [texts, classes]
    judged: np.ndarray  # [texts]
    notes: list[str | None]


class Classifier:
    def __init__(self, card: Card, members: list[StoredMember]) -> None:
        self.card = card
        self.tokenizer = TOKENIZERS[card.tokenizer]
        self.encoders = {member.name: member.encoder for member in members}
        self.networks = {member.name: _build(member) for member in members}

    @classmethod
    def load(cls, folder: Path) -> "Classifier":
        card = read_card(folder)
        try:
            return cls(card, load_members(folder, card))
        except UserError:
            if read_card(folder) != card:  # a trainer has just published a better one
                return cls.load(folder)
            raise
        except (LookupError, ValueError, TypeError) as error:
            raise damaged(folder, "its weights do not fit its description") from error

    @property
    def labels(self) -> list[str]:
        return self.task().labels

    def task(self, name: str | None = None) -> TaskCard:
        """The task called `name`, or the first."""
        for task in self.card.tasks:
            if name is None or task.name.replace("-", "").casefold() == name.replace("-", "").casefold():
                return task
        raise UserError(
            f"This model has no task {name}; it has {', '.join(t.name for t in self.card.tasks)}."
        )

    def tasks(self, name: str | None = None) -> list[TaskCard]:
        """The task called `name`, or all."""
        return [self.task(name)] if name else self.card.tasks

    def predict(self, texts: str | Sequence[str], task: str | None = None) -> list[Prediction]:
        texts = [texts] if isinstance(texts, str) else list(texts)
        # One text is answered in one turn: callers who took turns within it would all wait longer.
        answer = on_network_thread(self.answer) if len(texts) == 1 else self.answer
        labels, answers = self.task(task).labels, answer(texts, task)
        return [
            Prediction(text, labels[row.argmax()], dict(zip(labels, row.tolist(), strict=True)), note)
            if judged
            else Prediction(text, None, {}, note)
            for text, row, judged, note in zip(
                texts, answers.probabilities, answers.judged, answers.notes, strict=True
            )
        ]

    def predict_tasks(self, texts: Sequence[str], task: str | None = None) -> list[dict[str, Prediction]]:
        """For each text, the prediction of the task called `task`, or of every task, by the task's name."""
        names = [card.name for card in self.tasks(task)]
        by_text = zip(*(self.predict(texts, name) for name in names), strict=True)
        return [dict(zip(names, predictions, strict=True)) for predictions in by_text]

    def read(self, text: str) -> list[Token]:
        """The tokens of `text` that the model reads, with their places. Empty if it would give no label."""
        tokens = self.tokenizer.tokens(_within_limit([text])[0])[: self.card.max_tokens]
        return tokens if any(self.knows(t.text) and not is_punctuation(t.text) for t in tokens) else []

    def answer(self, texts: Sequence[str], task: str | None = None, progress: Progress = silent) -> Answers:
        whole = self.tokenizer.tokenize(_within_limit(texts))
        read = whole.first(self.card.max_tokens)
        is_word = np.array([not is_punctuation(word) for word in read.words], bool)
        is_known = is_word & np.array([self.knows(word) for word in read.words], bool)
        words, known = (np.diff(offsets_of(mask[read.tokens])[read.offsets]) for mask in (is_word, is_known))
        notes = list(map(self._note, texts, whole.lengths.tolist(), words.tolist(), known.tolist()))
        return Answers(np.exp(self.log_probabilities(read, task, progress)), known > 0, notes)

    def log_probabilities(
        self, texts: TokenizedTexts, task: str | None = None, progress: Progress = silent
    ) -> np.ndarray:
        card = self.task(task)
        if not len(texts):
            return np.zeros((0, len(card.labels)))
        logits: dict[str, np.ndarray] = {}
        # Counting n-grams takes a tenth of a network's time.
        costs = {name: 1 if isinstance(self.encoders[name], NgramTable) else 10 for name in card.heads}
        for name, head in card.heads.items():
            part = part_of(
                progress, "Scoring", sum(costs[done] for done in logits), costs[name], sum(costs.values())
            )
            with twin_for(network := self.networks[name], len(texts.tokens)) as twin:
                logits[name] = logits_of(network, self.encoders[name].encode(texts), head, part, twin)
        return log_softmax(card.blend.logits(logits, texts.lengths))

    def knows(self, word: str) -> bool:
        return any(encoder.knows(word) for encoder in self.encoders.values())

    def _note(self, text: str, tokens: int, words: int, known: int) -> str | None:
        unit, limit = self.tokenizer.unit, self.card.max_tokens
        if not words:
            return self.tokenizer.ask
        if not known:
            return f"The model knows none of these {unit}."
        remark = self.tokenizer.remark(text)
        if tokens <= limit:
            return remark
        rest = text[self.tokenizer.tokens(text)[limit].start :]
        left_out = (
            f"The model reads the first {limit:,} {unit} and marks. "
            f"It left out the last {tokens - limit:,}, from “{' '.join(rest[:40].split())}…”."
        )
        return f"{remark} {left_out}" if remark else left_out


def _within_limit(texts: Sequence[str]) -> Sequence[str]:
    if (longest := max(map(len, texts), default=0)) > MAX_CHARACTERS:
        raise UserError(f"A text has {longest:,} characters; the limit is {MAX_CHARACTERS:,}.")
    return texts


@on_network_thread
def _build(member: StoredMember) -> "Network":
    if member.sizes.inputs != member.encoder.size:
        raise ValueError("the vocabulary does not fit the network")
    stored = sum(values.size for values in member.weights.values())
    network = member.options.build(member.sizes, np.random.default_rng(0), stored)
    network.load(member.weights)
    return network
