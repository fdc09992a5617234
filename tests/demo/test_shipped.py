"""The shipped models in the page."""

import csv

from playwright.sync_api import expect

from tests.demo.driving import answer, choose, open_tab, predict, unfold
from tests.made_up import write_table


def test_a_text_with_no_opinion_says_so_in_place_of_a_label(page):
    tab = open_tab(page, "Sentiment")
    predict(tab, "The train leaves from platform four.")
    expect(tab.locator(".headline")).to_have_text("No clear opinion")
    expect(answer(tab)).to_have_count(0)
    predict(tab, "What a lovely day")
    expect(answer(tab)).to_have_text("Positive")
    expect(tab.locator(".headline")).to_have_count(0)


def test_another_language_offers_the_multilingual_model_and_then_its_download(page):
    tab = open_tab(page, "Sentiment")
    offer = tab.get_by_role("button", name="Try the multilingual model")
    predict(tab, "La comida estaba riquísima y el camarero fue muy amable")
    expect(offer).to_be_visible()
    offer.click()
    tab.get_by_role("button", name="Download it (480 MB)").click()
    expect(page.locator(".toast-body.error")).to_contain_text(
        "paraphrase-multilingual"
    )  # there is no network
    choose(tab, "Model", "Shipped model")
    predict(tab, "The waiter was kind")
    expect(answer(tab)).to_have_text("Positive")
    expect(offer).to_be_hidden()
    expect(tab.get_by_role("button", name="Download it")).to_be_hidden()


def test_the_surname_tab_opens_on_the_world_and_labels_a_file_at_a_precision(page, tmp_path):
    tab = open_tab(page, "Surname")
    predict(tab, "Yıldırımoğlu")
    expect(answer(tab)).to_have_text("Turkish")
    predict(tab, "Xqzwvkj")
    expect(tab.locator(".block.remark")).to_contain_text("unlike anything")
    unfold(tab, "Report")
    expect(tab.get_by_role("heading", name="When to leave it to a person")).to_be_visible()
    unfold(tab, "Label or score a file")
    names = write_table(tmp_path / "names.csv", [["Yıldırımoğlu"], ["Mar"]], ["surname"])
    tab.locator(".section", has_text="Label every row").locator("input[type=file]").first.set_input_files(
        names
    )
    expect(tab.get_by_role("cell", name="Yıldırımoğlu")).to_be_visible()
    choose(tab, "Precision", "90%")
    expect(tab.get_by_text("For 90% precision it answers from")).to_be_visible()
    tab.get_by_role("button", name="Label every row").click()
    with page.expect_download() as download:
        tab.locator("a[download='names-labelled.csv']").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["label"], row["needs a person"]) for row in rows] == [("Turkish", ""), ("", "yes")]
