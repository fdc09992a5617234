"""TextLab's side. As for the peers, times leave out imports, loading the texts and scoring."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import trainers
from benchmarks import workloads
from tests.made_up import encoded_task
from trainers.catalog import find_recipe
from trainers.data.dataset import Examples
from trainers.data.progress import silent
from trainers.model.folder import read_card
from trainers.model.metrics import Scores
from trainers.nets import runtime
from trainers.nets.options import BiLSTMOptions, Sizes, TextCNNOptions
from trainers.runs.monitor import Monitor
from trainers.runs.run import Run
from trainers.training.options import Training
from trainers.training.tasks import EncodedTask


@runtime.on_network_thread
def train(name: str, settings: dict) -> tuple[float, float]:
    """Seconds from texts to a stored model, with no tokens from the cache, and its test accuracy."""
    runtime.start()
    from trainers.runs.recording import RecordedSession

    recipe = find_recipe(name).change(settings)
    dataset = replace(recipe.load(silent), public=False)
    with tempfile.TemporaryDirectory() as scratch, patch.object(type(recipe), "load", return_value=dataset):
        start, run = time.perf_counter(), Run.create(recipe, Path(scratch))
        draft = recipe.plan(session := RecordedSession(recipe, Monitor(run)))
        seconds = time.perf_counter() - start
        session.finish(draft)
        return seconds, read_card(run.folder).tasks[0].scores.accuracy


@runtime.on_network_thread
def network_seconds(kind: str) -> float:
    """An epoch of the BiLSTM, with the start of its second process, or a step of the TextCNN."""
    runtime.start()
    from trainers.training.loop import Loop

    if kind == "bilstm":
        (texts, labels), options, warm_up = workloads.encoded_reviews(), BiLSTMOptions(), 0
        training, batches = Training(epochs=1), workloads.epoch(texts)
    else:
        (texts, labels), options, warm_up = workloads.even_reviews(), TextCNNOptions(), workloads.WARM_UP
        training, batches = Training(epochs=10), list(np.arange(len(texts)).reshape(-1, 32))
    network = options.build(Sizes(workloads.WORDS, (2,)), np.random.default_rng(0))
    nothing = replace(texts, offsets=texts.offsets[:1])
    loop = Loop(
        "timed", network, [replace(encoded_task(0, texts, labels), validation=nothing)], training, [0]
    )
    times = [time.perf_counter()]
    with patch.object(EncodedTask, "epoch", return_value=batches):
        times += [time.perf_counter() for _ in zip(batches, loop.run(), strict=False)]
    if kind == "bilstm":  # the first step waits for the second process, which starts once
        return times[1] - times[0] + workloads.EPOCH_PARTS * (times[-1] - times[1])
    return (times[-1] - times[warm_up]) / workloads.STEPS


def label(model: str, examples: Examples) -> tuple[float, Scores]:
    """Texts a second, and the scores."""
    classifier, start = trainers.load(model), time.perf_counter()
    probabilities = classifier.answer(examples.texts).probabilities
    return len(examples) / (time.perf_counter() - start), classifier.task().target.score(
        probabilities, examples.labels, classifier.labels
    )
