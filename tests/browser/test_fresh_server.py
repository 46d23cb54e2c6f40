import signal

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.driving import COMMAND, serve, settle

# Each enters PyTorch Geometric, or another large library, by a different module.
FIRST_VIEWS = {
    "graph": "Remove the edge",
    "learn?step=hops": "On A the model",
    "?node=530": "the model predicts Tree",
    "rate": "practice",
    "experiments?data=graphs": "The exact search flips",
}


@pytest.mark.skipif(psutil.WINDOWS, reason="Windows has no SIGINT for one process")
@pytest.mark.outage
def test_a_class_arrives_at_once_and_ctrl_c_ends_its_work(browser, tmp_path):
    with serve(COMMAND, tmp_path) as site, browser.new_context() as context:
        for address in FIRST_VIEWS:
            context.new_page().goto(f"{site}/{address}", wait_until="commit")
        for page, words in zip(context.pages, FIRST_VIEWS.values(), strict=True):
            expect(page.get_by_text(words).first).to_be_visible()

        page.get_by_role("button", name="Run again").first.click()
        page.get_by_role("spinbutton").first.fill("5000")
        page.get_by_role("spinbutton").first.press("Enter")
        settle(page)
        page.get_by_test_id("stPopoverBody").get_by_role("button", name="Run").first.click()
        expect(page.get_by_text("Loading the model").first).to_be_visible()
        port = site.rpartition(":")[2]
        (server,) = [each for each in psutil.Process().children() if port in each.cmdline()]
        workers = [each for each in server.children() if "--process-name" in each.cmdline()]
        server.send_signal(signal.SIGINT)
        _, still_running = psutil.wait_procs([server, *workers], timeout=30)
        assert workers and not still_running
    assert "Traceback" not in (tmp_path / "server.log").read_text()
