"""A pretrained encoder as any recipe's network, or as its teacher."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, field_validator

from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.progress import Progress, silent
from trainers.encoders.language import encoder_for
from trainers.encoders.options import EncoderOptions, TunedEncoderOptions
from trainers.encoders.store import ENGLISH, KNOWN, MULTILINGUAL, Reference, find, resolve
from trainers.errors import UserError
from trainers.model.card import TAUGHT
from trainers.training.drafts import Draft
from trainers.training.options import Member, Training
from trainers.training.recipe import Recipe
from trainers.training.session import Session

TOKENS_A_SECOND = 4000  # through 12 layers of 384, on two cores
MANY_CLASSES = 20
_HEAD_STEPS, _HEAD_BATCH = 60, 256
_TEACHER_WORDS = 200_000  # that a teacher learns from, and again that it labels
TEACHER_SECONDS = 160


class EncoderRecipe(Recipe):
    encoder: str = Field(
        "none",
        max_length=1000,
        description="A pretrained encoder: auto, none, a name on the Hub, or a folder.",
    )
    encoder_role: Literal["network", "partner", "teacher"] = Field(
        "network",
        description="It answers alone, or beside the recipe's own networks, or labels text for them.",
    )
    tune_epochs: int = Field(
        0, ge=0, le=20, description="Most epochs of fine-tuning the encoder's top layers."
    )

    @field_validator("encoder")
    @classmethod
    def _spelled(cls, name: str) -> str:
        name = name.strip() or "none"
        return name.lower() if name.lower() in ("auto", "none") else name

    def public_values(self) -> dict:
        is_folder = Path(self.encoder).is_absolute()
        return super().public_values() | {"encoder": Path(self.encoder).name if is_folder else self.encoder}

    @property
    def uses_encoder(self) -> bool:
        return self.encoder != "none"

    @property
    def calibrates_prior(self) -> bool:
        return self.uses_encoder and not self.balance

    def possible_encoders(self) -> list[str]:
        if not self.uses_encoder:
            return []
        return [ENGLISH, MULTILINGUAL] if self.encoder == "auto" else [self.encoder]

    def download_notice(self) -> str:
        missing = [
            KNOWN[name]
            for name in self.possible_encoders()
            if name in KNOWN and not find(KNOWN[name].reference)
        ]
        notices = [super().download_notice()]
        if missing and self.encoder == "auto":
            sizes = ", ".join(f"{known.megabytes} MB {known.use}" for known in missing)
            notices.append(f"It may first download an encoder, once: {sizes}. encoder=none needs none.")
        elif missing:
            notices += [
                f"It first downloads the encoder {k.reference.name} ({k.megabytes} MB)." for k in missing
            ]
        return " ".join(filter(None, notices))

    def within(self, allowed: Sequence[str], progress: Progress = silent) -> Self:
        """Using only an encoder that is `allowed`. With auto, the one that suits best, or none."""
        if set(self.possible_encoders()) <= set(allowed):
            return self
        if self.encoder != "auto":
            raise UserError(
                f"The encoder has to be one of these here: {', '.join(['auto', 'none', *allowed])}."
            )
        wanted = (
            encoder_for(self.load(progress).tasks[0].train.texts) if self.data_file and allowed else ENGLISH
        )
        suitable = [
            name
            for name in allowed
            if wanted == ENGLISH or not (name in KNOWN and KNOWN[name].reference.latin_only)
        ]
        return self.change({"encoder": wanted if wanted in allowed else next(iter(suitable), "none")})

    def encoder_name(self, dataset: Dataset) -> str:
        return encoder_for(dataset.tasks[0].train.texts) if self.encoder == "auto" else self.encoder

    def expected_seconds(self, original: Self) -> float:
        if self.encoder == "none":
            return super().expected_seconds(original)
        if self.encoder_role == "teacher":
            return super().expected_seconds(original) + TEACHER_SECONDS
        return self.tokens / TOKENS_A_SECOND * (1 + 0.4 * self.tune_epochs) + 15

    def train(self, session: Session) -> Draft:
        if self.encoder == "none":
            return super().train(session)
        reference = resolve(self.encoder_name(session.dataset), session.progress)
        if self.encoder_role == "teacher":
            session.learn_also(_taught(session, reference))
            return super().train(session)
        tasks = session.dataset.tasks
        members = encoder_members(
            reference, sum(len(task.train) for task in tasks), tasks[0], self.tune_epochs
        )
        trained = {m.name: m for m in self.train_members(session)} if self.encoder_role == "partner" else {}
        # The tuned member's features come first: they leave the heads nothing to read.
        prepared = {name: session.prepare(members[name]) for name in reversed(members)}
        for name, member in members.items():
            start = trained[member.starts_from].weights if member.starts_from else prepared[name].start
            trained[name] = session.train(
                name, member, replace(prepared[name], start=start), list(trained.values())
            )
        return self.finish(session, session.blend(list(trained.values())))


def encoder_members(
    reference: Reference, rows: int, task: Task, tune_epochs: int, **limits: int
) -> dict[str, Member]:
    """Heads on the last and on the middle layers, which the blend weighs; then perhaps a tuned top."""
    batch = min(_HEAD_BATCH, rows)
    head = Training(
        epochs=max(ceil(_HEAD_STEPS * batch / rows), 8),
        batch_size=batch,
        learning_rate=0.2,
        schedule="linear",
        validate_every=1_000_000,
        keep="last",
    )
    classes, members = len(task.labels), {}
    # Logistic regression's C. Between a few classes, the last layer's plain mean directions are hard to beat.
    for name, layers, c in (
        ("encoder", "last", min(classes**2 / 8, classes)),
        ("middle layers", "middle", classes),
    ):
        network = EncoderOptions.model_validate({"encoder": reference, "layers": layers, **limits})
        network = network.but(with_centres=network.with_centres and layers == "last")  # it knows topics best
        members[name] = Member(network=network, training=head.but(l2=1 / (rows * min(c, 50))))
    if tune_epochs:
        tuning = Training(
            epochs=tune_epochs,
            batch_size=16 if rows < 2000 else 32,
            batch_tokens=4096,
            learning_rate=0.01,
            vector_rate=0.04 if len(task.labels) < MANY_CLASSES else 0.015,
            schedule="linear",
            clip_norm=1,
            validate_every=1_000_000,
            keep="last",
        )
        tuned = TunedEncoderOptions.model_validate({"encoder": reference, **limits})
        members["tuned encoder"] = Member(network=tuned, training=tuning, starts_from="encoder")
    return members


def _taught(session: Session, reference: Reference) -> list[tuple[Examples, str]]:
    """Distillation (Tang et al. 2019): for each task, a head on the encoder labels excerpts of other text."""
    rng, dataset, taught = np.random.default_rng(session.configuration.seed), session.dataset, []
    corpus = dataset.corpus() if dataset.corpus else []
    for number, task in enumerate(dataset.tasks):
        lengths = np.array([min(len(text.split()), 200) for text in task.train.texts]).clip(1)
        rows = int(_TEACHER_WORDS / len(dataset.tasks) / (lengths.mean() + 4))
        member = encoder_members(
            reference, min(rows, len(lengths)), task, 0, max_rows=rows, max_subwords=256
        )["encoder"]
        judged = replace(
            task, validation=task.validation.where(rng.permutation(len(task.validation)) < rows // 8)
        )
        teacher = session.train(f"teacher of {task.name}", member, session.prepare(member, {number: judged}))
        held_out = set(task.validation.texts)
        sources = [text for text in corpus if text not in held_out] or task.train.texts
        count = min(rows, 10 * len(lengths))
        texts = [
            _excerpt(sources[row], length, rng)
            for row, length in zip(rng.choice(len(sources), count), rng.choice(lengths, count), strict=True)
        ]
        answers = session.classifier(session.blend([teacher])).answer(texts, None, session.progress)
        doubts = None if task.has_several_labels else 1 - answers.confidence
        examples = Examples(texts, answers.predicted.astype(task.train.labels.dtype), doubts)
        taught.append((examples, f"{TAUGHT} {count:,} excerpts model-labelled by {reference.name}."))
    return taught


def _excerpt(text: str, length: int, rng: np.random.Generator) -> str:
    """At most `length` words in a row, of which a tenth are dropped."""
    words = text.split()
    start = rng.integers(max(len(words) - length, 0) + 1)
    return " ".join(word for word in words[start : start + length] if rng.random() > 0.1) or text
