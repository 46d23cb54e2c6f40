from pathlib import Path

from playwright.sync_api import expect

from benchmarks.driving import settle, upload
from cfx_core.ads.synthetic import sample_files, synthetic_ad


def see(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def test_from_an_uploaded_page_to_a_better_ad_and_its_brief(page, tmp_path):
    ad, file = synthetic_ad(209), tmp_path / "page.html"
    lure = '<img width=1 src="http://127.0.0.1:9/seen"><script>document.title="ran"</script>'
    file.write_text(ad.html.replace('<script src="/script-1.js"></script>', lure), "utf-16")
    page.goto("/ads?example=Your+own+ad")
    see(page, "Fill in the ad's title")
    page.get_by_role("textbox", name="Title").fill(ad.title)
    page.get_by_role("textbox", name="Text", exact=True).fill(ad.body)
    page.get_by_role("button", name="Score this ad").click()
    settle(page)
    page.locator("input[type=file]").first.set_input_files(file)
    see(page, "Add a layout that fits the screen")
    see(page, "learnt from 1,500 synthetic ads")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download a brief").first.click()
    assert "Add a layout that fits the screen" in Path(download.value.path()).read_text("utf-8")

    box = page.get_by_role("textbox", name="Landing page's HTML")
    viewport = '<meta name="viewport" content="width=device-width">'
    box.fill(box.input_value().replace("<head>", f"<head>{viewport}"))
    page.get_by_role("button", name="Score this ad").click()
    see(page, "%). That meets the aim of 60%.")
    assert page.title() == "Improve an ad · CFX"


def test_a_team_trains_on_its_own_ads(page, tmp_path):
    page.goto("/ads")
    page.get_by_role("tab", name="Model and your own ads").click()
    for key, name, data in zip(
        ("ads_table", "ads_pages"), ("ads.csv", "pages.zip"), sample_files(60), strict=True
    ):
        (tmp_path / name).write_bytes(data)
        upload(page, key, tmp_path / name)
    page.get_by_role("button", name="Train").first.click()
    settle(page)
    page.get_by_role("tab", name="Options").click()
    see(page, "The model learnt from 60 synthetic ads.")
    page.get_by_role("tab", name="Model and your own ads").click()
    page.get_by_role("button", name="Back to the example's model").first.click()
    see(page, "The model learnt from 1,500 synthetic ads.")
