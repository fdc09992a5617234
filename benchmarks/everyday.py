"""Everyday waits that have no peer."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks import workloads
from benchmarks.measuring import TEXTLAB, row, serving
from tests.demo.driving import answer, open_tab, unfold
from trainers.data.features.vector_files import read_glove
from trainers.data.progress import silent
from trainers.data.tables import open_table, read_labelled, write_table


@contextmanager
def timed(work: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    row(work, "", f"{time.perf_counter() - start:.2f} s")


def command(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "trainers", *arguments], check=True, capture_output=True)


def everyday() -> None:
    for arguments in (
        ["--help"],
        ["recipes"],
        ["predict", "sentiment", "Fine"],
        ["predict", "surname", "Sato"],
    ):
        with timed(f"`{' '.join(arguments)}`"):
            command(*arguments)
    train = workloads.reviews()[0]
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("csv", "xlsx"):
            write_table(
                path := Path(scratch, f"reviews.{suffix}"),
                ["text", "label"],
                zip(train.texts, map(str, train.labels), strict=True),
            )
            with timed(f"Reading 25,000 reviews from {suffix}"):
                read_labelled(open_table(path))
        with timed("`predict sentiment --file`, 25,000 reviews"):
            command("predict", "sentiment", "--file", f"{scratch}/reviews.csv", "--out", f"{scratch}/out.csv")
        with timed("`train sentiment-quick`, with its test"):
            command("train", "sentiment-quick", "--out", f"{scratch}/quick")
        for kind in ("onnx", "mindir"):
            with timed(f"`export sentiment --format {kind}`"):
                command("export", "sentiment", "--format", kind, "--out", f"{scratch}/{kind}")
    words = list({*" ".join(train.texts[:5000]).lower().split(), str(time.time())})  # new to the cache
    with timed("Loading GloVe 50d"):
        read_glove(50, words, silent)
    with serving(TEXTLAB) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        time.sleep(5)
        with timed("Opening the page, to its first answer"):
            page.goto(server.url)
            answer(page).wait_for()
        for title in ("Multi-task", "Surname"):
            with timed(f"Switching to {title}, to its answer"):
                answer(tab := open_tab(page, title)).wait_for()
        with timed("Drawing the surname report"):
            unfold(tab, "Report")
            expect(tab.get_by_text("Confusion matrix")).to_be_visible(timeout=30_000)


def schemes() -> None:
    """Training without pre-training, baselines or fine-tuning, through the command line."""
    settings = [
        "tasks=sst2,subj",
        "phrases=false",
        "imdb_text=false",
        "vectors=random",
        "epochs=1",
        "baseline=false",
        "fine_tune_epochs=0",
    ]
    for scheme in ("single", "uniform", "coupled", "shared"):
        with (
            tempfile.TemporaryDirectory() as out,
            timed(f"`multitask-{scheme}`, an epoch of SST-2 and SUBJ sentences"),
        ):
            command("train", f"multitask-{scheme}", "--out", out, "--set", *settings)
