"""Your own table: try several models within a time budget, and blend those that help."""

from typing import Literal, Self

from pydantic import Field

from trainers.data.dataset import Task
from trainers.nets.options import BiLSTMOptions, ElmanOptions, NgramOptions, SingleOptions, TextCNNOptions
from trainers.plans.budget import is_cross_validated
from trainers.plans.search import Search
from trainers.training.drafts import Draft
from trainers.training.options import Member, Training
from trainers.training.recipe import Recipe, Trainer
from trainers.training.session import Session

# Each choice, and the members that it tries in turn. The others of the multi-task paper need several tasks.
_CANDIDATES = {
    "auto": ("ngrams", "bayes", "nbsvm", "textcnn", "bilstm"),
    "ngrams": ("ngrams", "bayes", "nbsvm"),
    "textcnn": ("textcnn",),
    "bilstm": ("bilstm",),
    "peephole": ("peephole",),
    "elman": ("elman",),
}


class OwnDataRecipe(Recipe):
    architecture: Literal["auto", "ngrams", "textcnn", "bilstm", "peephole", "elman"] = Field(
        "auto", description="auto tries n-grams, TextCNN and BiLSTM, and keeps what helps."
    )
    time_budget: float = Field(60, ge=1, le=86_400, description="Seconds to spend at most.")

    def expected_seconds(self, original: Self) -> float:
        return self.time_budget

    def holds_out_test(self, task: Task) -> bool:
        return not is_cross_validated(task)

    def plan(self, session: Session) -> Draft:
        candidates = {name: self.members[name] for name in _CANDIDATES[self.architecture]}
        return Search(session, self.time_budget).run(candidates)


def _training(epochs: int, learning_rate: float, **others: object) -> Training:
    return Training.model_validate(
        {"epochs": epochs, "learning_rate": learning_rate, "schedule": "linear", **others}
    )


_LINEAR = {
    "loss": "squared-hinge",
    "batch_size": 2048,
    "epsilon": 1e-4,
    "momentum": 0.5,
    "word_dropout": 0.4,
    "keep": "last",
}
_SEQUENCES = {"batch_size": 128, "batch_tokens": 8192, "crop_tokens": 300, "word_dropout": 0.1, "patience": 4}

TRAINER = Trainer(
    "own-data",
    (
        OwnDataRecipe(
            name="own-data",
            summary="Tries word and character n-grams, TextCNN and BiLSTM, and keeps what helps.",
            seconds=60,
            max_tokens=2000,
            members={
                "ngrams": Member(
                    network=NgramOptions(word_order=2, character_order=5),
                    training=_training(14, 0.035, **_LINEAR),
                ),
                "bayes": Member(
                    network=NgramOptions(word_order=2, character_order=5, start="naive-bayes"),
                    training=_training(1, 0.001, batch_size=2048, keep="last"),
                ),
                "nbsvm": Member(
                    network=NgramOptions(word_order=2, weighting="naive-bayes"),
                    training=_training(8, 0.04, **_LINEAR),
                ),
                "textcnn": Member(
                    network=TextCNNOptions(
                        vectors="learned", embedding_size=64, widths=(1, 2, 3), dropout=0.3
                    ),
                    training=_training(12, 0.006, **_SEQUENCES),
                ),
                "bilstm": Member(
                    network=BiLSTMOptions(vectors="learned", embedding_size=64, hidden_size=64, dropout=0.3),
                    training=_training(12, 0.01, **_SEQUENCES),
                ),
                "peephole": Member(
                    network=SingleOptions(vectors="learned", embedding_size=64, dropout=0.3),
                    training=_training(12, 0.01, **_SEQUENCES),
                ),
                "elman": Member(
                    network=ElmanOptions(), training=_training(12, 0.003, clip_norm=1, **_SEQUENCES)
                ),
            },
        ),
    ),
    shipped=False,
)
