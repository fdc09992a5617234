"""A loaded model: texts to predictions. Safe to call from any thread."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trainers.data.features.coverage import Coverage, coverage, is_emoji
from trainers.data.features.ngrams import NgramTable
from trainers.data.features.tokenizers import TOKENIZERS, Token, TokenizedTexts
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
        texts = _as_texts(texts)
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
        read = TokenizedTexts.of([[token.text for token in tokens]])
        return tokens if coverage([text], read, self.knows) == ["enough"] else []

    def answer(self, texts: Sequence[str], task: str | None = None, progress: Progress = silent) -> Answers:
        whole = self.tokenizer.tokenize(_within_limit(texts))
        read = whole.first(self.card.max_tokens)
        covered = coverage(texts, read, self.knows)
        ignored = read.found([is_emoji(word) and not self.knows(word) for word in read.words])
        notes = list(map(self._note, texts, whole.lengths.tolist(), covered, ignored))
        judged = np.array([found == "enough" for found in covered], bool)
        return Answers(np.exp(self.log_probabilities(read, task, progress)), judged, notes)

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

    def _note(self, text: str, tokens: int, covered: Coverage, unknown_emoji: list[str]) -> str | None:
        unit, limit = self.tokenizer.unit, self.card.max_tokens
        if covered == "no words":
            return self.tokenizer.ask
        if covered != "enough":
            return f"The model knows {'none' if covered == 'none known' else 'too few'} of these {unit}."
        remarks = [self.tokenizer.remark(text)]
        if unknown_emoji:
            remarks.append(f"The model has never seen {' '.join(unknown_emoji[:5])}.")
        if tokens > limit:
            rest = text[self.tokenizer.tokens(text)[limit].start :]
            remarks.append(
                f"The model reads the first {limit:,} {unit} and marks. "
                f"It left out the last {tokens - limit:,}, from “{' '.join(rest[:40].split())}…”."
            )
        return " ".join(filter(None, remarks)) or None


def _as_texts(given: Any) -> list[str]:
    """A missing value, as Python or pandas has it, is an empty text."""
    if isinstance(given, str):
        return [given]
    if (
        getattr(given, "ndim", 1) != 1
        or isinstance(given, Mapping | bytes)
        or not isinstance(given, Iterable)
    ):
        raise UserError(
            "predict takes a text or a list of texts. Of a table, give one column: table['text']."
        )
    texts = []
    for value in given:
        if isinstance(value, str | Real):
            texts.append(str(value) if value == value else "")  # NaN is not equal to itself
        elif value is None or type(value).__name__ == "NAType":
            texts.append("")
        else:
            raise UserError(f"predict takes texts, but number {len(texts) + 1} is a {type(value).__name__}.")
    return texts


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
