"""A rater on a phone, whose connection drops and whose server is killed."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from benchmarks.driving import database_in, ready
from cfx_core.study.content import Rating, Verdict
from cfx_core.study.store import Store
from cfx_core.tables import read_table
from tests.browser.actions import button, sees
from tests.browser.test_study import PHONE, join
from tests.study.helpers import HELPFUL, NON_HELPFUL, draft

KEPT = "Your rating is kept in this browser"


@pytest.mark.outage
def test_every_rating_is_stored_once_through_a_cut_and_a_kill(browser, fragile):
    store = Store(database_in(fragile.folder))
    study = store.create("Study", draft(4))
    invitation = f"/rate?study={study.rate_key}"
    with closing(browser.new_context(base_url=fragile.address, **PHONE)) as context:
        phone, owner = context.new_page(), context.new_page()
        complaint = phone.get_by_role("dialog")  # Streamlit's own, about the connection
        phone.add_locator_handler(complaint, lambda: phone.keyboard.press("Escape"))
        phone.goto(invitation)
        button(join(phone, "Sam"), "Helpful It would").tap()
        ready(phone, 2)

        fragile.cut()
        phone.get_by_label("Comment").fill("In a tunnel")
        button(phone, "but neutral").tap()
        sees(phone, KEPT)
        button(phone, "Skip").tap()
        fragile.outlast_sessions()
        ready(phone, 3)
        expect(phone.get_by_text(KEPT)).to_have_count(0)
        owner.goto(f"/studies?results={study.results_key}")
        sees(owner, "2 ratings by 1 rater")
        owner.locator(".ytick").first.wait_for()  # the chart is the last to fetch its script

        fragile.kill()
        button(phone, "Non-helpful It could").tap()
        sees(phone, KEPT)
        phone.close()
        fragile.start()
        phone = context.new_page()
        phone.goto(invitation)
        button(phone, "Carry on as Sam").tap()
        button(ready(phone, 4), "Helpful It would").tap()
        sees(phone, "All rated")
        phone.wait_for_function("!/cfx-rating/.test(Object.keys(localStorage))")

        with owner.expect_download() as download:  # this tab stayed open over the restart
            button(owner, "CSV").tap()
        assert list(read_table(download.value.path())["item"]) == [1, 2, 3, 4]
    in_a_tunnel = Rating(Verdict.NEUTRAL, (), "In a tunnel")
    stored = [(vote.rater.number, vote.rating) for vote in store.votes(study.results_key)]
    assert stored == [(1, rating) for rating in (HELPFUL, in_a_tunnel, NON_HELPFUL, HELPFUL)]
    store.database.close()
