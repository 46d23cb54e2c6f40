"""From an ad to a team's ratings, and what only a browser shows of rating."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.driving import COMMAND, database_in, ready, serve, settle
from cfx_core.study.content import Rating, Verdict
from cfx_core.study.store import Store
from cfx_core.tables import read_table
from tests.browser.actions import button, download, sees
from tests.study.helpers import FORMULA, HELPFUL, MARKUP, NEUTRAL, draft, item

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def visit(browser):
    """Open a link as somebody else."""
    contexts = []

    def open_link(link, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.goto(link)
        return page

    yield open_link
    for context in contexts:
        context.close()


def join(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Start rating").click()
    return ready(page, 1)


def shown_ad(page):
    settle(page)
    assert page.locator("img[src=x], a[href=b]").count() == 0
    return page.locator(".cfx-item .subject").first.inner_text()


def open_tab(page, name):
    page.get_by_role("tab", name=name).first.click()
    settle(page)


def test_from_the_case_study_to_results_with_two_raters(page, visit):
    page.set_default_timeout(60_000)
    page.goto("/ads?view=talk")
    page.get_by_role("link", name="Have a team rate").first.click()
    page.get_by_role("spinbutton", name="Low-scoring ads").fill("2")
    button(page, "Make the study").click()
    expect(page.get_by_text("No ratings yet").first).to_be_visible(timeout=180_000)
    sees(page, "Links work on this computer alone")
    lines = download(page, "Download both links").read_text("utf-8").splitlines()
    for_raters, for_results = (line.split()[-1] for line in lines[-2:])
    assert for_results == page.url

    desk = join(visit(for_raters), "Sam")
    sees(desk, "The model learnt from synthetic ads")
    seen = [shown_ad(desk)]
    desk.keyboard.press("1")
    seen.append(shown_ad(ready(desk, 2)))
    assert seen[0] != seen[1]
    desk.keyboard.press("m")
    desk.keyboard.type("1 or 2? r")
    desk.keyboard.press("ArrowLeft")
    desk.keyboard.press("Escape")
    desk.keyboard.press("2")
    sees(desk, "All rated")

    phone = join(visit(for_raters, **PHONE), "Sam")
    expect(button(phone, "Helpful It would")).to_be_in_viewport()
    expect(phone.locator("[data-verdict][aria-pressed=true]")).to_have_count(0)
    button(phone, "Helpful It would").tap()
    ready(phone, 2).get_by_label("Comment").fill("Unsure")
    button(phone, "Skip").tap()
    button(phone, "Rate the skipped").tap()
    ready(phone, 2).reload()
    assert shown_ad(ready(phone, 2)) == seen[1]
    button(phone, "Non-actionable A change").tap()
    phone.get_by_role("checkbox").first.tap()
    button(phone, "Save as non-actionable").tap()
    sees(phone, "All rated")

    button(page, "Refresh").click()
    sees(page, "50% helpful, in 4 ratings by 2 raters")
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["50.0%", "0.40"])
    ratings = read_table(download(page, "CSV"))
    assert list(ratings["rater"]) == [1, 2, 1, 2]
    assert list(ratings["rating"]) == ["helpful", "helpful", "non-helpful", "non-actionable"]
    assert list(ratings["comment"].dropna()) == ["1 or 2? r", "Unsure"]
    assert list(ratings["title"])[::2] == [ad.splitlines()[0] for ad in seen]
    open_tab(page, "Rules")
    button(page, "Turn the ratings into rules").click()
    sees(page, "The advice changes for")
    button(page, "Use them in Improve an ad").click()
    sees(page, "The plans follow a study's ratings")


@pytest.mark.outage
def test_ratings_are_exact_and_outlive_a_killed_shared_server(visit, tmp_path):
    store = Store(database_in(tmp_path))
    items = [item(row, ("links", MARKUP), title=MARKUP, body=FORMULA) for row in range(1, 5)]
    items.append(item(5, ["links"]))
    study = store.create(MARKUP, draft(items))

    def stored():
        return {vote.item: vote.rating for vote in store.votes(study.results_key)}

    def shows_markup_as_text(page):
        settle(page)
        assert MARKUP in page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
        assert page.locator("img[src=x], a[href=b]").count() == 0

    with serve(COMMAND, tmp_path, share="127.0.0.2") as site:
        rater = join(visit(f"{site}/rate?study={study.rate_key}"), MARKUP)
        shows_markup_as_text(rater)
        rater.evaluate("""() => {
            const press = (key, repeat) =>
                dispatchEvent(new KeyboardEvent("keydown", {key, repeat}));
            for (const key of "1232") press(key, false);
            window.held = setInterval(press, 30, "1", true);
        }""")
        ready(rater, 2).wait_for_timeout(100)
        rater.evaluate("clearInterval(window.held)")
        button(rater, "but neutral").dblclick()
        ready(rater, 3)
        assert stored() == {1: HELPFUL, 2: NEUTRAL}

        for key in ("4", "Enter", "2", "Enter"):  # the first Enter comes before any tick
            rater.keyboard.press(key)
        ready(rater, 4).keyboard.press("ArrowLeft")
        ready(rater, 3).get_by_label("Comment").fill(MARKUP)
        button(rater, "Next").click()

        with closing(sqlite3.connect(tmp_path / "studies.sqlite")) as other:
            ready(rater, 4).get_by_label("Comment").fill("Kept")
            other.execute("BEGIN EXCLUSIVE")
            button(rater, "Helpful It would").click()
            sees(rater, "Not saved yet")
        personal = urlsplit(ready(rater, 5).url).query
    assert stored()[3] == Rating(Verdict.NON_ACTIONABLE, (MARKUP,), MARKUP)
    assert stored()[4] == Rating(Verdict.HELPFUL, (), "Kept")

    store.rate(store.join(study.rate_key, "Kim"), 1, NEUTRAL)
    with serve(COMMAND, tmp_path, share="127.0.0.2") as site:
        assert site in (tmp_path / "server.log").read_text("utf-8")
        rater = ready(visit(f"{site}/rate?{personal}"), 5)
        sees(rater, "4 rated")
        rater.keyboard.press("4")
        sees(rater, "Tick each change")  # of a lone change too
        owner = visit(f"{site}/studies?results={study.results_key}")
        sees(owner, "5 ratings by 2 raters")
        expect(owner.locator(".ytick").get_by_text("<Img Src=X").first).to_be_attached()
        for tab in ("Disputed", "Comments"):
            open_tab(owner, tab)
            expect(owner.get_by_role("cell", name=MARKUP).first).to_be_visible()
            shows_markup_as_text(owner)
        open_tab(owner, "Links and closing")
        expect(owner.get_by_alt_text("QR code").first).to_be_visible()
        expect(owner.get_by_text("this computer alone")).to_have_count(0)
    store.database.close()
