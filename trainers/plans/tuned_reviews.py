"""Fine-tuning an encoder on whole reviews, beside the small networks."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field

from trainers.data.dataset import NO_EXAMPLES, Dataset
from trainers.data.progress import Progress
from trainers.encoders.store import resolve
from trainers.model.card import Trial
from trainers.plans.pretrained import TOKENS_A_SECOND, encoder_members
from trainers.plans.reviews import ReviewRecipe
from trainers.training.drafts import Draft, Trained
from trainers.training.recipe import Recipe
from trainers.training.session import Session

_ROUND = 2000  # reviews whose states fit in memory together
_LONGEST_PHRASE = 200  # characters
_SUBWORDS, _USUAL_SUBWORDS = 500, 270  # that are read of a review at most, and on average


class TunedReviewRecipe(ReviewRecipe):
    tuned_reviews: int = Field(
        4000, ge=10, le=25_000, description="Reviews that the encoder's top layers are tuned on."
    )
    test_percent: int = Field(100, ge=1, le=100, description="Share of the test reviews that is scored.")

    def expected_seconds(self, original: Self) -> float:
        reviews = 1.75 * self.tuned_reviews + 1.25 * 250 * (self.test_percent + self.validation_percent)
        return 300 + reviews * _USUAL_SUBWORDS / TOKENS_A_SECOND

    def load_own(self, progress: Progress) -> Dataset:
        dataset = super().load_own(progress)
        (task,) = dataset.tasks
        drawn = np.random.default_rng(0).permutation(len(task.test)) * 100 < self.test_percent * len(
            task.test
        )
        return replace(dataset, tasks=[replace(task, test=task.test.where(drawn))])

    def train(self, session: Session) -> Draft:
        if not self.uses_encoder:
            return Recipe.train(self, session)
        small = self.plan(session)
        session.publish(small)
        draft = session.blend([*small.members, self._tuned(session)])
        session.publish(draft)
        tested = {"without the encoder": session.test(small), "with the encoder": session.test(draft)}
        trials = [Trial.of(name, variant.tasks[0]) for name, variant in tested.items()]
        return session.finish(replace(tested["with the encoder"], trials=trials))

    def _tuned(self, session: Session) -> Trained:
        """One pass over the reviews, a round at a time, each with smaller steps than the last."""
        (task,), reference = (
            session.dataset.tasks,
            resolve(self.encoder_name(session.dataset), session.progress),
        )
        members = encoder_members(reference, _ROUND, task, 1, max_subwords=_SUBWORDS)
        reviews = np.flatnonzero(
            [bool(self.data_file) or len(text) > _LONGEST_PHRASE for text in task.train.texts]
        )
        drawn = np.random.default_rng(self.seed).permutation(reviews)[: self.tuned_reviews]
        rounds = np.array_split(drawn, -(-len(drawn) // _ROUND))
        trained = None
        for number, rows in enumerate(rounds, 1):
            train = task.train.where(np.isin(np.arange(len(task.train)), rows))
            part = {0: replace(task, train=train, validation=NO_EXAMPLES)}
            head, tuned = members["encoder"], members["tuned encoder"]
            trained = trained or session.train("encoder", head, session.prepare(head, part))
            rate = tuned.training.learning_rate * (1 - (number - 1) / len(rounds))
            tuned = tuned.trained_with(learning_rate=rate, batch_size=8)
            trained = session.train(
                f"tuned encoder, round {number}", tuned, session.prepare(tuned, part, trained)
            )
            session.preparer.forget()
        assert trained
        return session.validated(trained)
