"""Sizing a candidate to a table and to the time that is left.

Times are estimated from the size of the data, at rates measured on two cores, and not read from a clock.
So the same table and seed give the same model, unless the machine is slow enough to meet the deadline.
"""

from dataclasses import dataclass

import numpy as np

from trainers.data.dataset import Task
from trainers.data.features.tokenizers import TokenizedTexts
from trainers.nets.options import NgramOptions
from trainers.training.options import Member

SMALL_TABLE = 3000  # rows
MOST_CHARACTERS = 6_000_000  # in a table whose character n-grams are still worth their time
_FEWEST_STEPS = 16  # in an epoch
# Seconds for each step and for each token, at the sizes that own-data uses.
_NETWORK_RATES = {
    "textcnn": (0.016, 4e-6),
    "bilstm": (0.02, 11e-6),
    "single": (0.05, 25e-6),
    "elman": (0.01, 15e-6),
}


def is_cross_validated(task: Task) -> bool:
    """The user's own test table gives the score. Without one, a small table needs every row."""
    return not task.given_test and len(task.everything()) < SMALL_TABLE


@dataclass(frozen=True)
class Workload:
    lengths: np.ndarray  # in tokens, of each training text
    characters: int
    classes: int

    @classmethod
    def of(cls, texts: TokenizedTexts, classes: int) -> "Workload":
        return cls(texts.lengths, int(texts.word_counts() @ [len(word) + 1 for word in texts.words]), classes)

    @property
    def reading_seconds(self) -> float:
        return 3 + 1e-5 * len(self.lengths) + 1e-7 * self.characters


def fit_to(
    member: Member, workload: Workload, seconds: float, fair_share: float, needed: bool
) -> tuple[Member | None, float]:
    """`member` cut down to train in `seconds` at most, and its time. None if too little of it would be left.

    It goes past `fair_share` only for the epochs that it cannot do without.
    """
    network, training, rows = member.network, member.training, len(workload.lengths)
    if isinstance(network, NgramOptions):
        changes = {"character_order": 0} if workload.characters > MOST_CHARACTERS else {}
        network = network.model_copy(
            update=changes | {"min_count": max(network.min_count, 1 + (rows > 20_000))}
        )
        features = (
            network.word_order * workload.lengths.sum() + 0.65 * network.character_order * workload.characters
        )
        outputs = 1 if workload.classes == 2 else workload.classes
        weights = min(network.max_weights, outputs * 30 * features**0.55)
        setup, per_step, per_epoch = (
            0.3 + 1.5e-7 * features,
            0.004 + 3e-9 * weights,
            features * (4e-8 + 1.5e-9 * outputs),
        )
        batch = int(np.clip(rows // _FEWEST_STEPS, 16, training.batch_size))
        steps, fewest_epochs = rows / batch, 3
        # A rare n-gram's gradient goes as 1 / batch. Epsilon follows it, and a little more: the smaller
        # the table, the less one sighting of an n-gram should count.
        training = training.model_copy(update={"epsilon": training.epsilon * min((512 / batch) ** 1.3, 50)})
    else:
        tokens = np.minimum(workload.lengths, training.crop_tokens or workload.lengths.max()).sum()
        per_step, per_token = _NETWORK_RATES[network.architecture]
        setup, per_epoch = 1 + 1.5e-6 * workload.lengths.sum(), (tokens + 2 * rows) * per_token
        batch = min(training.batch_size, max(16, 1 << (rows // (3 * _FEWEST_STEPS)).bit_length() >> 1))
        steps = max(rows / batch, tokens / training.batch_tokens if training.batch_tokens else 0)
        fewest_epochs = int(np.clip(250 / steps, 1, 5))
    per_epoch += per_step * steps
    at_most, fair = (int((limit - setup) / per_epoch) for limit in (seconds, fair_share))
    epochs = min(training.epochs, at_most, max(fair, fewest_epochs))
    if epochs < min(fewest_epochs, training.epochs) and not needed:
        return None, 0.0
    epochs = max(epochs, 1)
    training = training.model_copy(update={"epochs": epochs, "batch_size": batch})
    return Member(network=network, training=training), setup + epochs * per_epoch
