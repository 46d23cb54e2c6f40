from playwright.sync_api import expect

from benchmarks.driving import ready, settle, upload
from cfx_core.ads.exports.sample import sample_report, synthetic_ads
from tests.browser.actions import download, press, sees

REWRITE = "These boots come in 12 sizes"
LANDING_PAGE = """<title>Boots</title><h1>404: page not found</h1>
<img width=1 src="http://127.0.0.1:9/seen"><script>document.title="ran"</script>"""


def downloaded(page, name):
    settle(page)
    return download(page, name).read_text("utf-8")


def test_from_an_export_to_a_worklist_an_edited_ad_a_brief_and_a_study(page, tmp_path):
    report = tmp_path / "Ad report.csv"
    report.write_bytes(sample_report(synthetic_ads(8, headlines=1)))
    page.goto("/ads?view=report")
    upload(page, "ads_report", report)
    sees(page, "ads got a plan")
    settle(page)
    press(page, "Edit")

    headline = page.get_by_role("textbox", name="Your headline")
    expect(headline).not_to_have_value("")
    title = headline.input_value()
    assert title in report.read_text("utf-16")
    sees(page, "Limit: 30 characters")
    settle(page)
    page.get_by_role("textbox", name="Your rewrite").fill(REWRITE)
    sees(page, "against the earlier version")
    expect(page.locator("del").first).to_be_visible()
    page.get_by_text("Landing page and ad text").click()
    page.get_by_text("Paste HTML").click()
    settle(page)
    page.get_by_role("textbox", name="The page's HTML").fill(LANDING_PAGE)
    page.keyboard.press("Tab")
    sees(page, "1 problem with this page")
    assert page.title() == "Improve an ad · CFX"

    settle(page)  # the work is saved at the end of a run
    page.reload()
    verdict = page.get_by_role("heading", name="against the earlier version").first.inner_text()
    brief = downloaded(page, "Download a brief")
    for words in (REWRITE, verdict, "✓ Done", "Limit: 30", "page not found", "product ads"):
        assert words in brief

    page.get_by_role("link", name="Have a team rate").first.click()
    sees(page, "ads in your report")
    settle(page)
    page.get_by_role("spinbutton", name="Ads from your report").fill("1")
    press(page, "Make the study")
    sees(page, "No ratings yet")
    page.goto(downloaded(page, "Download both links").splitlines()[-2].split()[-1])
    page.get_by_label("Your name").fill("Sam")
    press(page, "Start rating")
    rated = []
    for number in (1, 2):
        settle(ready(page, number))
        link = page.get_by_role("link", name="Open its page").first
        assert link.get_attribute("href").startswith("https://shop.example/")
        rated.append(page.locator(".cfx-item .subject b").first.inner_text())
        page.keyboard.press("1")
    sees(page, "All rated")
    assert title in rated
