"""Accuracy and training speed, TextLab and each peer in turn."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import ours, peers, workloads
from benchmarks.measuring import apart, gigabytes, row
from benchmarks.plot import remember
from tests.negation import CASES
from trainers.catalog import SHIPPED
from trainers.data.dataset import Examples
from trainers.data.progress import silent
from trainers.data.public.sentences import load_sst
from trainers.data.public.surnames import load_surnames
from trainers.model.folder import read_card

BIGRAMS = {"word_order": 2, "epochs": 1, "learning_rate": 0.08}
SMALL_BILSTM = {
    "vectors": "glove",
    "embedding_size": 50,
    "hidden_size": 32,
    "pooling": "max",
    "output_dropout": 0,
    "epochs": 1,
    "crop_tokens": 200,
    "learning_rate": 0.01,
    "schedule": "linear",
    "l2": 0,
    "clip_norm": 0,
    "validate_every": 0,
    "keep_last": 0,
    "validation_percent": 2,
}
TUTORIAL_STEPS = 2 * 273


def _trained(name: str, result: tuple[float, float], is_ours: bool = False) -> str:
    remember(name, *result, is_ours)
    return f"{name}: {result[1]:.1%} in {result[0]:.1f} s"


def linear() -> None:
    for work, peer_name, peer, our_name, settings in [
        ("IMDB to 91.5%", "NB trigram regression", peers.nb_trigrams, "sentiment-quick", {}),
        ("IMDB to 89.8%", "fastText", peers.fasttext_bigrams, "bigrams", BIGRAMS),
    ]:
        theirs, own = apart(peer), apart(ours.train, "sentiment-quick", settings)
        row(work, _trained(peer_name, theirs), _trained(our_name, own, True), f"{theirs[0] / own[0]:.1f}×")
    row("IMDB", _trained("TF-IDF SVM", apart(peers.tfidf_svm)), "")


def tutorial() -> None:
    step, own = apart(peers.stock_tutorial_step), apart(ours.train, "sentiment-textrnn", SMALL_BILSTM)
    stock = f"stock layers: {step:.1f} s a step, {TUTORIAL_STEPS} steps"
    row(
        "A BiLSTM to 87.3%",
        stock,
        _trained("small BiLSTM", own, True),
        f"{step * TUTORIAL_STEPS / own[0]:.0f}×",
    )


def epoch() -> None:
    theirs, own = apart(peers.torch_seconds, "bilstm"), apart(ours.network_seconds, "bilstm")
    row("An epoch of BiLSTM-max 128", f"PyTorch: {theirs:.0f} s", f"{own:.0f} s", f"{theirs / own:.2f}×")


def step() -> None:
    theirs, own = apart(peers.torch_seconds, "textcnn"), apart(ours.network_seconds, "textcnn")
    row(
        "A step of TextCNN",
        f"PyTorch: {1000 * theirs:.0f} ms",
        f"{1000 * own:.0f} ms",
        f"{theirs / own:.2f}×",
    )


def shipped() -> None:
    theirs, (rate, long) = (
        apart(peers.distilbert_rate),
        apart(ours.label, "sentiment", workloads.reviews()[1]),
    )
    row(
        "Labelling reviews",
        f"DistilBERT: {theirs:.1f} a second",
        f"{rate:.0f} a second",
        f"{rate / theirs:.0f}×",
    )
    remember("sentiment-best", read_card(SHIPPED["sentiment"]).seconds, long.accuracy, True)
    others = {"SST-2 test": load_sst(True, False, silent).test}
    others |= {kind: Examples.of(cases) for kind, cases in CASES.items()}
    scored = {"IMDB test": long} | {name: ours.label("sentiment", texts)[1] for name, texts in others.items()}
    for name, scores in scored.items():
        row(
            name,
            "",
            f"{scores.accuracy:.1%} of {scores.examples:,}, calibration error {scores.calibration_error:.3f}",
        )
    (accuracy, f1), (_, own) = (
        apart(peers.surname_ngrams),
        ours.label("surname", load_surnames(silent).tasks[0].test),
    )
    row(
        "Surnames",
        f"n-gram regression: {accuracy:.1%}, macro-F1 {f1:.3f}",
        f"{own.accuracy:.1%}, macro-F1 {own.macro_f1:.3f}",
    )


def training_memory() -> None:
    """The whole command, with every process that it starts, from an empty cache."""
    with tempfile.TemporaryDirectory() as home:
        command = ["env", f"TEXTLAB_HOME={home}", sys.executable, "-m", "trainers", "train", "sentiment"]
        start, peak = time.perf_counter(), 0.0
        process = subprocess.Popen([*command, "--out", f"{home}/run"], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, gigabytes(process.pid))
            time.sleep(1)
        result = time.perf_counter() - start, read_card(Path(home, "run")).tasks[0].scores.accuracy
    row("Peak memory in training", "", f"{peak:.2f} GB; {_trained('sentiment', result, True)}")
