"""A real server and a real Chromium."""

import os
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.driving import COMMAND, launch_chromium, serve
from tests.browser.outages import FragileServer

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        if browser is None:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("Chromium is not on the PATH")
        yield browser


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """The dashboard's address. It is started outside the checkout, as users start it."""
    with serve(COMMAND, tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture(scope="session")
def context(browser, server):
    """Shared, so that the scripts are fetched and compiled once. Each tab is a session anyway."""
    return browser.new_context(base_url=server, viewport={"width": 1280, "height": 900})


@pytest.fixture
def page(context, server):
    """A new visitor. The test fails if the page asks another host or shows an exception."""
    context.clear_cookies()
    page, asked = context.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    yield page
    crashes = page.get_by_test_id("stException").count()
    for tab in context.pages:
        tab.close()
    assert not [url for url in asked if url.startswith("http") and not url.startswith(server)]
    assert not crashes


@pytest.fixture
def fragile(browser, tmp_path):
    """A server of the test's own, which it can cut off, kill and start again."""
    with closing(FragileServer(tmp_path)) as server:
        server.start()
        yield server
