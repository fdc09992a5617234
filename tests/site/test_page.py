"""A site, as its visitor uses it."""

import csv
import io
import shutil

import pytest
import yaml
from playwright.sync_api import expect

import trainers
from trainers.catalog import SHIPPED
from trainers.cli.arguments import main
from trainers.exporting.site import packing
from trainers.model.abstaining import Cut
from trainers.model.folder import read_card, write_card
from trainers.model.target import SeveralLabels

MARKUP = '</script><img src=x onerror="alert(1)">{{ 7*7 }}'
LABELS = [f"{MARKUP}no", "=1+1"]


@pytest.fixture(scope="module")
def site(www, tmp_path_factory):
    shutil.copytree(SHIPPED["textcnn"], toy := tmp_path_factory.mktemp("toy") / "toy")
    card = read_card(toy)
    task = card.tasks[0].but(labels=LABELS, promises=[Cut(confidence=1.0, share=0.0, precision=0.9)])
    write_card(toy, card.but(tasks=[task], columns=("subject, body", "label")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "_PART_BYTES", 2_000_000)
        return trainers.export(
            [toy, "surname"],
            "site",
            www / "someone" / "demo",
            title=MARKUP,
            description=f"About {MARKUP}" * 2,
            examples=[["she loves you", f"sorry hate you {MARKUP}"], []],
            tabs=[f"Toy {MARKUP}", "Names"],
        )


def shown(page, selector):
    return page.locator(f"[role=tabpanel]:visible {selector}")


def test_it_answers_as_one_types_and_owners_words_stay_text(site, open_site):
    page = open_site(site, viewport={"width": 360, "height": 700})
    expect(shown(page, ".output-class")).to_have_text(LABELS[1])
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.get_by_text("No text or file leaves it").first).to_be_visible()
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    shown(page, ".example").last.click()
    expect(shown(page, ".typed")).to_have_text(f"sorry hate you {MARKUP}")
    shown(page, "textarea").fill("")
    expect(shown(page, ".remark")).to_have_text("Type some words.")
    shown(page, "textarea").press_sequentially("that is awful")
    expect(shown(page, ".typed mark")).to_have_text(["that", "is", "awful"])
    expect(shown(page, ".why h3")).to_have_text(f"Why {LABELS[0][:47]}…")
    shown(page, ".report > summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.title() == MARKUP and not page.locator("img").count() and not requests
    shown(page, "textarea").fill("you " * 25_001)
    expect(shown(page, ".remark")).to_have_text("A text has 100,004 characters; the limit is 100,000.")
    settings = yaml.safe_load((site / "README.md").read_text().split("---\n")[1])
    assert (settings["sdk"], settings["title"], len(settings["short_description"])) == ("static", MARKUP, 60)


def test_a_link_and_a_reload_keep_the_tab_and_the_text(site, open_site):
    page = open_site(site)
    page.get_by_role("tab", name="Names").click()  # while the first model loads
    expect(shown(page, ".output-class")).to_have_text("Polish")
    shown(page, "textarea").fill("Смирнов & #")
    expect(shown(page, ".output-class")).to_have_text("Russian")
    shown(page, ".copy").click()
    link = shown(page, ".link input").input_value()
    assert "#text=" in link and "text" not in page.url
    page.reload()
    expect(shown(page, "textarea")).to_have_value("Смирнов & #")
    other = open_site(site, link[link.index("?") :])
    expect(shown(other, ".remark")).to_have_text("Read as “Smirnov”.")
    other.evaluate("location.hash = 'text=Nakamura'")
    expect(shown(other, ".output-class")).to_have_text("Japanese")


def test_the_verdict_is_the_cards(www, open_site, tmp_path):
    shutil.copytree(SHIPPED["textcnn"], several := tmp_path / "several")
    shutil.copytree(SHIPPED["textcnn"], doubting := tmp_path / "doubting")
    card = read_card(several)
    write_card(several, card.but(tasks=[card.tasks[0].but(labels=["a", "b"], several=SeveralLabels((0, 0)))]))
    write_card(doubting, card.but(no_opinion_below=1.0))
    arguments = [str(several), str(doubting), "--examples", "she loves you", "--tabs", "One", "Two"]
    assert main(["export", *arguments, "--format", "site", "--out", str(www / "verdicts")]) == 0
    page = open_site(www / "verdicts")
    expect(shown(page, ".output-class")).to_have_text("b, a")
    expect(shown(page, ".why h3")).to_have_text(["Why b", "Why a"])
    page.get_by_role("tab", name="Two").click()
    expect(shown(page, ".output-class")).to_have_text("No clear opinion")


def upload(page, name, content):
    shown(page, "[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def labelled(page, delimiter=","):
    shown(page, ".files button.primary").click()
    with page.expect_download() as download:
        shown(page, ".result a").click()
    text = download.value.path().read_bytes().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def test_a_visitor_labels_a_file(site, open_site):
    page = open_site(site)
    shown(page, ".files > summary").click()
    table = 'id;Subject;body;label\n-1;she;"loves\n""you""";été\n@SUM(A1);;;\n3;qzxv\n'
    upload(page, "mail.csv", table.encode("cp1252"))
    expect(shown(page, ".result")).to_have_text("mail.csv is not in utf-8. Choose its encoding.")
    shown(page, ".encoding").select_option("windows-1252")
    (answer,) = trainers.load("textcnn").predict('she\nloves\n"you"')
    share = str(round(max(answer.probabilities.values()), 4))
    assert labelled(page, ";") == [
        ["id", "Subject", "body", "label", "predicted label", "probability", "note"],
        ["-1", "she", 'loves\n"you"', "été", "'=1+1", share, ""],
        ["'@SUM(A1)", "", "", "", "", "", "No text in this row."],
        ["3", "qzxv", "", "", "", "", "The model knows none of these words."],
    ]
    upload(page, "lines.txt", 'text\nsorry, hate you\n"awful" you\n'.encode("utf-16"))
    expect(shown(page, ".result th")).to_have_text(["text"])
    assert [row[:2] for row in labelled(page)[1:]] == [
        ["sorry, hate you", LABELS[0]],
        ['"awful" you', LABELS[0]],
    ]
    shown(page, ".precision").select_option("90%")
    marked = dict(zip(*labelled(page)[:2], strict=True))
    cells = [marked[name] for name in ("label", "needs a person", "best guess", "runner-up", "note")]
    assert cells == ["", "yes", LABELS[0], "'=1+1", "Not sure enough for 90% precision."]
    for content, complaint in {
        b"PK\3\4\0\0": "is not a text file",
        b"text\n": "has no rows",
        b'id,text\n1,"open\n2,x': "has a quotation mark out of place",
        b"id,text\n1,a,b": "Row 2 of bad.csv has 3 cells",
    }.items():
        upload(page, "bad.csv", content)
        expect(shown(page, ".result")).to_contain_text(complaint)
        expect(shown(page, ".files button.primary")).to_be_disabled()


FAULTS = {
    "missing": lambda path: path.unlink(),
    "cut off": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3]),
    "damaged": lambda path: path.write_bytes(path.read_bytes()[:-9] + bytes(9)),
    "empty": lambda path: path.write_bytes(b""),
}


@pytest.mark.parametrize(
    ("pattern", "fault"),
    [
        ("data/onnxruntime-*-1.bin", "missing"),
        ("data/onnxruntime-*-0.bin", "cut off"),
        ("data/onnxruntime-*-1.bin", "damaged"),
        ("scripts/worker.js", "empty"),
        ("scripts/libraries/onnxruntime.js", "cut off"),
        ("scripts/tab.js", "missing"),
        ("index.html", "cut off"),
    ],
)
def test_a_missing_or_cut_off_file_is_named(site, www, open_site, tmp_path, pattern, fault):
    shutil.copytree(site, copy := www / tmp_path.name)
    (path,) = copy.glob(pattern)
    FAULTS[fault](path)
    page = open_site(copy)
    said = "cut off" if fault == "empty" else fault
    expect(page.locator(".failure:visible")).to_contain_text(f"{path.relative_to(copy)} is {said}")
    expect(page.locator("progress:visible")).to_have_count(0)


def test_opened_as_a_file_it_says_how_to_serve_it(site, browser):
    with browser.new_page() as page:
        page.goto((site / "index.html").as_uri())
        expect(page.locator(".failure:visible")).to_contain_text("python -m http.server")


@pytest.mark.parametrize(
    ("models", "kind", "options", "complaint"),
    [
        (["textcnn"] * 2, "onnx", {}, "Only a site holds several"),
        ([], "site", {}, "Give a model"),
        ("textcnn", "zip", {"examples": ["a"]}, "no use for examples"),
        (["textcnn"] * 3, "site", {"examples": [["a"], ["b"]]}, "one for each model"),
        ("textcnn", "site", {"tabs": ["a", "b"]}, "name for each model"),
        ("textcnn", "site", {"examples": "a text"}, "as lists"),
        ("textcnn", "site", {"title": "x" * 201}, "the limit is 200"),
        ("textcnn", "site", {"precision": 0.9}, "can promise no precision"),
        ("textcnn", "site", {"data": "rows.csv"}, "is not quantized"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(tmp_path, models, kind, options, complaint):
    with pytest.raises(trainers.UserError, match=complaint):
        trainers.export(models, kind, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
