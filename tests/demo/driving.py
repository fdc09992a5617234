"""Using the page as a person does."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect


def open_tab(page, title):
    expect(page.locator(".lead").first).to_be_attached()
    if page.get_by_role("tab", name=title).is_visible():
        page.get_by_role("tab", name=title).click()
    else:  # on a narrow screen it is in the menu
        page.locator(".overflow-menu > button").click()
        page.locator(".overflow-dropdown").get_by_text(title).click()
    return page.get_by_role("tabpanel").filter(visible=True)


def unfold(tab, title):
    tab.get_by_role("button", name=title).first.click()


def predict(tab, text):
    tab.locator(".predict textarea").fill(text)
    tab.get_by_role("button", name="Predict", exact=True).click()


def answer(tab):
    return tab.locator(".answers .output-class").first


def choose(tab, label, option):
    tab.get_by_label(label, exact=True).click()
    tab.get_by_role("option", name=option).first.click()


def start_training(tab, **settings):
    expect(tab.get_by_role("button", name="Start training")).to_be_visible()
    if settings and not tab.get_by_label("seed", exact=True).count():
        unfold(tab, "Settings")
    for key, value in settings.items():
        tab.get_by_label(key, exact=True).fill(str(value))
    tab.get_by_role("button", name="Start training").click()


def outcome(tab):
    status = tab.locator(".block.status")
    expect(status).to_contain_text(re.compile("Finished|Failed"), timeout=180_000)
    return status.inner_text()


@contextmanager
def nothing_under_way(page):
    """Every event sent so far has had its answer, and the next ones wait until the block ends."""
    page.evaluate("""() => {
      const send = window.fetch, ended = new Promise(end => window.sendAgain = end);
      window.fetch = async (...request) => {
        if (String(request[0]).includes('/queue/join')) await ended;
        return send(...request);
      };
    }""")
    page.wait_for_function("eventsUnderWay() === 0")
    yield
    page.evaluate("sendAgain()")
