import pandas as pd
from playwright.sync_api import expect

from benchmarks.driving import choose, settle
from tests.browser.actions import download


def test_a_run_can_be_cancelled_and_done_again_and_it_downloads(page):
    page.goto("/experiments")
    expect(page.get_by_text("77.4%").first).to_be_visible()
    # A saved picture cannot load the page's font, so a legend that was fitted to it is clipped.
    expect(page.locator(".legendtext").first).to_have_css("font-family", "Arial, sans-serif")
    choose(page, "Data", "Graphs: the talk's three")
    expect(page.get_by_role("table", name="Tree-Grid").first).to_contain_text("published")

    def run(most):
        page.get_by_role("button", name="Run again").first.click()
        page.get_by_role("spinbutton").first.fill(str(most))
        page.get_by_role("spinbutton").first.press("Enter")
        settle(page)
        page.get_by_test_id("stPopoverBody").get_by_role("button", name="Run").first.click()

    run(200)
    page.get_by_role("button", name="Cancel").first.click()
    expect(page.get_by_text("Cancelled.").first).to_be_visible()
    expect(page.get_by_text("Stored results", exact=True).first).to_be_visible()
    run(1)
    expect(page.get_by_text("Your own run").first).to_be_visible(timeout=180_000)
    settle(page)
    sheets = pd.read_excel(download(page, "Excel"), sheet_name=None, engine="calamine")
    assert {name: len(sheets[name]) for name in ("nodes", "methods", "published")} == {
        "nodes": 18,
        "methods": 18,
        "published": 15,
    }


def test_the_graph_tables_keep_to_their_places_at_any_width(page):
    page.goto("/experiments?data=graphs")
    expect(page.get_by_role("table", name="BA-Shapes").first).to_contain_text("503.31")
    overflows = """(tables) => tables.map((table) => table.getBoundingClientRect().right -
        Math.min(innerWidth, table.parentElement.getBoundingClientRect().right))"""
    for width in (1280, 820, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert max(page.get_by_role("table").evaluate_all(overflows)) < 1
