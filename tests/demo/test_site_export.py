"""Take it with you, as a site."""

import re
import zipfile

from playwright.sync_api import expect

from tests.demo.driving import open_tab, unfold
from tests.site.libraries import copy_libraries


def test_a_site_gets_the_title_and_examples_as_typed(page, data_folder):
    copy_libraries(data_folder)
    unfold(tab := open_tab(page, "TextCNN"), "Take it with you")
    expect(tab.get_by_text("GitHub Pages")).to_be_visible()
    tab.get_by_label("Title of its page").fill("--help")
    tab.get_by_role("textbox", name="Examples").fill("--out\n\nshe loves you")
    tab.get_by_role("button", name="Export the chosen model").click()
    with page.expect_download() as download:
        tab.locator("a[download$='.zip']").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        (index,) = (archive.read(name).decode() for name in archive.namelist() if name.endswith("index.html"))
    assert "<h1>--help</h1>" in index
    assert re.findall('class="example">(.*?)<', index) == ["--out", "she loves you"]
    tab.get_by_role("radio", name="ONNX").check()
    expect(tab.get_by_label("Title of its page")).to_be_hidden()
    expect(tab.get_by_text("GitHub Pages")).to_be_hidden()
