"""The settings of the training loop."""

from typing import Literal

from pydantic import Field

from trainers.model.target import Loss
from trainers.nets.options import AnyOptions
from trainers.settings import Settings

_USUAL_STEPS = 400  # in an epoch over a public data set


class Batching(Settings):
    """What an epoch and a step are made of."""

    epochs: int = Field(3, ge=1, le=10_000, description="Passes over the training data.")
    batch_size: int = Field(64, ge=1, le=4096, description="Texts in a step.")
    batch_tokens: int = Field(
        0, ge=0, le=1 << 20, description="Batches of long texts shrink to fit this; 0 for no limit."
    )
    crop_tokens: int = Field(
        0, ge=0, le=10_000, description="Train on this many tokens of a text's opening and end; 0 for all."
    )
    balanced_steps: int = Field(
        0, ge=0, le=1_000_000, description="Make an epoch this many steps that draw each class equally."
    )
    word_dropout: float = Field(0.0, ge=0, le=0.9, description="Share of tokens hidden in training.")
    soft_labels: bool = Field(
        False, description="Let a lukewarm rating, or an unsure teacher, soften a label."
    )


class Objective(Settings):
    """What the gradients are of."""

    loss: Loss = Field("cross-entropy", description="What is minimized.")
    adversarial: float = Field(
        0.0, ge=0, le=10, description="Also train on word vectors pushed this far astray; twice the time."
    )


class Stepping(Settings):
    """How gradients move the weights."""

    learning_rate: float = Field(0.001, gt=0, le=1000, description="Size of the first steps.")
    vector_rate: float = Field(
        1.0, gt=0, le=100, description="Factor on the learning rate of word vectors, which overfit first."
    )
    optimizer: Literal["adam", "momentum", "adagrad"] = Field(
        "adam", description="How gradients become steps."
    )
    momentum: float = Field(0.9, ge=0, lt=1, description="Share of the last step kept, in momentum and Adam.")
    epsilon: float = Field(1e-8, gt=0, le=1, description="Gradients below this take smaller steps in Adam.")
    schedule: Literal["constant", "linear", "staircase"] = Field(
        "constant", description="How the learning rate falls."
    )
    decay_steps: int = Field(1000, ge=1, le=1_000_000, description="Steps on each stair of the staircase.")
    decay_rate: float = Field(0.9, gt=0, le=1, description="Factor from one stair to the next.")
    l2: float = Field(0.0, ge=0, le=1, description="L2 penalty on everything but biases.")
    clip_norm: float = Field(0.0, ge=0, le=1000, description="Largest gradient norm; 0 for no clipping.")


class Stopping(Settings):
    """When training ends, and which weights it keeps."""

    validate_every: int = Field(0, ge=0, le=1_000_000, description="Steps between validations; 0 for epochs.")
    keep: Literal["accuracy", "loss", "last"] = Field("accuracy", description="What picks the model kept.")
    keep_last: int = Field(0, ge=0, le=20, description="Also keep the models of this many last validations.")
    patience: int = Field(0, ge=0, le=1000, description="Stop after this many validations with no gain.")
    stop_loss: float = Field(0.0, ge=0, le=10, description="Stop once the training loss stays under this.")
    stop_epochs: int = Field(30, ge=1, le=1000, description="Epochs in a row under stop_loss.")


class Training(Stopping, Objective, Stepping, Batching):
    """All four groups, under flat names. Each part of the loop takes only its own."""

    def work(self, usual: "Training") -> float:
        """In proportion to the time that training takes, on the data that `usual` was made for."""
        passes = self.epochs * (2 if self.adversarial else 1)
        if self.balanced_steps:
            return passes * self.balanced_steps
        # About half of the usual time goes on each step's fixed costs, whatever its batch.
        steps = usual.balanced_steps or _USUAL_STEPS
        return passes * steps * (1 + usual.batch_size / self.batch_size) / 2


class Member(Settings):
    """One network of a model, and how it is trained."""

    network: AnyOptions
    training: Training
    starts_from: str = ""  # an earlier member, whose weights it takes over

    def trained_with(self, **changes: object) -> "Member":
        return self.but(training=self.training.but(**changes))
