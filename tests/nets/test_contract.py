"""What every architecture must do. A new one is picked up from `ARCHITECTURES`."""

import random

import numpy as np
import pytest

from tests import made_up
from tests.tiny_encoder import write_encoder
from trainers.data.dataset import Dataset, Examples, Task
from trainers.encoders.options import EncoderOptions, TunedEncoderOptions
from trainers.encoders.store import resolve
from trainers.insight.explanation import explain
from trainers.model.classifier import Classifier
from trainers.model.folder import StoredMember, save_model
from trainers.nets.inference import logits_of
from trainers.nets.options import ARCHITECTURES, BiLSTMOptions, NgramOptions
from trainers.nets.runtime import on_network_thread
from trainers.training.options import Member, Training
from trainers.training.recipe import Recipe

SMALL = {"embedding_size": 8, "hidden_size": 8, "filters": 8, "dropout": 0.1, "character_order": 3}
VARIANTS = [
    kind(**{key: SMALL[key] for key in SMALL if key in kind.model_fields})
    for kind in ARCHITECTURES.values()
    if "encoder" not in kind.model_fields
]
VARIANTS += [
    BiLSTMOptions(embedding_size=8, hidden_size=8, layers=2, pooling="final", single_logit=True),
    BiLSTMOptions(embedding_size=8, hidden_size=8, layers=2, pooling="ends"),
    BiLSTMOptions(embedding_size=8, hidden_size=8, pooling="mean", output_dropout=0.1, embedding_dropout=0.1),
    NgramOptions(weighting="naive-bayes"),
]
LABELS = ["no", "yes"]
_rng = random.Random(0)
# Each sentence stands with a planted keyword and without it. Nothing else tells the label.
_FRAMES = [_rng.choices(["the", "it", "was", "a"], k=2 + n % 5) for n in range(30)]
_PLACES = [_rng.randint(0, len(frame)) for frame in _FRAMES]
EXAMPLES = Examples.of(
    (" ".join([*frame[:place], *["yes"] * label, *frame[place:]]), label)
    for frame, place in zip(_FRAMES, _PLACES, strict=True)
    for label in (0, 1)
)
LONG = " ".join(_rng.choices(made_up.FILLER, k=77))


def overfit(options):
    rate = {"elman": 0.02, "encoder": 1.0, "tuned-encoder": 0.01}.get(options.architecture, 0.05)
    training = Training(epochs=80, learning_rate=rate, stop_loss=0.03, stop_epochs=3, validate_every=1000)
    recipe = Recipe(
        name="", summary="", seconds=1, members={"only": Member(network=options, training=training)}
    )
    return recipe.fit(Dataset([Task("tiny", LABELS, EXAMPLES)], "", public=False))


def encoder_variants(folder):
    """Their windows are so short that the longer texts take several."""
    reference = resolve(str(write_encoder(folder, size=32, layers=4, max_tokens=24)))
    heads = [EncoderOptions(encoder=reference, layers=layers) for layers in ("last", "middle")]
    return [*heads, TunedEncoderOptions(encoder=reference)]


@pytest.fixture(
    scope="module",
    params=[*VARIANTS, 0, 1, 2],
    ids=lambda kind: getattr(kind, "architecture", f"encoder {kind}"),
)
def trained(request, tmp_path_factory):
    options = request.param
    if isinstance(options, int):
        options = encoder_variants(tmp_path_factory.mktemp("encoder"))[options]
    classifier = overfit(options)
    network = classifier.networks["only"]
    return classifier, StoredMember(
        "only", network.options, network.sizes, classifier.features["only"], network.weights()
    )


def probabilities(classifier, texts):
    return classifier.answer(texts).probabilities


def test_overfits_a_tiny_set(trained):
    assert probabilities(trained[0], EXAMPLES.texts).argmax(1).tolist() == EXAMPLES.labels.tolist()


def test_ignores_padding(trained):
    classifier, member = trained
    if isinstance(member.options, EncoderOptions):
        pytest.skip("its rows are packed, with no padding")
    encoded = member.features.encode(classifier.texts(EXAMPLES.texts))
    ids, *others = encoded.padded(np.arange(len(encoded)))
    # More padding, made of real words, so that reading any of it would show.
    padded = np.pad(ids, ((0, 0), (0, 9)))
    padded[padded == 0] = 3
    others = [np.pad(other, ((0, 0), (0, 9))) if other.ndim == 2 else other for other in others]
    network = classifier.networks["only"]
    answer = on_network_thread(network.answer)((padded, *others), 0)
    np.testing.assert_allclose(answer, logits_of(network, encoded, 0), atol=1e-5)


def test_agrees_batched_and_alone(trained):
    texts = ["yes", *EXAMPLES.texts[:5], LONG]
    alone = np.concatenate([probabilities(trained[0], [text]) for text in texts])
    np.testing.assert_allclose(probabilities(trained[0], texts), alone, atol=1e-5)


def test_reloads_to_the_same_outputs(trained, tmp_path):
    classifier, member = trained
    save_model(tmp_path, classifier.card, [member])
    first, second = (probabilities(Classifier.load(tmp_path), EXAMPLES.texts) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(first, probabilities(classifier, EXAMPLES.texts), atol=1e-6)


def test_the_planted_keyword_ranks_first_in_an_explanation(trained):
    for text in EXAMPLES.texts[1:12:2]:
        assert trained[0].predict(text)[0].label == "yes"
        assert max(explain(trained[0], text), key=lambda influence: influence.weight).text == "yes"
