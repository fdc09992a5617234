"""Your own table: try several models within a time budget, and blend those that help."""

from typing import Literal, Self

from pydantic import Field, model_validator

from trainers.data.dataset import Task
from trainers.encoders.store import PARAPHRASE
from trainers.nets.options import (
    BiLSTMOptions,
    ElmanOptions,
    NgramOptions,
    Options,
    SingleOptions,
    TextCNNOptions,
)
from trainers.plans.budget import is_cross_validated
from trainers.plans.encoder_search import EncoderSearch
from trainers.plans.pretrained import TEACHER_SECONDS, EncoderRecipe
from trainers.plans.search import Search
from trainers.training.drafts import Draft
from trainers.training.options import Member, Training
from trainers.training.recipe import Trainer
from trainers.training.session import Session

# Each choice, and the members that it tries in turn. The others of the multi-task paper need several tasks.
_CANDIDATES = {
    "auto": ("ngrams", "bayes", "nbsvm", "textcnn", "bilstm"),
    "ngrams": ("ngrams", "bayes", "nbsvm"),
    "encoder": (),
    "textcnn": ("textcnn",),
    "bilstm": ("bilstm",),
    "peephole": ("peephole",),
    "elman": ("elman",),
}


class OwnDataRecipe(EncoderRecipe):
    architecture: Literal["auto", "ngrams", "encoder", "textcnn", "bilstm", "peephole", "elman"] = Field(
        "auto", description="auto tries n-grams, the encoder, TextCNN and BiLSTM, and keeps what helps."
    )
    time_budget: float = Field(120, ge=1, le=86_400, description="Seconds to spend at most.")

    def expected_seconds(self, original: Self) -> float:
        return self.time_budget + (TEACHER_SECONDS if self.is_taught else 0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.architecture == "encoder" and (self.encoder == "none" or self.encoder_role == "teacher"):
            raise ValueError("architecture=encoder needs an encoder, with encoder_role=network.")
        return self

    @property
    def is_taught(self) -> bool:
        return self.encoder != "none" and self.encoder_role == "teacher"

    @property
    def uses_encoder(self) -> bool:
        return self.is_taught or (self.encoder != "none" and self.architecture in ("auto", "encoder"))

    def possible_encoders(self) -> list[str]:
        names = super().possible_encoders()
        return [*names, PARAPHRASE] if names and self.encoder == "auto" and not self.is_taught else names

    def holds_out_test(self, task: Task) -> bool:
        return self.is_taught or not is_cross_validated(task)

    def train(self, session: Session) -> Draft:
        return super().train(session) if self.is_taught else session.finish(self.plan(session))

    def plan(self, session: Session) -> Draft:
        candidates = {name: self.members[name] for name in _CANDIDATES[self.architecture]}
        if self.uses_encoder and not self.is_taught:
            name = self.encoder_name(session.dataset)
            return EncoderSearch(
                session, self.time_budget, name, self.tune_epochs, self.encoder == "auto"
            ).run(candidates)
        # A teacher has seen every fold of the training rows, so only the validation rows can judge.
        return Search(session, self.time_budget, folds=not self.is_taught).run(candidates)


def _member(network: Options, usual: Training, epochs: int, learning_rate: float) -> Member:
    return Member(network=network, training=usual.but(epochs=epochs, learning_rate=learning_rate))


_COUNTED = Training(schedule="linear", batch_size=2048, keep="last")
_SVM = _COUNTED.but(loss="squared-hinge", epsilon=1e-4, momentum=0.5, word_dropout=0.4)
_SEQUENCES = Training(
    schedule="linear", batch_size=128, batch_tokens=8192, crop_tokens=300, word_dropout=0.1, patience=4
)
_SMALL: dict = {"vectors": "learned", "embedding_size": 64, "dropout": 0.3}
_RECIPE = OwnDataRecipe(
    name="own-data",
    summary="Tries n-grams, a pretrained encoder, TextCNN and BiLSTM, and keeps what helps.",
    seconds=120,
    encoder="auto",
    tune_epochs=4,
    unfamiliar_share=0.06,
    max_tokens=2000,
    members={
        "ngrams": _member(NgramOptions(character_order=5), _SVM, 14, 0.035),
        "bayes": _member(NgramOptions(character_order=5, start="naive-bayes"), _COUNTED, 1, 0.001),
        "nbsvm": _member(NgramOptions(weighting="naive-bayes"), _SVM, 8, 0.04),
        "textcnn": _member(TextCNNOptions(widths=(1, 2, 3), **_SMALL), _SEQUENCES, 12, 0.006),
        "bilstm": _member(BiLSTMOptions(hidden_size=64, **_SMALL), _SEQUENCES, 12, 0.01),
        "peephole": _member(SingleOptions(**_SMALL), _SEQUENCES, 12, 0.01),
        "elman": _member(ElmanOptions(), _SEQUENCES.but(clip_norm=1.0), 12, 0.003),
    },
)
TRAINER = Trainer("own-data", (_RECIPE,), {})
