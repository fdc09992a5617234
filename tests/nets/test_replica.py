import numpy as np
import psutil
import pytest

from tests.made_up import encoded_task
from trainers.data.features.batches import Encoded
from trainers.data.features.ragged import offsets_of
from trainers.errors import UserError
from trainers.nets import replica as replicas
from trainers.nets import runtime
from trainers.nets.inference import _in_replica, logits_of
from trainers.nets.options import BiLSTMOptions, Sizes
from trainers.training.loop import Loop
from trainers.training.options import Training

pytestmark = pytest.mark.skipif(not replicas.POSSIBLE, reason="replicas need Linux")
_rng = np.random.default_rng(0)
LENGTHS = _rng.integers(1, 40, 45)
TEXTS = Encoded(_rng.integers(2, 50, LENGTHS.sum()).astype(np.int32), offsets_of(LENGTHS))
LABELS = _rng.integers(3, size=45)


def trained():
    network = BiLSTMOptions(embedding_size=8, hidden_size=8).build(Sizes(50, (3,)), np.random.default_rng(0))
    training = Training(epochs=3, batch_size=11, optimizer="momentum", learning_rate=0.3, adversarial=0.5)
    loop = Loop("test", network, [encoded_task(0, TEXTS, LABELS)], training, [0])
    return network, [(point.loss, bool(loop.replica)) for point in loop.run() if point]


@runtime.on_network_thread
def test_two_processes_learn_and_answer_as_one_does(monkeypatch):
    alone, curve = trained()
    monkeypatch.setattr(replicas, "WORTHWHILE", 0)
    monkeypatch.setattr(replicas, "usable_cores", lambda: 2)
    before = set(psutil.Process().children())
    helped, helped_curve = trained()
    assert all(replica for _, replica in helped_curve) and not any(replica for _, replica in curve)
    assert [loss for loss, _ in helped_curve] == pytest.approx([loss for loss, _ in curve], abs=1e-4)
    for name, values in alone.weights().items():
        np.testing.assert_allclose(helped.weights()[name], values, atol=1e-4)
    assert set(psutil.Process().children()) <= before

    with replicas.replica_for(alone, 0) as replica:
        replica.ask(_in_replica, type(alone).answer, TEXTS.padded(np.arange(45)), 0)
        np.testing.assert_allclose(replica.reply(), logits_of(alone, TEXTS, 0), atol=1e-5)
        monkeypatch.setattr(alone, "batch_tokens", 40)
        np.testing.assert_allclose(
            logits_of(alone, TEXTS, 0, replica=replica), logits_of(alone, TEXTS, 0), atol=1e-5
        )
        (process,) = set(psutil.Process().children()) - before
        process.kill()
        with pytest.raises(UserError, match="was killed"):
            logits_of(alone, TEXTS, 0, replica=replica)


@runtime.on_network_thread
def test_one_process_stands_by_for_several_replicas_and_ends_with_them(monkeypatch):
    monkeypatch.setattr(replicas, "WORTHWHILE", 0)
    monkeypatch.setattr(replicas, "usable_cores", lambda: 2)
    before, expected = set(psutil.Process().children()), trained()[1]
    with replicas.standing_by():
        (waiting,) = set(psutil.Process().children()) - before
        assert trained()[1] == trained()[1] == expected
        assert set(psutil.Process().children()) - before == {waiting}
    assert set(psutil.Process().children()) <= before
