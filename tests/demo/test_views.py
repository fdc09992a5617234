"""The views that say why, in Chromium."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import trainers
from tests.demo.driving import answer, choose, open_tab, predict, unfold
from tests.demo.steps import go_to
from tests.made_up import TOPICS, topic_rows, train_here, write_table
from tests.waiting import until
from trainers.model.folder import read_card
from trainers.runs.run import list_runs


@pytest.fixture(scope="module")
def app(launch, tmp_path_factory):
    app, rows = launch(), topic_rows(300)
    rows = [(f"{text}<br /><br />the", topic) for text, topic in rows]
    rows[0] = (rows[0][0], "tool")  # it is about fruit
    table = write_table(tmp_path_factory.mktemp("table") / "topics.csv", rows)
    network = {"data_file": table, "embedding_size": 8, "filters": 10, "batch_size": 16}
    for name, recipe, settings in [
        ("weak", "sentiment-textcnn", network | {"epochs": 1, "learning_rate": 1e-6}),
        ("strong", "sentiment-textcnn", network | {"epochs": 5, "learning_rate": 0.03}),
        ("own", "own-data", {"data_file": table, "architecture": "ngrams", "epochs": 1, "nbsvm.epochs": 1}),
    ]:
        run = train_here(app.home / "runs" / name, recipe, **settings)
        run.write_spec(run.spec().model_copy(update={"title": name}))
    return app


def cells(sheet):
    return sheet.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def fits_the_screen(page):
    # Gradio clips what overflows, so the document itself never grows.
    return (
        page.get_by_role("tabpanel")
        .filter(visible=True)
        .evaluate("tab => tab.getBoundingClientRect().left + tab.scrollWidth <= window.innerWidth")
    )


def test_why_and_as_it_reads_on_a_dark_phone(visit, app):
    page = visit(app, viewport={"width": 390, "height": 800}, color_scheme="dark")
    tab, text = open_tab(page, "Sentiment"), "Lovely music, AWFUL boring plot <b>qzxv</b>"
    expect(tab.locator(".block.why")).to_contain_text("Why Positive")
    predict(tab, text)
    expect(tab.locator(".typed")).to_have_text(text)
    expect(tab.locator(".typed mark.for", has_text="AWFUL")).to_be_visible()
    expect(tab.locator(".typed mark.against", has_text="Lovely")).to_be_visible()
    expect(tab.locator(".typed mark.unknown", has_text="qzxv")).to_be_visible()
    unfold(tab, "As it reads")
    expect(tab.locator(".reading svg")).to_contain_text("AWFUL")
    expect(tab.locator(".reading polyline")).to_have_count(2)
    assert fits_the_screen(page)

    tab = open_tab(page, "Surname")
    expect(tab.locator(".typed mark")).to_have_text(list("Kowalczyk"))
    unfold(tab, "As it reads")
    expect(tab.locator(".reading figcaption")).to_contain_text("Polish")


def test_the_toys_logits_can_be_rebuilt_from_the_numbers_on_the_page(page):
    tab = open_tab(page, "TextCNN")
    expect(answer(tab)).to_be_visible()
    unfold(tab, "TextCNN, step by step")
    expect(tab.locator(".step")).to_have_count(4)
    predict(tab, "sorry i love baseball")
    expect(tab.locator(".step").first).to_contain_text("sorry")
    embeddings, activations, filters, pooled, output = map(cells, tab.locator(".step table").all())

    words = np.array([row[1:] for row in embeddings], float).T
    windows = np.hstack([words[:-1], words[1:]])
    weights = np.array([row[1].split() for row in filters], float)
    responses = np.maximum(weights @ windows.T + np.array([row[2:] for row in filters], float), 0)
    np.testing.assert_allclose(np.array([row[1:4] for row in activations], float), responses, atol=0.01)
    np.testing.assert_allclose([float(row[2]) for row in pooled], responses.max(1), atol=0.01)
    phrases = np.array(["sorry i", "i love", "love baseball"])
    assert [row[1] for row in pooled] == np.where(
        responses.any(1), phrases[responses.argmax(1)], "none"
    ).tolist()
    *by_filter, bias, logits, softmax = np.array([row[2:] for row in output], float)
    np.testing.assert_allclose(responses.max(1) @ by_filter + bias, logits, atol=0.02)
    served = trainers.load("textcnn").predict("sorry i love baseball")[0].probabilities
    assert softmax.tolist() == pytest.approx(list(served.values()), abs=0.001)
    assert logits[1] - logits[0] == pytest.approx(np.log(served["good"] / served["bad"]), abs=0.002)

    love = tab.locator(".plane text", has_text=re.compile("^love$"))
    trained = love.get_attribute("x")
    last = tab.locator(".plane figcaption").text_content()
    tab.get_by_role("slider").fill("100")
    expect(tab.locator(".plane")).to_contain_text("after 100 epochs")
    assert love.get_attribute("x") != trained
    tab.get_by_label("number input for Epoch").clear()
    tab.get_by_label("number input for Epoch").press_sequentially("300", delay=400)  # 3 is below the least
    expect(tab.locator(".plane")).to_contain_text("after 300 epochs")
    assert not page.get_by_test_id("toast-body").count()
    tab.get_by_test_id("reset-button").click()
    expect(tab.locator(".plane figcaption")).to_have_text(last)


def test_a_larger_textcnn_its_phrases_and_its_mistakes(page):
    tab = open_tab(page, "Sentiment")
    expect(answer(tab)).to_be_visible()
    unfold(tab, "Report")
    tab.locator("[id='cell-0-1']").click()
    expect(tab.get_by_role("button", name="Download IMDB reviews (84 MB)", exact=True)).to_be_visible()

    choose(tab, "Model", "strong")
    predict(tab, "my hammer is so very good")
    unfold(tab, "TextCNN, step by step")
    expect(tab.locator(".block.steps")).to_contain_text("hammer")
    *by_filter, others, bias, logits, _ = cells(tab.locator(".step table").last)
    shown = np.array([row[1:] for row in by_filter], float)
    total = shown[:, 0] @ shown[:, 1:] + np.array([others[2:], bias[2:]], float).sum(0)
    np.testing.assert_allclose(total, np.array(logits[2:], float), atol=0.02)
    tab.get_by_role("button", name="Find the phrases").click()
    expect(tab.locator(".phrases tbody tr")).to_have_count(30)
    for topic, words in TOPICS.items():
        assert any(
            speaks_for == topic and set(words) & set(phrases.split())
            for _, speaks_for, phrases in cells(tab.locator(".block.phrases table"))
        )

    tab.locator("[id='cell-2-2']").click()
    expect(tab.get_by_label("Examples", exact=True)).to_have_value(re.compile("weather, right"))
    example = tab.locator(".examples .sheet button").first
    text = example.locator("span").text_content()
    assert "<br" not in text
    example.click()
    expect(tab.locator(".predict textarea")).to_have_value(text.removesuffix(" the") + "\n\nthe")
    expect(answer(tab)).to_have_text("weather")


def test_labels_that_are_probably_wrong(page):
    tab = open_tab(page, "Your data")
    go_to(tab, "Check")
    expect(tab.get_by_label("Model", exact=True)).to_have_value("own")
    unfold(tab, "Labels that are probably wrong")
    expect(tab.get_by_role("row", name=re.compile(r"^2 .* tool fruit"))).to_be_visible()
    expect(tab).not_to_contain_text("<br")
    tab.locator("[id='cell-0-0']").click()
    tab.locator(".examples button").first.click()  # it is tried in the step that has the box
    expect(answer(tab)).to_be_visible()
    unfold(tab, "Take it with you")
    expect(tab.locator(".block.contents")).to_contain_text("No text of your table goes with it")


def test_an_imported_model_has_no_table_to_look_in(page, app, tmp_path):
    trainers.export(app.home / "runs" / "own", "zip", tmp_path / "out")
    tab = open_tab(page, "Runs")
    unfold(tab, "Import a model")
    tab.locator("input[type=file]").set_input_files(tmp_path / "out" / "own.zip")
    expect(tab.locator(".block.runs")).to_contain_text("(imported)")
    tab = open_tab(page, "Your data")
    expect(tab.get_by_label("Model", exact=True)).to_have_value(re.compile("imported"))
    go_to(tab, "Check")
    unfold(tab, "Labels that are probably wrong")
    gone = "The table that this model was trained on is not here."
    expect(tab.locator(".section", has_text="probably wrong")).to_contain_text(gone)
    tab.locator("[id='cell-0-0']").click()
    plainly = re.compile(f"{gone}|comes without its test answers")
    expect(tab.locator(".block.examples")).to_contain_text(plainly)
    shutil.rmtree(list_runs(app.home / "runs")[0][0].folder)


def test_compare_rename_download_repeat_and_delete(page, app, tmp_path):
    tab = open_tab(page, "Runs")
    expect(tab.locator(".block.runs").get_by_role("row", name="strong")).to_contain_text(
        re.compile(r"topics.csv.*finished.*%.*MB")
    )
    for name in ("weak", "strong"):
        choose(tab, "Models to compare", name)
        page.keyboard.press("Escape")
        tab.locator(".lead").click()
    expect(
        tab.locator(".block.compared").get_by_role("row", name=re.compile("^strong weak"))
    ).to_contain_text("More than chance")
    assert [row[0] for row in cells(tab.locator(".compared table").last)] == ["epochs", "learning_rate"]
    expect(tab.locator(".compared figure").first.locator("polyline")).to_have_count(2)
    tab.get_by_label("One text through all of them").fill("the hail")
    tab.get_by_role("button", name="Predict").click()
    expect(tab.locator(".block.verdicts").get_by_role("row", name="strong")).to_contain_text("weather")

    unfold(tab, "Rename, repeat or delete")
    choose(tab, "Run to change", "weak")
    tab.get_by_label("New name").fill("<i>first</i> try")
    tab.get_by_role("button", name="Rename", exact=True).click()
    expect(tab.locator(".block.runs")).to_contain_text("<i>first</i> try")

    original = read_card(app.home / "runs" / "weak")
    tab.get_by_role("button", name="Repeat…").click()
    expect(tab.locator(".repetition")).to_contain_text("on its table topics.csv")
    expect(tab.get_by_label("learning_rate", exact=True)).to_have_value("0.000001")
    tab.get_by_label("epochs", exact=True).fill("2")
    tab.get_by_role("button", name="Start training").click()
    expect(tab.locator(".runs tbody tr")).to_have_count(4)
    tab.get_by_role("button", name="Delete", exact=True).click()
    tab.get_by_role("button", name="Delete it for good").click()
    expect(tab.locator(".block.runs")).not_to_contain_text("first")
    assert not (app.home / "runs" / "weak").exists()
    repeated = list_runs(app.home / "runs")[0][0]
    until(lambda: repeated.status().state == "finished")
    card = read_card(repeated.folder)
    assert (card.settings, card.data_digest) == (original.settings | {"epochs": 2}, original.data_digest)
