"""Using the steps of the Your data tab."""

from playwright.sync_api import expect


def go_to(tab, step):
    """Table, Label, Train, Check or Use. In Check, the report is open."""
    tab.locator(".stepper").get_by_role("button", name=step).click()
    expect(tab.locator(".stepper")).to_have_attribute("data-step", step.lower())


def bring(tab, path):
    if (clear := tab.locator(".upload").get_by_role("button", name="Clear")).is_visible():
        clear.click()
    tab.locator(".upload input[type=file]").set_input_files(path)


def go_on(tab):
    """With the table that has been brought."""
    tab.locator("button.continue").click()
    expect(tab.locator(".stepper")).not_to_have_attribute("data-step", "table")
