"""Users' files in the page."""

import json

import xlsxwriter
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from tests.demo.driving import open_tab, outcome, start_training, unfold
from tests.demo.steps import go_on, go_to
from tests.made_up import topic_rows, write_table


def set_encoding(place, name):
    field = place.get_by_label("Encoding").first
    field.fill(name)
    field.press("Enter")


def upload(place, path):
    if (clear := place.get_by_role("button", name="Clear").first).is_visible():
        clear.click()
    place.locator("input[type=file]").first.set_input_files(path)


def files_section(page):
    tab = open_tab(page, "Sentiment")
    unfold(tab, "Label or score a file")
    return tab.locator(".section", has_text="Score it")


def labelled(page, section, path):
    upload(section, path)
    expect(section).to_contain_text("First rows")
    section.get_by_role("button", name="Label every row").click()
    with page.expect_download() as started:
        section.locator(f"a[download='{path.stem}-labelled{path.suffix}']").click()
    return started.value.path()


def test_a_table_trains_in_the_encoding_chosen_and_the_next_starts_afresh(page, tmp_path):
    rows = "".join(f"{text},žluť {topic}\n" for text, topic in topic_rows(60))
    (tmp_path / "old.csv").write_bytes(f"text,label\n{rows}".encode("cp852"))
    tab = open_tab(page, "Your data")
    overview = tab.locator(".block.overview")
    upload(tab, tmp_path / "old.csv")
    expect(overview).to_contain_text("Read as ")
    set_encoding(tab, "cp852")
    expect(overview).to_contain_text("žluť fruit")
    go_on(tab)
    start_training(tab, time_budget=10)
    assert "accuracy" in outcome(tab)
    go_to(tab, "Check")
    expect(tab.get_by_role("img", name="Confusion matrix")).to_contain_text("žluť fruit")

    go_to(tab, "Table")
    upload(
        tab, write_table(tmp_path / "new.csv", [(f"naïve {text}", topic) for text, topic in topic_rows(60)])
    )
    expect(overview).to_contain_text("Read as utf-8")
    expect(overview).to_contain_text("naïve")
    go_to(tab, "Train")  # with no Continue, it still means the new table
    expect(tab.locator(".block.subject")).to_contain_text("new.csv")
    expect(tab.locator(".block.status").get_by_text("accuracy")).to_be_hidden()


def test_files_come_back_in_their_own_format(page, tmp_path):
    section = files_section(page)
    record = {"id": 7, "ok": True, "x": None, "tags": ["a"], "text": "A dreadful film"}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    written = json.loads(labelled(page, section, tmp_path / "a.jsonl").read_text())
    assert written.items() >= (record | {"label": "Negative"}).items()

    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["Films", "text", "A dreadful film"])
        sheet.write_column(1, 1, ["share", 0.15])
    with labelled(page, section, tmp_path / "b.xlsx").open("rb") as file:
        sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
    assert [row[:3] for row in sheet.to_python()] == [
        ["Films", "", ""],
        ["text", "share", "label"],
        ["A dreadful film", 0.15, "Negative"],
    ]

    labelled(page, section, write_table(tmp_path / "c.csv", [("=1", "a"), ("@a dull film", "=2")]))
    expect(section).to_contain_text("2 cells that a spreadsheet would run")


def test_a_score_reports_unknown_labels_and_goes_with_its_file(page, tmp_path):
    section = files_section(page)
    rows = [("A dreadful film", "negative"), ("So so", "meh"), ("A superb film", "positive")]
    upload(section, write_table(tmp_path / "mine.csv", rows))
    expect(section.get_by_label("Right answers")).to_have_value("label")
    section.get_by_role("button", name="Score it").click()
    expect(section).to_contain_text("line 3: the model has no label “meh”")

    (tmp_path / "mixed.csv").write_bytes("text\nnaïve\n".encode() + b"caf\xe9\n")
    upload(section, tmp_path / "mixed.csv")
    expect(section).to_contain_text("line 3: not text in utf-8")
    expect(section).not_to_contain_text("Accuracy")
    set_encoding(section, "cp1252")
    expect(section).to_contain_text("café")
