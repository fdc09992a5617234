"""What a reload brings back."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.demo.driving import choose, open_tab
from tests.test_format_1 import STORED


@pytest.fixture(scope="module")
def app(launch, tmp_path_factory):
    """Each tab opens with a featured model, so that the shipped one has to be asked for."""
    folder = tmp_path_factory.mktemp("featured")
    models = [shutil.copytree(STORED / name, folder / name) for name in ("bilstm", "stopped-run")]
    app = launch("--feature", *map(str, models))
    yield app
    app.process.kill()


def expect_on_show(page, name, text, model):
    tab = page.locator(f"#{name}")
    expect(tab.locator(".predict textarea").first).to_have_value(text)
    expect(tab.get_by_label("Model", exact=True)).to_have_value(model)
    expect(tab.locator(".answers .output-class").first).to_be_visible()
    return tab


@pytest.mark.parametrize("name", ["sentiment", "textcnn"])
def test_a_reload_keeps_a_link_and_then_what_was_changed(page, app, name):
    page.goto(link := f"{app.url}?tab={name}&model={name}#text=he+loves+me")
    expect_on_show(page, name, "he loves me", "Shipped model")
    page.reload()
    tab = expect_on_show(page, name, "he loves me", "Shipped model")
    assert page.url == link

    tab.locator(".predict textarea").first.fill("i hate you")
    expect(page).to_have_url(f"{app.url}?tab={name}")  # what is typed stays out of the browser's history
    page.reload()
    expect_on_show(page, name, "i hate you", "Shipped model")


def test_a_reload_comes_back_to_the_tab_in_view(page, app):
    tab = open_tab(page, "TextCNN")
    expect(tab.locator(".answers .output-class").first).to_be_visible()
    choose(tab, "Model", "Shipped model")
    tab.locator(".predict textarea").first.fill("he loves me")
    open_tab(page, "Runs")
    expect(page).to_have_url(f"{app.url}?tab=runs")
    open_tab(page, "TextCNN")
    expect(page).to_have_url(f"{app.url}?tab=textcnn")
    page.reload()
    expect_on_show(page, "textcnn", "he loves me", "Shipped model")
