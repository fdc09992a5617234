"""Labelling Banking77 from nothing, with its true labels played through the page's own desk and learner.

    python -m benchmarks.labelling FOLDER accuracy|trained|waits

`accuracy` sets the desk's choices beside random ones, for the same model. `trained` goes on to the Train
step. `waits` uses the page in Chromium. With --dev, a fifth of the training rows stands in for the test rows.
"""

import argparse
import random
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np
import requests

import trainers
from benchmarks.few_rows import Rows, banking
from benchmarks.measuring import TEXTLAB, serving
from benchmarks.serving import ask
from trainers.data.cache import cached
from trainers.data.tables import Limits, open_table, write_table
from trainers.encoders.store import PARAPHRASE, resolve
from trainers.labelling.desk import Desk
from trainers.labelling.learner import Learner
from trainers.labelling.ledger import Act, key_of
from trainers.labelling.tables import Brought, add_table, training_settings
from trainers.labelling.vectors import EncoderReader
from trainers.labelling.work import Work

LABELS = 450
BETWEEN_REFITS = 10  # labels; in the page there is seldom more than one
RANDOM_STOPS = (30, 50, 70, 100, 150, 200, 250, 300, 375, 450, 600, 750, 900, 1200, 1500, 1800, 2400, 3000)
SHOWN_STOPS, GOALS = (50, 100, 150, 300, 450), (50, 60, 70, 75, 80, 83, 85)
SHARE_OF_ROWS = 0.95  # in each draw's table: the desk itself leaves nothing to chance

Curve = dict[int, float]  # accuracy in percent, by the number of labels


class RememberingReader(EncoderReader):
    """So that each draw need not read the texts again."""

    def __init__(self, *parts: Rows) -> None:
        super().__init__(resolve(PARAPHRASE))
        self._known: dict[int, np.ndarray] = {}
        for rows in parts:
            texts = [text.strip() for text, _ in rows]
            vectors = cached("labelling", [PARAPHRASE, *texts], lambda texts=texts: {"all": self.read(texts)})
            self._known |= zip(map(key_of, texts), vectors["all"], strict=True)

    def read(self, raw: Sequence[str]) -> np.ndarray:
        if new := [text for text in raw if key_of(text) not in self._known]:
            self._known |= zip(map(key_of, new), super().read(new), strict=True)
        return np.array([self._known[key_of(text)] for text in raw])


class Labeller:
    """Knows every row's label, and tells it when asked."""

    def __init__(self, folder: Path, rows: Rows, test: Rows, reader: RememberingReader) -> None:
        self.truth, self.test = {key_of(text.strip()): label for text, label in rows}, test
        self.work = Work.create(folder / uuid4().hex)
        write_table(path := folder / "banking.jsonl", ["text"], [[text] for text, _ in rows])
        add_table(self.work, Brought.read(path, open_table(path), "", "text", ""), Limits())
        self.desk, self.learner = Desk(self.work), Learner(self.work.folder, resolve(PARAPHRASE))
        self.learner.vectors.reader = reader

    def tell(self, cards: list[dict]) -> None:
        fields = [
            {"key": c["key"], "classes": [self.truth[c["key"]]], "drawn": c.get("drawn", False)}
            for c in cards
        ]
        self.work.record([Act(id=uuid4().hex, do="label", **own) for own in fields])

    def turns(self, count: int) -> None:
        for _ in range(count):
            self.desk.take(self.learner.turn(self.desk.advice.version, self.desk.groups is None))
            if not self.desk.unread:
                break

    def accuracy(self) -> float:
        guesses = self.learner.guess([text.strip() for text, _ in self.test])
        return 100 * np.mean([own[0][0] == label for own, (_, label) in zip(guesses, self.test, strict=True)])

    def as_asked(self) -> Iterator[tuple[int, float]]:
        """Names the first groups, and then goes on one by one. Every label counts."""
        self.turns(1)
        self.tell(self.desk.standing()["groups"])
        while (given := len(self.work.ledger.labels)) <= LABELS:
            self.turns(BETWEEN_REFITS)  # a turn takes about as long as a label
            yield given, self.accuracy()
            if given == LABELS:
                return
            for _ in range(BETWEEN_REFITS - given % BETWEEN_REFITS):
                self.tell(self.desk.upcoming("tab")[:1])

    def at_random(self, rng: random.Random) -> Iterator[tuple[int, float]]:
        self.turns(1000)
        keys = rng.sample(self.work.keys.tolist(), RANDOM_STOPS[-1])
        for stop in RANDOM_STOPS:
            self.tell([{"key": key} for key in keys[len(self.work.ledger.labels) : stop]])
            self.turns(1)
            yield stop, self.accuracy()

    def from_names(self) -> float:
        self.work.record([Act(id="names", do="add", classes=tuple(sorted(set(self.truth.values()))))])
        self.turns(1000)
        return self.accuracy()


def needed(curve: Curve, goal: float) -> float:
    """The number of labels at which the curve first reaches `goal`."""
    return float(np.interp(goal, np.maximum.accumulate(list(curve.values())), list(curve), right=np.nan))


def accuracy(train: Rows, test: Rows, scratch: Path, draws: int) -> None:
    reader, asked, drawn = RememberingReader(train, test), [], []
    print(f"Class names alone: {Labeller(scratch, train, test, reader).from_names():.1f}", flush=True)
    for rng in map(random.Random, range(draws)):
        rows = rng.sample(train, int(SHARE_OF_ROWS * len(train)))
        asked.append(dict((labeller := Labeller(scratch, rows, test, reader)).as_asked()))
        drawn.append(dict(Labeller(scratch, rows, test, reader).at_random(rng)))
        print(
            f"{asked[-1][LABELS]:.1f} against {drawn[-1][LABELS]:.1f}; {labeller.learner.review().estimate}",
            flush=True,
        )
    ours, peer = ({stop: np.mean([run[stop] for run in runs]) for stop in runs[0]} for runs in (asked, drawn))
    for stop in SHOWN_STOPS:
        print(f"{stop} labels: {ours[stop]:.1f} against {peer[stop]:.1f}")
    for goal in GOALS:
        few, many = needed(ours, goal), needed(peer, goal)
        print(f"{goal}%: {few:.0f} labels against {many:.0f}, which is {few / many:.0%}")


def trained(train: Rows, test: Rows, scratch: Path, draws: int) -> None:
    labeller = Labeller(scratch, train, test, RememberingReader(train, test))
    print(f"While labelling: {dict(labeller.as_asked())[LABELS]:.1f}", flush=True)
    settings = training_settings(labeller.work, scratch)
    model = trainers.train("own-data", data=settings.pop("data_file"), out=scratch / "run", settings=settings)
    write_table(scratch / "test.jsonl", ["text", "label"], test)
    (scored,), card = trainers.evaluate(model, scratch / "test.jsonl"), trainers.load(model).card
    # A test row of a class that was never met is left out of the score. Here it counts as wrong.
    right = scored.scores.accuracy * scored.scores.examples
    print(f"After Train: {100 * right / len(test):.1f}, in {card.seconds} s")


# From a key's own time stamp to the end of the frame that shows another text.
_TIME_KEYS = """() => {
  const text = document.querySelector('p.text');
  window.waits = [];
  addEventListener('keydown', (event) => {
    const before = text.textContent, done = () => waits.push(performance.now() - event.timeStamp);
    const isNew = () => text.textContent !== before && text.offsetParent;
    const look = () => isNew() ? setTimeout(done) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}"""


def waits(train: Rows, test: Rows, scratch: Path, draws: int) -> None:
    from playwright.sync_api import sync_playwright

    rng, texts, presses = random.Random(0), [text for text, _ in train], 100
    words = " ".join(texts).split()
    padded = [f"{rng.choice(texts)} {' '.join(rng.choices(words, k=4))}" for _ in range(100_000)]
    with serving(TEXTLAB) as server, sync_playwright() as playwright:
        browser, http = (
            playwright.chromium.launch(executable_path=shutil.which("chromium")),
            requests.Session(),
        )

        def predict_ms() -> float:
            times = []
            for text in texts[:20]:
                start = time.perf_counter()
                ask(http, server, text)
                times.append(1000 * (time.perf_counter() - start))
            return float(np.median(times))

        print(f"Predict, with nobody labelling: {predict_ms():.0f} ms")
        for rows in (padded, texts):  # the first also waits for the learner's process to start
            write_table(path := scratch / f"{len(rows)}.csv", ["id", "text"], enumerate(rows))
            (page := browser.new_page()).goto(f"{server.url}?tab=own-data")
            page.set_default_timeout(300_000)
            page.get_by_role("button", name="Try a sample table").wait_for()
            start, reached = time.perf_counter(), []
            page.locator(".upload input").set_input_files(path)
            page.get_by_role("button", name="Start labelling").click()
            for selector in (".desk nav", ".card.group"):
                page.locator(selector).first.wait_for()
                reached.append(time.perf_counter() - start)
            print(f"{len(rows):,} rows: texts after {reached[0]:.1f} s, and groups after {reached[1]:.1f} s")
            if rows is padded:
                page.close()
        for number in range(6):
            page.locator(".card.group input").nth(number).fill(f"class {number}")
            page.keyboard.press("Enter")
        page.get_by_role("button", name="Go on one by one").click()
        page.locator(".sheet-of-text .bar").first.wait_for()
        page.evaluate(_TIME_KEYS)
        for _ in range(presses):
            page.keyboard.press(rng.choice("1123"))
            page.wait_for_timeout(200)
        taken = page.evaluate("waits")
        print(f"{len(taken)} of {presses} keys: median {np.median(taken):.0f} ms, at most {max(taken):.0f}")
        print(f"Predict, while the tables are being read: {predict_ms():.0f} ms")


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (accuracy, trained, waits)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="with banking77-train.csv and banking77-test.csv")
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--dev", action="store_true")
    options = parser.parse_args()
    train, test = banking(options.folder)
    if options.dev:
        train, test = [row for number, row in enumerate(train) if number % 5], train[::5]
    with TemporaryDirectory() as scratch:
        benchmarks[options.benchmark](train, test, Path(scratch), options.draws)
