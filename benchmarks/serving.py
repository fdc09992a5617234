"""The server beside a Gradio app that does nothing: one answer, a launch, memory, and a crowd."""

import json
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import requests
from gradio_client import Client

import trainers
from benchmarks import workloads
from benchmarks.measuring import DO_NOTHING, TEXTLAB, Server, row, serving
from benchmarks.visitor import Visitor
from demo.hosting.internals import NO_SUMMARIES

CLIENTS, MINUTES = 50, 5
EPOCHS = 4  # enough to outlast the crowd
PAUSE = 1.0  # mean seconds between one client's questions
DO_NOTHING_TUNED = ["env", *(f"{key}={value}" for key, value in NO_SUMMARIES.items()), *DO_NOTHING]


def ask(http: requests.Session, server: Server, text: str) -> dict:
    address = f"{server.url}gradio_api/call/sentiment"
    event = http.post(address, json={"data": [text]}, timeout=60).json()["event_id"]
    return json.loads(
        http.get(f"{address}/{event}", timeout=60).text.rpartition("event: complete\ndata: ")[2]
    )[0]


def latency() -> None:
    with serving(DO_NOTHING) as idle, serving(TEXTLAB) as own:
        clients = [Client(server.url, verbose=False, analytics_enabled=False) for server in (idle, own)]
        times: list[list[float]] = [[], []]
        for text in workloads.mixed_texts(220):
            for client, taken in zip(clients, times, strict=True):
                time.sleep(
                    random.uniform(0, 0.05)
                )  # Gradio polls its queue; this keeps us out of step with it
                start = time.perf_counter()
                client.predict(text, api_name="/sentiment")
                taken.append(1000 * (time.perf_counter() - start))
    theirs, ours = np.array(times)[:, 20:].mean(1)
    row(
        "One prediction over the web API",
        f"{theirs:.0f} ms",
        f"{ours:.0f} ms",
        f"{ours / theirs:.2f}× the time",
    )


def launch() -> None:
    def first_answer(command: list[str]) -> float:
        start = time.perf_counter()
        with serving(command) as server:
            ask(requests.Session(), server, "A fine film")
            return time.perf_counter() - start

    theirs, ours = np.median([[first_answer(DO_NOTHING), first_answer(TEXTLAB)] for _ in range(3)], 0)
    row("Launch to first prediction", f"{theirs:.1f} s", f"{ours:.1f} s", f"{ours / theirs:.2f}× the time")


def server_memory() -> None:
    def client(texts: np.ndarray) -> None:
        with requests.Session() as http:
            for text in texts:
                ask(http, server, text)

    sizes = []
    with serving(TEXTLAB) as server, ThreadPoolExecutor(16) as threads:
        for part in np.array(workloads.mixed_texts(10_000), object).reshape(5, 16, -1):
            list(threads.map(client, part))
            sizes.append(f"{server.gigabytes():.2f}")
    row("Server memory after each 2,000 of 10,000 predictions", "", f"{', '.join(sizes)} GB")


def load() -> None:
    """Fifty clients while `sentiment` trains: in TextLab's queue, or beside the app that does nothing."""
    texts = workloads.mixed_texts(1000)
    expected = {p.text: p.probabilities for p in trainers.load("sentiment").predict(texts)}
    with tempfile.TemporaryDirectory() as scratch:
        with serving([*TEXTLAB, "--public"], Path(scratch)) as server:
            run = Visitor(server, Path(scratch)).train("sentiment", {"epochs": EPOCHS})
            answers, ours, sizes = _crowd(server, texts)
            assert run.status().state == "running", "the training has to outlast the crowd"
        time.sleep(5)  # for the trainer to notice
    stock, tuned = (_peer_under_load(command, texts) for command in (DO_NOTHING, DO_NOTHING_TUNED))
    errors = sum(answer is None for _, answer in answers)
    wrong = sum(
        any(abs(c["confidence"] - expected[text][c["label"]]) > 1e-4 for c in answer["confidences"])
        or len(answer["confidences"]) != len(expected[text])
        for text, answer in answers
        if answer
    )
    facts = f"{len(answers):,} answers, {errors} errors, {wrong} wrong; each minute {', '.join(sizes)} GB"
    work = f"95th percentile with {CLIENTS} clients"
    row(work, f"{stock:.0f} ms", f"{ours:.0f} ms; {facts}", f"{ours / stock:.2f}× the time")
    row("The same, the peer tuned", f"{tuned:.0f} ms", f"{ours:.0f} ms", f"{ours / tuned:.2f}× the time")


def _peer_under_load(command: list[str], texts: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch, serving(command) as server:
        training = ["env", f"TEXTLAB_HOME={scratch}", sys.executable, "-m", "trainers", "train", "sentiment"]
        with subprocess.Popen([*training, "--set", f"epochs={EPOCHS}"], stderr=subprocess.DEVNULL) as trainer:
            _, slowest, _ = _crowd(server, texts)
            assert trainer.poll() is None, "the training has to outlast the crowd"
            trainer.kill()
        time.sleep(5)  # for the trainer to notice
    return slowest


def _crowd(server: Server, texts: list[str]) -> tuple[list, float, list[str]]:
    answers, times, sizes, end = [], [], [], time.monotonic() + 60 * MINUTES

    def client(seed: int) -> None:
        rng, http = random.Random(seed), requests.Session()
        while time.monotonic() < end:
            time.sleep(rng.uniform(0, 2 * PAUSE))
            text, start = rng.choice(texts), time.perf_counter()
            try:
                answers.append((text, ask(http, server, text)))
            except (requests.RequestException, ValueError, KeyError):
                answers.append((text, None))
            times.append(1000 * (time.perf_counter() - start))

    with ThreadPoolExecutor(CLIENTS) as threads:
        finished = threads.map(client, range(CLIENTS))
        for _ in range(MINUTES):
            time.sleep(60)
            sizes.append(f"{server.gigabytes():.2f}")
        list(finished)
    return answers, float(np.percentile(times, 95)), sizes
