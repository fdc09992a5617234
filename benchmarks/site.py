"""An exported site in Chromium, from a plain file server: `python -m benchmarks.site [NAME ...]`."""

import argparse
import csv
import random
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import trainers
from benchmarks.measuring import TEXTLAB, serving
from tests.nets.test_contract import encoder_variants
from tests.site.browsing import awkward_texts, file_server, site_answers
from tests.test_export import ARCHITECTURES, WORDS, untrained_model
from trainers.catalog import SHIPPED, encoders_of
from trainers.data.public.download import fetch
from trainers.data.public.sources import BANKING
from trainers.encoders.store import ENGLISH
from trainers.nets.options import NgramOptions
from trainers.storage import bytes_in

TEXTS = 2000
NAMES = ["Kowalczyk", "Nakamura", "de", "la", "Cruz", "O'Neil", "Nguyễn", "-"]
TYPED = "The plot is thin, but the cast makes it a joy, and I did not want the film to end."
# Notes when the first answer shows, and how long each key or click waits for an answer that is up to date.
_STOPWATCH = """
window.waits = [];
let asked;
for (const act of ['keydown', 'click']) addEventListener(act, (event) => { asked = event.timeStamp }, true);
new MutationObserver(() => {
  if (!document.querySelector('.answers .output-class, .headline')) return;
  window.firstAnswer ??= performance.now();
  const isStale = document.querySelector('.answers[aria-busy=true], .note.edited');
  if (window.wasStale && !isStale && asked) waits.push(performance.now() - asked);
  window.wasStale = isStale;
}).observe(document, { subtree: true, childList: true, attributes: true });
"""


@contextmanager
def exported(browser: Browser, model: str | Path) -> Iterator[tuple[Page, str, float]]:
    """An empty page in the site's folder, the site's address, and its megabytes."""
    with tempfile.TemporaryDirectory() as www, file_server(www) as address, browser.new_page() as page:
        site = trainers.export(model, "site", Path(www, "demo"))
        page.goto(f"{address}demo/licences.txt")
        yield page, f"{address}demo/", bytes_in(site) / 1e6


def architectures(browser: Browser, scratch: Path) -> None:
    """Each network with random weights, with its words readable or as digests; and the shipped models."""
    encoders = [*encoder_variants(scratch / "tiny"), NgramOptions(character_order=5)]
    models = {
        "half of the architectures": untrained_model(scratch / "first", ARCHITECTURES[::2]),
        "the other half": untrained_model(scratch / "second", ARCHITECTURES[1::2], columns=("text", "label")),
        "encoders too small to quantize": untrained_model(scratch / "encoders", encoders),
    } | {name: name for name in SHIPPED if not encoders_of(name)}
    for name, model in models.items():
        classifier, worst, others = trainers.load(model), 0.0, 0
        words = [*WORDS, "she", "loves", "you"] if classifier.card.tokenizer == "words" else NAMES
        unicode = unicodedata.ucd_3_2_0 if classifier.card.encoders else unicodedata
        texts = awkward_texts(TEXTS, words, seed=1, unicode=unicode)
        with exported(browser, model) as (page, _, _):
            answers = site_answers(page, texts)
        for number, task in enumerate(classifier.card.tasks):
            for found, wanted in zip(answers, classifier.predict(texts, task.name), strict=True):
                pairs = zip(found[number]["probabilities"], wanted.probabilities.values(), strict=True)
                worst = max([worst, *(abs(own - other) for own, other in pairs)])
                others += " ".join(found[number]["notes"]) != (wanted.note or "")
        print(f"{name}: largest difference {worst:.1e}, {others} other notes", flush=True)


def quantized(browser: Browser, scratch: Path) -> None:
    """A frozen English encoder on 600 Banking77 questions, asked 1,500 others and 500 awkward texts."""
    header, *rows = csv.reader(fetch(BANKING).read_text("utf-8").splitlines(keepends=True))
    random.Random(0).shuffle(rows)
    for name, part in ("train", rows[:600]), ("test", rows[600:900]):
        with (scratch / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *part])
    settings = {"architecture": "encoder", "encoder": ENGLISH, "tune_epochs": 0}
    tables = {"data": scratch / "train.csv", "test_data": scratch / "test.csv"}
    model = trainers.train("own-data", out=scratch / "run", settings=settings, **tables)
    questions = [text for text, _ in rows[900:2400]]
    texts = questions + awkward_texts(TEXTS - len(questions), " ".join(questions[:50]).split(), longest=300)
    with exported(browser, model) as (page, _, megabytes):
        found = [answer["chosen"] for (answer,) in site_answers(page, texts)]
    classifier = trainers.load(model)
    wanted = [[classifier.labels.index(p.label)] if p.label else [] for p in classifier.predict(texts)]
    same = np.array([own == other for own, other in zip(found, wanted, strict=True)])
    plain, awkward = (part.mean() for part in np.split(same, [len(questions)]))
    print(f"English encoder: {megabytes:.1f} MB; the same label on {same.mean():.2%}")
    print(f"That is {plain:.2%} of the questions, and {awkward:.2%} of the rest", flush=True)


def waits(browser: Browser, scratch: Path) -> None:
    """The sentiment site beside the Gradio page, each opened five times with an empty cache."""
    with exported(browser, "sentiment") as (_, address, megabytes):
        print(f"The site, {megabytes:.1f} MB in all: {_visits(browser, address, press_predict=False)}")
    with serving(TEXTLAB) as server:
        print(f"The Gradio page: {_visits(browser, server.url, press_predict=True)}")


def encoder_waits(browser: Browser, scratch: Path) -> None:
    for name in filter(encoders_of, SHIPPED):
        with exported(browser, name) as (_, address, megabytes):
            print(f"{name}, {megabytes:.1f} MB in all: {_visits(browser, address, False, visits=1)}")


def _visits(browser: Browser, address: str, press_predict: bool, visits: int = 5) -> str:
    openings = []
    for visit in range(visits):
        with browser.new_page() as page:
            page.add_init_script(_STOPWATCH)
            page.goto(address)
            openings.append(page.wait_for_function("window.firstAnswer", timeout=120_000).json_value() / 1000)
            if visit == visits - 1:
                times = _typing(page, press_predict)
    return (
        f"first answer after {np.median(openings):.2f} s (slowest {max(openings):.2f}); then median "
        f"{np.median(times):.0f} ms, 95th percentile {np.percentile(times, 95):.0f}, slowest {max(times):.0f}"
    )


def _typing(page: Page, press_predict: bool) -> list[float]:
    """A key at a time; or, where the page does not answer keys, a word and then Predict."""
    box = page.locator("textarea:visible").first
    box.fill("")
    page.wait_for_timeout(1000)
    page.evaluate("waits.length = 0")
    for done, keys in enumerate([f"{word} " for word in TYPED.split()] if press_predict else TYPED, 1):
        box.press_sequentially(keys)
        if press_predict:
            page.locator(".note.edited").wait_for()
            page.get_by_role("button", name="Predict", exact=True).click()
        page.wait_for_function(f"waits.length >= {done}", polling=100)
    return page.evaluate("waits")


if __name__ == "__main__":
    benchmarks = {one.__name__: one for one in (architectures, quantized, waits, encoder_waits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(benchmarks)}")
    names = parser.parse_args().names or list(benchmarks)
    if unknown := set(names) - set(benchmarks):
        parser.error(f"there is no benchmark called {min(unknown)}")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in names:
            benchmarks[name](chromium, Path(folder))
