"""What every page owes to every screen."""

from contextlib import suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

from benchmarks.driving import settle
from tests.browser.touch import Phone

FAINT_TEXT = Path(__file__).with_name("contrast.js").read_text("utf-8")
# Each page by its name in the menu, with something that it draws late.
PAGES = {
    "Home": ".st-key-home_graph .view",
    "Tweak a record": "[data-testid=stDataFrame]",
    "Explain a node": "[data-testid=stTabs]",
    "Improve an ad": "[data-testid=stDownloadButton]",
    "Studies": "[data-testid^=stBaseButton-primary]",
    "Rate": ".ballot[data-number]",
    "Learn": "[data-testid=stSlider]",
    "Experiments": ".legendtext",
}


def test_the_menu_opens_each_page_and_closes_and_all_text_is_legible_light_and_dark(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/rate")
    page.add_style_tag(content="* { transition: none !important }")
    expect(page.get_by_role("heading", name="Rate").first).to_be_visible()
    faint = {}
    for name, drawn_late in PAGES.items():
        page.get_by_test_id("stExpandSidebarButton").click()
        page.get_by_test_id("stSidebarNavLink").filter(has_text=name).click()
        expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
        settle(page)
        expect(page.locator(drawn_late).first).to_be_visible(timeout=120_000)
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
            with suppress(BrowserTimeout):  # the charts follow a moment later
                page.wait_for_function(f"!({FAINT_TEXT})(4.5).length", polling=200, timeout=15_000)
            if found := page.evaluate(FAINT_TEXT, 4.5):
                faint[name, scheme] = found
        assert page.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth"), name
    assert not faint
    assert page.evaluate(FAINT_TEXT, 7), "the captions are fainter than this, and must be seen"


def test_a_swipe_over_a_chart_scrolls_the_page(page):
    phone = Phone(page)
    page.goto("/experiments")
    expect(page.locator(".legendtext").first).to_be_visible()
    chart = page.get_by_test_id("stPlotlyChart").first.bounding_box()
    phone.swipe((chart["x"] + 200, chart["y"] + 120, 0, -150))
    assert phone.scrolled > 50
