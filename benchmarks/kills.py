"""Killing the trainer or the server at random moments."""

import random
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import trainers
from benchmarks import workloads
from benchmarks.measuring import TEXTLAB, row, serving
from benchmarks.visitor import Visitor
from tests.waiting import until
from trainers.data.tables import write_table
from trainers.model.folder import load_members, read_card
from trainers.runs.run import Run

KILLS = 20


def kills() -> None:
    """Each interrupted run has to resume to the very weights of an uninterrupted one."""
    _kill("sentiment", {"vectors": "random", "hidden_size": 32, "epochs": 3})


def search_kills() -> None:
    _kill("own-data", {"time_budget": 15, "architecture": "ngrams"})


def _kill(recipe: str, changes: dict) -> None:
    rng, same, runs = random.Random(0), 0, []
    with tempfile.TemporaryDirectory() as scratch:
        home, reviews = Path(scratch), workloads.reviews()[0]
        rows = [
            (text[:300], label)
            for text, label in zip(reviews.texts[::25], map(str, reviews.labels[::25]), strict=True)
        ]
        write_table(home / "reviews.csv", ["text", "label"], rows)
        settings = {"data_file": home / "reviews.csv", **changes}
        start = time.monotonic()
        whole = read_card(trainers.train(recipe, settings=settings, out=home / "whole")).members
        span, cut_short = time.monotonic() - start, None
        while len(runs) < KILLS or cut_short:
            with serving([*TEXTLAB, "--public"], home) as server:
                visitor = Visitor(server, home)
                while cut_short or len(runs) < KILLS:
                    if cut_short:
                        same += _resumed(visitor, cut_short) == whole
                        cut_short = None
                        continue
                    run, victim = visitor.train(recipe, settings), ("trainer", "server")[len(runs) % 2]
                    time.sleep(rng.uniform(0.1, span))
                    if not run.status().live:  # too late: not a kill
                        continue
                    runs.append(cut_short := run)
                    if victim == "server":
                        break
                    for trainer in psutil.Process(server.process.pid).children():
                        with suppress(psutil.NoSuchProcess):
                            trainer.kill()
        intact = sum(bool(load_members(run.folder, read_card(run.folder))) for run in runs)
    row(
        f"{KILLS} kills of {recipe}, half of the trainer and half of the server",
        "",
        f"{same} resumed to the same weights, {intact} models intact at the end",
    )


def _resumed(visitor: Visitor, run: Run) -> list:
    until(lambda: not run.status().live)
    if run.has_model:
        load_members(run.folder, read_card(run.folder))  # what it had published passes its checksums
    if run.status().state != "finished":
        visitor.resume(run)
        until(lambda: not run.status().live)
    return read_card(run.folder).members
