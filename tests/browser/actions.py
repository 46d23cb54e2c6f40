"""What a visitor does and sees on any page."""

from playwright.sync_api import expect

from benchmarks.driving import settle


def button(page, name):
    return page.get_by_role("button", name=name).first


def sentence(page):
    """The heading that gives the answer."""
    return page.get_by_role("heading", level=3).first


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def press(page, name):
    button(page, name).click()
    settle(page)


def download(page, name):
    """Press a button, and return the path of the file that it gives."""
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path()
