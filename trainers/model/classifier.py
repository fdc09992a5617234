"""A loaded model: texts to predictions. Safe to call from any thread."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trainers.data.features.coverage import Coverage, coverage, is_emoji
from trainers.data.features.interface import Texts
from trainers.data.features.ragged import pieces
from trainers.data.features.tokenizers import Token, tokenizer_named
from trainers.data.frames import frame_texts, is_frame
from trainers.data.progress import Progress, part_of, silent
from trainers.errors import UserError
from trainers.model.abstaining import Familiarity
from trainers.model.card import Card, TaskCard
from trainers.model.folder import StoredMember, damaged, load_members, read_card
from trainers.nets.inference import logits_of
from trainers.nets.replica import replica_for
from trainers.nets.runtime import on_network_thread

if TYPE_CHECKING:
    from trainers.nets.network import Network

MAX_CHARACTERS = 100_000
UNFAMILIAR = "This is unlike anything that the model was trained on."
NO_OPINION = "No clear opinion."


@dataclass(frozen=True)
class Prediction:
    text: str
    label: str | None  # the likeliest; None where there is no answer, and `note` says why
    probabilities: dict[str, float]
    note: str | None
    labels: list[str] | None = None  # all that apply, likeliest first, from a model that gives several


@dataclass(frozen=True)
class Answers:
    """Many predictions, without an object for each."""

    probabilities: np.ndarray  # [texts, classes]
    predicted: np.ndarray  # [texts] or, for several labels, a mask [texts, classes]
    confidence: np.ndarray
    judged: np.ndarray  # the model knows enough of the text
    answered: np.ndarray  # and, if a precision was asked for, is sure enough
    unfamiliar: np.ndarray
    notes: list[str | None]

    def labels(self, row: int) -> list[int]:
        """The classes that one text was given, likeliest first."""
        if self.predicted.ndim == 1:
            return [self.predicted[row]]
        return sorted(np.flatnonzero(self.predicted[row]), key=lambda label: -self.probabilities[row, label])


class Classifier:
    def __init__(self, card: Card, members: Sequence[StoredMember]) -> None:
        self.card = card
        self.tokenizer = tokenizer_named(card.tokenizer, card.aliases)
        self.features = {member.name: member.features for member in members}
        self.networks = {member.name: _build(member) for member in members}

    @classmethod
    def load(cls, folder: Path, progress: Progress = silent) -> "Classifier":
        card = read_card(folder)
        try:
            return cls(card, load_members(folder, card, progress))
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

    def predict(
        self,
        texts: str | Sequence[str],
        task: str | None = None,
        progress: Progress = silent,
        precision: float | None = None,
    ) -> list[Prediction]:
        """With `precision`, only answers that are right at least that often are given."""
        texts = frame_texts(texts, trained_on=self.card.columns[0]) if is_frame(texts) else _as_texts(texts)
        card = self.task(task)
        # One text is answered in one turn: callers who took turns within it would all wait longer.
        answer = on_network_thread(self.answer) if len(texts) == 1 else self.answer
        names, answers, predictions = card.labels, answer(texts, task, progress, precision), []
        likeliest = answers.probabilities.argmax(1).tolist()
        for row, (text, shares) in enumerate(zip(texts, answers.probabilities.tolist(), strict=True)):
            label, labels = None, None
            if answers.answered[row]:
                label = names[likeliest[row]]
            if card.several:
                labels = [names[number] for number in answers.labels(row)] if label else []
            probabilities = dict(zip(names, shares, strict=True)) if answers.judged[row] else {}
            predictions.append(Prediction(text, label, probabilities, answers.notes[row], labels))
        return predictions

    def predict_tasks(
        self,
        texts: Sequence[str],
        task: str | None = None,
        progress: Progress = silent,
        precision: float | None = None,
    ) -> list[dict[str, Prediction]]:
        """For each text, the prediction of the task called `task`, or of every task, by the task's name."""
        names = [card.name for card in self.tasks(task)]
        by_text = zip(*(self.predict(texts, name, progress, precision) for name in names), strict=True)
        return [dict(zip(names, predictions, strict=True)) for predictions in by_text]

    def texts(self, raw: Sequence[str]) -> Texts:
        return Texts(raw, self.tokenizer, self.card.max_tokens)

    def read(self, text: str) -> list[Token]:
        """The spans of `text` that the model reads. Empty if it would give no label."""
        texts = self.texts(_within_limit([text]))
        return texts.spans(0) if coverage([text], texts.tokens, self.knows) == ["enough"] else []

    def answer(
        self,
        raw: Sequence[str],
        task: str | None = None,
        progress: Progress = silent,
        precision: float | None = None,
    ) -> Answers:
        texts, card = self.texts(_within_limit(raw)), self.task(task)
        cut = None if precision is None else card.cut_for(precision)
        covered = coverage(raw, texts.tokens, self.knows)
        ignored = texts.tokens.found([is_emoji(word) and not self.knows(word) for word in texts.tokens.words])
        notes = list(map(self._note, raw, texts.whole.lengths.tolist(), covered, ignored))
        judged = np.array([found == "enough" for found in covered], bool)
        logits, unfamiliar = self._judge(texts, card, progress, card.familiarity)
        probabilities = card.target.probabilities(logits)
        predicted, confidence = card.target.decide(probabilities)
        unfamiliar &= confidence <= (card.familiarity.up_to if card.familiarity else 1)
        doubts = [(unfamiliar, UNFAMILIAR), (confidence < self.card.no_opinion_below, NO_OPINION)]
        answered = judged
        if precision is not None:
            unsure = confidence < (cut.confidence if cut else np.inf)
            reason = (
                f"Not sure enough for {100 * precision:g}% precision." if cut else card.why_no_cut(precision)
            )
            doubts.append((unsure, reason))
            answered = judged & ~unsure & ~unfamiliar
        for rows, remark in doubts:
            for row in np.flatnonzero(rows & judged):
                notes[row] = f"{remark} {notes[row] or ''}".strip()
        return Answers(probabilities, predicted, confidence, judged, answered, unfamiliar & judged, notes)

    def logits(self, texts: Texts, task: str | None = None, progress: Progress = silent) -> np.ndarray:
        return self._judge(texts, self.task(task), progress, None)[0]

    def _judge(
        self, texts: Texts, card: TaskCard, progress: Progress, familiarity: Familiarity | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The logits, and which texts are unfamiliar."""
        if not len(texts):
            return np.zeros((0, len(card.labels))), np.zeros(0, bool)
        most = min(self.features[name].most_tokens for name in card.heads)
        if len(texts.tokens.tokens) <= most or texts.excerpts:
            return self._blended(texts, card, progress, familiarity)
        parts = []
        for rows in pieces(texts.tokens.offsets, int(most)):
            part = part_of(progress, "Scoring", rows.start, rows.stop - rows.start, len(texts))
            piece = replace(texts, raw=texts.raw[rows], memo={})
            parts.append(self._blended(piece, card, part, familiarity))
        logits, unfamiliar = map(np.concatenate, zip(*parts, strict=True))
        return logits, unfamiliar

    def _blended(
        self, texts: Texts, card: TaskCard, progress: Progress, familiarity: Familiarity | None
    ) -> tuple[np.ndarray, np.ndarray]:
        logits: dict[str, np.ndarray] = {}
        familiar: dict[str, Any] = {}
        done, total = 0.0, sum(self.features[name].cost for name in card.heads)
        for name, head in card.heads.items():
            features, network = self.features[name], self.networks[name]
            part = texts.progress = part_of(progress, "Scoring", done, features.cost, total)
            encoded = features.encode(texts)
            with replica_for(network, len(encoded.ids)) as replica:
                logits[name] = logits_of(network, encoded, head, part, replica)
            if familiarity and name in familiarity.weights:
                familiar[name] = features.familiarity(texts, encoded)
            done += features.cost
        unfamiliar = familiarity.is_unfamiliar(familiar) if familiarity else np.zeros(len(texts), bool)
        return card.blend.logits(logits, texts.tokens.lengths), unfamiliar

    def knows(self, word: str) -> bool:
        return any(features.knows(word) for features in self.features.values())

    def known_share(self, text: str) -> float:
        """Of the tokens that are spelled in letters; 1 if there are none."""
        words = [token.text for token in self.texts([text]).spans(0) if token.text[0].isalpha()]
        return sum(map(self.knows, words)) / len(words) if words else 1.0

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
        raise UserError("predict takes a text, a list of texts or a DataFrame.")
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
    if member.sizes.inputs != member.features.size:
        raise ValueError("the vocabulary does not fit the network")
    stored = sum(values.size for values in member.weights.values())
    network = member.options.build(member.sizes, np.random.default_rng(0), stored)
    network.load(member.weights)
    return network
