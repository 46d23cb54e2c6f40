"""One visitor's work on every page, through a lost connection and a killed server."""

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.driving import choose, settle, upload
from cfx_core.tabular.training.examples import synthetic_patients
from tests.browser.actions import button

CONNECTED = "[data-test-connection-state=CONNECTED]"
HEADLINE = "Why are these walking boots so comfortable?"


def text(tab, words):
    return tab.get_by_text(words).first


def answer(tab):
    expect(tab.locator("h3").first).to_contain_text("model")
    settle(tab)
    return tab.locator("h3").first.inner_text()


def visit(context, address):
    tab = context.new_page()
    tab.set_default_timeout(90_000)
    tab.goto(address)
    return tab


def has_new_session(tab, file):
    """A new session's upload box is empty, so the page names the file that it kept."""
    expect(text(tab, f"Using {file}")).to_be_visible()


@pytest.mark.outage
def test_work_outlives_a_lost_connection_and_a_killed_server(browser, fragile, tmp_path):
    patients, club = synthetic_patients(60), nx.karate_club_graph()
    patients.to_csv(tmp_path / "patients.csv", index=False)
    nx.to_pandas_edgelist(club).to_csv(tmp_path / "edges.csv", index=False)
    sides = pd.DataFrame(club.nodes(data="club"), columns=["id", "side"])
    sides.to_csv(tmp_path / "nodes.csv", index=False)
    laptop = browser.new_context(base_url=fragile.address, viewport={"width": 1280, "height": 900})

    record = visit(laptop, "/record?data=Your own data")
    graph = visit(laptop, "/graph?graph=own")
    upload(record, "record_table", tmp_path / "patients.csv")
    record.get_by_label("Least probability").fill("70")
    record.keyboard.press("Enter")
    expect(record.locator("h3").first).to_contain_text("70%")
    upload(graph, "graph_edges", tmp_path / "edges.csv")
    upload(graph, "graph_nodes", tmp_path / "nodes.csv")
    choose(graph, "Node", "8")
    ads = visit(laptop, "/ads")
    ads.get_by_label("Your headline").fill(HEADLINE)
    expect(button(ads, "Saved")).to_be_visible()
    runs = visit(laptop, "/experiments?data=own-table")
    runs.get_by_label("Records to tweak").fill("1")
    runs.keyboard.press("Enter")
    settle(runs)
    button(runs, "Run").click()
    expect(button(runs, "Cancel")).to_be_visible()
    answers = answer(record), answer(graph)

    def everything_is_there():
        has_new_session(record, "patients.csv")
        has_new_session(graph, "edges.csv")
        expect(ads.get_by_label("Your headline")).to_have_value(HEADLINE)
        expect(runs.get_by_label("Records to tweak")).to_have_value("1")
        assert (answer(record), answer(graph)) == answers
        expect(text(runs, "Your own run")).to_be_visible()

    fragile.outlast_sessions()  # in the middle of the run
    everything_is_there()
    choose(graph, "Node", "2")  # the first thing done in the new session counts
    expect(graph.locator("h3").first).to_contain_text("node 2")
    answers = answers[0], answer(graph)

    unfinished = visit(laptop, "/experiments?data=diabetes")
    button(unfinished, "Run again").click()
    unfinished.get_by_test_id("stPopoverBody").get_by_role("button", name="Run").click()
    expect(button(unfinished, "Cancel")).to_be_visible()
    fragile.kill()
    for tab in laptop.pages:
        expect(tab.locator(CONNECTED)).to_have_count(0)
    fragile.start()
    record.reload()
    expect(button(unfinished, "Start again")).to_be_visible()
    for tab in laptop.pages:  # or the old drawing would pass for the new server's
        tab.locator(CONNECTED).wait_for()
        settle(tab)
    everything_is_there()

    home = visit(laptop, "/")
    work = home.locator(".st-key-home_work").first
    button(work, "Show all").click()
    for name in ("patients.csv", "edges.csv", "Experiments", HEADLINE):
        expect(work).to_contain_text(name)
    (cookie,) = [each for each in laptop.cookies() if each["name"] == "cfx_browser"]
    assert cookie["httpOnly"]
    assert not any(cookie["value"].encode() in file.read_bytes() for file in tmp_path.iterdir())
    row = work.locator("[class*=st-key-home_work_]", has_text="patients.csv").first
    with home.expect_download() as started:
        button(row, "Download").click()
    started.value.save_as(file := tmp_path / started.value.suggested_filename)
    pasted = record.url
    laptop.close()

    neighbour = browser.new_context(base_url=fragile.address)
    tab = visit(neighbour, pasted)
    expect(text(tab, "made in another browser")).to_be_visible()
    assert "patients" not in tab.locator("body").inner_text()
    tab.get_by_role("link", name="Home").first.click()
    button(tab, "Open a file").click()
    expect(text(tab, "Saved as you go")).to_have_count(0)
    upload(tab, "home_work_file", file)
    has_new_session(tab, "patients.csv")
    assert answer(tab) == answers[0]
    neighbour.close()
