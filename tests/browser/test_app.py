"""The app as a whole. CI also runs these against the installed wheel."""

import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize(
    ("path", "title"), [("/record", "Tweak a record"), ("/graph", "Explain a node")]
)
def test_a_deep_link_opens_on_a_proven_answer_with_the_theme(page, path, title):
    page.goto(path)
    expect(page.get_by_role("heading", name=title).first).to_be_visible()
    expect(page.get_by_text("No smaller change exists").first).to_be_visible(timeout=180_000)
    expect(page.get_by_role("link", name="Home").first).to_be_visible()
    expect(page.get_by_role("tab", selected=True).first).to_have_css("color", "rgb(13, 107, 100)")


def test_it_listens_on_one_loopback_address_only(server):
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", urlsplit(server).port), timeout=2)
