import json
import random
import subprocess
import sys

import numpy as np
import onnx
import pytest

import trainers
from tests import made_up
from tests.nets.test_contract import VARIANTS, encoder_variants
from trainers.catalog import SHIPPED, find_recipe
from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.progress import silent
from trainers.exporting.model_card import as_text
from trainers.model.abstaining import Cut, Familiarity
from trainers.model.blend import Blend
from trainers.model.card import TaskCard
from trainers.model.folder import StoredMember, read_card, save_model, write_card
from trainers.model.target import SeveralLabels
from trainers.nets.options import NgramOptions, Sizes
from trainers.nets.runtime import on_network_thread
from trainers.training.preparation import Preparer

_rng = random.Random(0)
WORDS = [*made_up.FILLER, "didn’t", "Superb!", "unheardof", "movie"]
TEXTS = [" ".join(_rng.choices(WORDS, k=_rng.choice([1, 2, 3, 7, 20, 45, 90]))) for _ in range(197)]
TEXTS += ["", "qzxv", "film " * 150]
ARCHITECTURES = [*VARIANTS, NgramOptions(weighting="counts")]


@on_network_thread
def untrained_model(folder, architectures, **card):
    """Each network answers a task of its own, with random weights. A last task blends two of them."""
    rng, members, tasks = np.random.default_rng(0), [], []
    examples = Examples.of((text, n % 2) for n, text in enumerate(TEXTS[:40]) if "unheardof" not in text)
    task = Task("tiny", ["a", "b"], examples)
    preparer = Preparer(find_recipe("sentiment"), Dataset([task], "", public=False), silent)

    def task_card(name, weights):
        blend = Blend(weights=weights, offsets=[0.2, -0.1])
        return TaskCard(
            name=name, labels=["a", "b"], heads=dict.fromkeys(weights, 1), blend=blend, train_examples=1
        )

    for number, options in enumerate(architectures):
        features, name = preparer.prepare(options, {0: task}).features, f"{options.architecture} {number}"
        sizes, spread = (
            Sizes(features.size, (3, 2)),
            {"elman": 0.03, "ngrams": 0.2}.get(options.architecture, 0.4),
        )
        shapes = {key: values.shape for key, values in options.build(sizes, rng).weights().items()}
        weights = {key: rng.normal(0, spread, shape) for key, shape in shapes.items()}
        members.append(StoredMember(name, options, sizes, features, weights))
        tasks.append(task_card(name, {name: (1, 1)}))
    tasks.append(task_card("blend", {members[0].name: (0.2, 0.9), members[1].name: (1.1, 0.3)}))
    save_model(folder, read_card(SHIPPED["textcnn"]).but(tasks=tasks, max_tokens=120, **card), members)
    return folder


def model_with_rules(folder):
    """Encoders and n-grams, with every rule that a card can hold. Each rule parts `TEXTS` about evenly."""
    encoders = [options.but(with_centres=True) for options in encoder_variants(folder.with_name("tiny"))]
    untrained_model(folder, [*encoders, NgramOptions(character_order=3)], aliases={"film": "movie 🙂"})
    classifier, tasks = trainers.load(folder), []
    texts = classifier.texts(TEXTS[:40])

    def middle(values):
        """Not one of them, as rounding would decide a tie."""
        distinct = np.unique(np.round(values, 3))
        return float(distinct[len(distinct) // 2] + 0.0005)

    for number, task in enumerate(classifier.card.tasks):
        logits = classifier.logits(texts, task.name)
        if number % 2:
            thresholds = tuple(map(middle, SeveralLabels().probabilities(logits).T))
            task = task.but(several=SeveralLabels(thresholds, at_least_one=number == 1))
        confidence = task.target.decide(task.target.probabilities(logits))[1]
        members = [classifier.features[name] for name in task.heads]
        total = sum(2 * member.familiarity(texts, member.encode(texts)) for member in members)
        familiarity = Familiarity(weights=dict.fromkeys(task.heads, 2), floor=middle(total))
        cut = Cut(confidence=middle(confidence), share=0.5, precision=0.92)
        tasks.append(task.but(promises=[cut.but(confidence=0, precision=0.6), cut], familiarity=familiarity))
    write_card(folder, classifier.card.but(tasks=tasks, no_opinion_below=cut.confidence))
    return folder


@pytest.mark.parametrize("kind", ["onnx", "mindir"])
@pytest.mark.parametrize("part", [0, 1, "rules"])
def test_every_architecture_answers_the_same_in_another_process(tmp_path, kind, part):
    if part == "rules":
        model, precision, flags = model_with_rules(tmp_path / "model"), 0.9, ["--precision", "0.9"]
    else:
        model, precision, flags = untrained_model(tmp_path / "model", ARCHITECTURES[part::2]), None, []
    out = trainers.export(model, kind, tmp_path / "an éxport")
    for absent in ["trainers", *["mindspore"] * (kind == "onnx")]:
        (out / f"{absent}.py").write_text("raise ImportError")
    if kind == "onnx":
        onnx.checker.check_model(out / "model.onnx", full_check=True)
    ran = subprocess.run(
        [sys.executable, out / "run.py", *flags],
        input="\n".join(TEXTS),
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert ran.returncode == 0, ran.stderr
    answers, classifier = list(map(json.loads, ran.stdout.splitlines())), trainers.load(model)
    for task in classifier.card.tasks:
        expected = classifier.predict(TEXTS, task.name, precision=precision)
        assert np.std([p.probabilities["b"] for p in expected if p.probabilities]) > 0.003, task.name
        assert not precision or 0 < sum(p.label is not None for p in expected) < 180
        for answer, prediction in zip(answers, expected, strict=True):
            found, where = answer["tasks"][task.name], (task.name, prediction.text)
            assert found["probabilities"] == pytest.approx(prediction.probabilities, abs=1e-4), where
            assert (found["label"], found.get("labels")) == (prediction.label, prediction.labels), where
    assert "| `lengths` | int32 | batch |" in (out / "README.md").read_text()


def test_a_precision_that_cannot_be_promised_is_refused(tmp_path):
    with pytest.raises(trainers.UserError, match="can promise no precision"):
        trainers.export("textcnn", "onnx", tmp_path / "out", precision=0.9)
    script = trainers.export("textcnn", "onnx", tmp_path / "out") / "run.py"
    ran = subprocess.run([sys.executable, script, "--precision", "0.9", "he"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (1, "") and "can promise a precision of 0% at most" in ran.stderr


def test_an_export_overwrites_nothing_and_a_failed_one_leaves_nothing(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(trainers.UserError, match="not empty"):
        trainers.export("textcnn", "onnx", tmp_path)
    with pytest.raises(trainers.UserError, match="no model in"):
        trainers.export(tmp_path, "space", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [tmp_path / "notes.txt"]


def test_a_label_stays_text_in_the_model_card():
    assert as_text("<b>a|b</b>\n![x](http://y)") == r"\<b\>a\|b\</b\> \!\[x\](http\://y)"
