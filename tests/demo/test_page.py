"""The page in Chromium."""

import csv
import re
import shutil

import psutil
from playwright.sync_api import expect

from tests.demo.driving import answer, choose, open_tab, outcome, predict, start_training, unfold
from tests.demo.steps import go_on, go_to
from tests.made_up import topic_rows, train_here, write_table
from tests.waiting import until
from trainers.runs.run import list_runs

MARKUP = "<img src=x onerror=alert(1)> **bold** $x$"


def test_each_tab_predicts_and_reports(page, app):
    tab = open_tab(page, "Sentiment")
    expect(answer(tab)).to_have_text("Positive")
    expect(answer(tab)).to_be_in_viewport()
    predict(tab, "A dreadful, boring mess")
    expect(answer(tab)).to_have_text("Negative")
    predict(tab, "qzxv wprt")
    expect(tab.locator(".block.remark")).to_contain_text("knows none of these words")
    expect(answer(tab)).to_have_count(0)
    unfold(tab, "Report")
    expect(tab).to_contain_text("Scored on 25,000 held-out test examples")
    expect(tab.get_by_role("img", name="Confusion matrix")).to_contain_text("Negative")

    tab = open_tab(page, "Surname")
    expect(answer(tab)).to_have_text("Polish")
    choose(tab, "Model", "18 languages")
    tab.get_by_role("button", name="Смирнов").click()
    expect(answer(tab)).to_have_text("Russian")
    expect(tab.locator(".block.remark")).to_contain_text(
        re.compile("Smirnov.*about spelling, not about a person", re.DOTALL)
    )
    expect(tab.locator(".confidence-set")).to_have_count(5)

    tab = open_tab(page, "TextCNN")
    expect(answer(tab)).to_be_visible()
    predict(tab, "sorry hate you")
    expect(answer(tab)).to_have_text("bad")
    unfold(tab, "Report")
    expect(tab).to_contain_text("This model has no held-out data")
    running, link = app.log.read_text().splitlines()  # and no warning
    assert running == f"TextLab is running at {app.url}" and link.endswith(app.owners_link)


def test_the_multi_task_tab_shows_every_head_the_gate_and_the_paper(page):
    tab = open_tab(page, "Multi-task")
    expect(tab.locator(".answers .output-class")).to_have_count(4)
    predict(tab, "A dull, lifeless and ugly film")
    expect(tab.locator(".answers .output-class")).to_have_text(
        [re.compile("egative"), "Negative", "Subjective", "Negative"]
    )
    expect(tab.locator(".gates").first.locator(".gate > span")).to_have_text(
        ["A", "dull", ",", "lifeless", "and", "ugly", "film"]
    )
    unfold(tab, "Results beside the paper's")
    expect(tab.get_by_role("row", name="III, language model, fine-tuned")).to_contain_text("(49.6)")

    unfold(tab, "Train")
    tab.get_by_role("radio", name="multitask-uniform").check()
    expect(tab).to_contain_text("Model I: one LSTM for all tasks")
    for task in ("sst1", "imdb"):
        tab.get_by_role("checkbox", name=task, exact=True).uncheck()
    unfold(tab, "Settings")
    for setting in ("imdb_text", "phrases"):
        tab.get_by_role("checkbox", name=setting).uncheck()
    for key, value in {
        "epochs": 1,
        "hidden_size": 4,
        "embedding_size": 4,
        "batch_size": 60,
        "fine_tune_epochs": 0,
    }.items():
        tab.get_by_label(key, exact=True).fill(str(value))
    start_training(tab)
    assert "SUBJ" in outcome(tab) and "SST-1" not in outcome(tab)
    expect(tab.locator(".answers .output-class")).to_have_count(2)
    expect(tab).to_contain_text("Your run: multitask-uniform")


def test_train_refresh_stop_resume_and_use_a_run(page, app):
    tab = open_tab(page, "TextCNN")
    unfold(tab, "Train")
    tab.get_by_role("textbox", name="sentences").fill(f"{MARKUP}: rain and {MARKUP}\nsunny: blue sky")
    start_training(tab, epochs=0)
    expect(page.get_by_test_id("toast-body")).to_contain_text("epochs cannot be '0'")
    tab.get_by_label("epochs", exact=True).fill("10000")
    tab.get_by_label("stop_loss", exact=True).fill("0")
    start_training(tab)
    expect(tab.locator(".run")).to_contain_text("✓ right")

    page.reload()
    expect(tab.get_by_role("textbox", name="sentences")).to_be_visible()
    expect(tab.locator(".block.status")).to_contain_text(re.compile(r"Training textcnn: \d+%, about .* left"))
    tab.get_by_role("button", name="Stop").click()
    expect(tab.locator(".block.status")).to_contain_text("Stopped. The best model so far is kept")
    expect(tab.get_by_label("Model", exact=True)).to_have_value(re.compile("textcnn-toy"))
    predict(tab, "rain and")
    expect(answer(tab)).to_have_text(MARKUP)
    expect(tab.locator(".run")).to_contain_text(f"rain and {MARKUP}")

    run = list_runs(app.home / "runs")[0][0]
    stopped_at = run.history()[0][-1].step
    tab.get_by_role("button", name="Resume").click()
    until(lambda: run.history()[0][-1].step > stopped_at)
    app.trainers()[0].kill()
    expect(tab.locator(".block.status")).to_contain_text("it was killed")
    predict(tab, "blue sky")
    expect(answer(tab)).to_have_text("sunny")
    choose(tab, "Model", "Shipped model")
    predict(tab, "i love you")
    expect(answer(tab)).to_have_text("good")


def test_a_damaged_model_is_explained_and_the_page_goes_on(page, app):
    run = train_here(app.home / "runs" / "damaged", "surname-tutorial", balanced_steps=2)
    next(run.folder.glob("weights-*")).write_bytes(b"?")
    tab = open_tab(page, "Surname")
    expect(answer(tab)).to_be_visible()
    choose(tab, "Model", "surname-tutorial")
    expect(tab.locator(".block.remark")).to_contain_text("is damaged")
    choose(tab, "Model", "World")
    expect(answer(tab)).to_be_visible()
    shutil.rmtree(run.folder)


def test_from_a_table_to_a_labelled_download(page, tmp_path):
    names = {"fruit": MARKUP, "tool": "tool", "weather": "weather"}
    rows = [(text, number % 2, names[topic]) for number, (text, topic) in enumerate(topic_rows(120))]
    table = write_table(tmp_path / f"{MARKUP}.csv", [*rows, ("", 0, "tool")], ("text", "label", "about"))
    tab = open_tab(page, "Your data")
    tab.get_by_role("button", name="Try a sample table").click()
    expect(tab.locator(".block.overview")).to_contain_text("Faulty product")
    tab.get_by_role("button", name="Clear").first.click()
    expect(tab.locator(".block.overview")).not_to_contain_text("Faulty product")
    tab.locator("input[type=file]").first.set_input_files(table)
    expect(tab.get_by_label("Label column")).to_have_value("label")
    choose(tab, "Label column", "about")
    expect(tab.locator(".block.overview")).to_contain_text(MARKUP)
    expect(tab.locator(".block.overview").get_by_role("row", name="dropped")).to_contain_text("122")

    go_on(tab)
    start_training(tab)
    assert "cross-validation accuracy" in outcome(tab)
    go_to(tab, "Use")
    predict(tab, "a ripe mango")
    expect(answer(tab)).to_have_text(MARKUP)
    go_to(tab, "Check")
    expect(tab).to_contain_text("Always the commonest class")
    expect(tab.get_by_role("img", name="Confusion matrix")).to_contain_text(MARKUP[:20])

    go_to(tab, "Use")
    unfold(tab, "Label or score a file")
    more = write_table(
        tmp_path / "more.csv",
        [("7", "my hammer", "tool"), ("8", "", ""), ("=1+1", "so much snow", "tool")],
        ("id", "text", "about"),
    )
    tab.locator(".section", has_text="Score it").locator("input[type=file]").set_input_files(more)
    expect(tab.get_by_label("Column to read")).to_have_value("text")
    tab.get_by_role("button", name="Label every row").click()
    with page.expect_download() as started:
        tab.locator("a[download='more-labelled.csv']").click()
    assert started.value.path().read_bytes().startswith(b"\xef\xbb\xbf")  # so that Excel reads UTF-8
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [(row["id"], row["label"]) for row in csv.DictReader(file)] == [
            ("7", "tool"),
            ("8", ""),
            ("'=1+1", "weather"),
        ]
    tab.get_by_role("button", name="Score it").click()
    expect(tab.locator(".section", has_text="Score it").locator(".tile").first).to_contain_text("50.0%")


def test_closing_the_app_ends_the_trainer(launch, visit):
    public = launch("--public")
    tab = open_tab(visit(public), "TextCNN")
    unfold(tab, "Train")
    start_training(tab, epochs=10_000, stop_loss=0)
    expect(tab.locator(".run")).to_contain_text("Sample guesses")

    (trainer,) = public.trainers()
    public.process.kill()
    until(lambda: not trainer.is_running() or trainer.status() == psutil.STATUS_ZOMBIE)
    (visitor,) = (public.home / "visitors").iterdir()
    assert [(run.status().state, run.has_model) for run, _ in list_runs(visitor)] == [("stopped", True)]
