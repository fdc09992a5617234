"""Sizing a candidate to a table and to the time that is left.

Times are estimated from the size of the data, at rates measured on two cores, and not read from a clock.
So the same table and seed give the same model, unless the machine is slow enough to meet the deadline.
"""

import numpy as np

from trainers.data.dataset import Task
from trainers.data.features.options import Workload
from trainers.data.features.tokenizers import TokenizedTexts
from trainers.training.options import Member

SMALL_TABLE = 3000  # rows
_FEWEST_STEPS = 16  # in an epoch


def is_cross_validated(task: Task) -> bool:
    """The user's own test table gives the score. Without one, a small table needs every row."""
    return not task.given_test and len(task.everything()) < SMALL_TABLE


def workload_of(texts: TokenizedTexts, classes: int) -> Workload:
    return Workload(
        texts.lengths, int(texts.word_counts() @ [len(word) + 1 for word in texts.words]), classes
    )


def reading_seconds(workload: Workload) -> float:
    return 3 + 1e-5 * len(workload.lengths) + 1e-7 * workload.characters


def fit_to(
    member: Member, workload: Workload, seconds: float, fair_share: float, needed: bool
) -> tuple[Member | None, float]:
    """`member` cut down to train in `seconds` at most, and its time. None if too little of it would be left.

    It goes past `fair_share` only for the epochs that it cannot do without.
    """
    network, training, rows = member.network.sized_for(workload), member.training, len(workload.lengths)
    setup, per_step, per_epoch = network.cost(workload, training.crop_tokens)
    if network.is_linear:
        batch = int(np.clip(rows // _FEWEST_STEPS, 16, training.batch_size))
        steps, fewest_epochs = rows / batch, 3
        # A rare n-gram's gradient goes as 1 / batch. Epsilon follows it, and a little more: the smaller
        # the table, the less one sighting of an n-gram should count.
        training = training.but(epsilon=training.epsilon * min((512 / batch) ** 1.3, 50))
    else:
        tokens = np.minimum(workload.lengths, training.crop_tokens or workload.lengths.max()).sum()
        batch = min(training.batch_size, max(16, 1 << (rows // (3 * _FEWEST_STEPS)).bit_length() >> 1))
        steps = max(rows / batch, tokens / training.batch_tokens if training.batch_tokens else 0)
        fewest_epochs = int(np.clip(250 / steps, 1, 5))
    per_epoch += per_step * steps
    at_most, fair = (int((limit - setup) / per_epoch) for limit in (seconds, fair_share))
    epochs = min(training.epochs, at_most, max(fair, fewest_epochs))
    if epochs < min(fewest_epochs, training.epochs) and not needed:
        return None, 0.0
    epochs = max(epochs, 1)
    training = training.but(epochs=epochs, batch_size=batch)
    return Member(network=network, training=training), setup + epochs * per_epoch
