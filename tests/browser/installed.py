"""For `.ci/run`, on an installed wheel. In a checkout, each page's own tests open it."""

import pytest
from playwright.sync_api import expect

from benchmarks.driving import settle


@pytest.mark.parametrize(
    ("path", "example"),
    [
        ("/", "No smaller change exists"),
        ("/ads", "Plan 1"),
        ("/studies", "Example ads"),
        ("/rate", "Helpful"),
        ("/learn?step=trees", "Tree 1 votes"),
        ("/experiments", "feature tweaking flips"),
    ],
)
def test_every_other_page_opens_on_its_example(page, path, example):
    page.goto(path)
    expect(page.get_by_text(example).first).to_be_visible(timeout=180_000)
    settle(page)
