import networkx as nx
import pandas as pd
from playwright.sync_api import expect

from benchmarks.driving import GRAPH_VIEW, choose, settle, spot, upload
from tests.browser.actions import sentence

REMOVED = """(root) => root.view.marks
    .filter(({ state }) => state === "removed").map(({ ends }) => ends).sort()"""


def open_graph(page, query=""):
    page.goto(f"/graph{query}")
    page.locator(f"{GRAPH_VIEW} canvas").wait_for(timeout=120_000)
    settle(page)


def highlighted(page):
    settle(page)
    return page.locator(GRAPH_VIEW).evaluate(REMOVED)


def places(page):
    return page.locator(GRAPH_VIEW).evaluate("(root) => root.view.network.getPositions()")


def download(page, button, path):
    settle(page)
    with page.expect_download() as started:
        page.get_by_role("button", name=button).first.click()
    started.value.save_as(path)
    return path


def test_clicking_a_node_highlights_its_edges_and_no_node_moves(page):
    open_graph(page)
    assert highlighted(page) == [[531, 532]]
    x, y = spot(page, 533)
    page.mouse.move(x, y)
    expect(page.locator(".view .tooltip").first).to_contain_text("Node 533")
    page.mouse.down()
    page.mouse.move(x + 30, y + 10, steps=5)
    page.mouse.up()
    assert spot(page, 533)[0] > x + 10
    before = places(page)

    page.mouse.click(*spot(page, 530))
    expect(sentence(page)).to_contain_text("for node 530")
    edges = highlighted(page)
    assert edges
    for one, other in edges:
        expect(page.locator(".st-key-graph_changes").first).to_contain_text(f"Remove {one}–{other}")
    assert page.url.endswith("?node=530")
    after = places(page)
    assert len(before.keys() & after.keys()) > 6
    assert all(after[node] == before[node] for node in before.keys() & after.keys())


def test_clicking_an_edge_restores_or_cuts_it_and_the_probabilities_move(page):
    open_graph(page, "?graph=tree-cycles&node=529")
    chart = page.locator("[data-stale=false] .cfx-bars").first
    expect(chart).to_contain_text("78% after")
    page.mouse.click(*spot(page, 531, 532))
    expect(sentence(page)).to_have_text("The model predicts Cycle for node 529.")
    assert highlighted(page) == []
    page.mouse.click(*spot(page, 529, 530))
    expect(sentence(page)).to_contain_text("Remove the edge 529–530")
    expect(chart).to_contain_text("after")
    expect(chart).not_to_contain_text("78% after")
    settle(page)
    page.get_by_role("button", name="Back to the answer").first.click()
    expect(chart).to_contain_text("78% after")
    assert highlighted(page) == [[531, 532]]


def test_the_tabs_and_a_proven_answer_from_them_downloads_as_proven(page, tmp_path):
    open_graph(page, "?node=531")
    page.get_by_text("Show the true motif").first.click()
    expect(page.locator(GRAPH_VIEW).first).to_contain_text("True motif")
    page.get_by_role("tab", name="Compare").first.click()
    expect(page.locator(".view.small canvas")).to_have_count(6)
    expect(page.get_by_text("Equally small answers").first).to_be_visible()
    page.get_by_role("button", name="Show above").nth(1).click()
    expect(page.get_by_role("button", name="Back to the answer").first).to_be_visible()
    table = pd.read_csv(download(page, "Download answer", tmp_path / "answer.csv"))
    assert table[["source", "target"]].to_numpy().tolist() == highlighted(page)
    assert set(table.status) == {"optimal"} and set(table.method) == {"exact"}
    page.get_by_role("tab", name="Graph and model").first.click()
    expect(page.get_by_text("Test accuracy").first).to_be_visible()


def test_new_edges_that_were_not_asked_for_are_marked_in_both_downloads(page, tmp_path):
    open_graph(page, "?graph=karate&node=11&keep=0-11")
    expect(sentence(page)).to_contain_text("Add ")
    table = pd.read_csv(download(page, "Download answer", tmp_path / "answer.csv"))
    assert table.cfx_note.str.contains("so new edges are allowed").all()
    picture = download(page, "Download picture", tmp_path / "answer.html")
    assert "so new edges are allowed" in picture.read_text("utf-8")


def test_a_padded_id_can_be_chosen_and_choices_outlast_another_column(page, tmp_path):
    club = nx.relabel_nodes(nx.karate_club_graph(), {19: " padded "})
    for _, row in club.nodes(data=True):
        row["side"] = "east" if row["club"] == "Officer" else "west"
    nx.write_graphml(club, tmp_path / "club.graphml")
    page.goto("/graph?graph=own")
    upload(page, "graph_edges", tmp_path / "club.graphml")
    expect(sentence(page)).to_be_visible()
    choose(page, "Node", "padded")
    expect(sentence(page)).to_contain_text("padded")
    page.get_by_text("Add edges as well").first.click()
    settle(page)
    page.get_by_role("button", name="I can't do that").first.click()
    expect(page.get_by_text("Allow 1 refused change again").first).to_be_visible()
    choose(page, "Column to predict", "side")
    expect(sentence(page)).to_contain_text("east")
    expect(sentence(page)).to_contain_text("padded")
    expect(page.get_by_text("Allow 1 refused change again").first).to_be_visible()


def test_an_uploaded_graph_stays_text_survives_a_visit_and_downloads(page, browser, tmp_path):
    club = nx.karate_club_graph()
    tricky = {19: "</script><img src=//x.test>", 0: "=1+1", 1: "**a** [b](//x.test)"}
    club = nx.relabel_nodes(club, lambda node: tricky.get(node, f"Member {node}"))
    nx.to_pandas_edgelist(club).to_csv(tmp_path / "edges.csv", index=False)
    sides = pd.DataFrame(club.nodes(data="club"), columns=["name", "side"])
    sides.to_csv(tmp_path / "nodes.csv", index=False)

    page.goto("/graph?graph=own")
    upload(page, "graph_edges", tmp_path / "edges.csv")
    upload(page, "graph_nodes", tmp_path / "nodes.csv")
    expect(
        page.get_by_text("34 nodes and 78 edges. The model, trained here, is").first
    ).to_be_visible()
    choose(page, "Node", tricky[19])
    expect(sentence(page)).to_contain_text("</script><img src=")
    page.get_by_text("Add edges as well").first.click()
    settle(page)
    page.get_by_role("button", name="I can't do that").first.click()
    expect(page.get_by_text("Allow 1 refused change again").first).to_be_visible()
    settle(page)
    answer = sentence(page).text_content()

    page.get_by_role("link", name="Home").first.click()
    expect(page.locator(GRAPH_VIEW)).to_have_count(0)
    page.get_by_test_id("stTopNavLink").filter(has_text="Explain a node").click()
    expect(sentence(page)).to_have_text(answer)
    expect(page.get_by_text("Allow 1 refused change again").first).to_be_visible()
    edges = highlighted(page)

    download(page, "Download answer", tmp_path / "answer.csv")
    download(page, "Download picture", tmp_path / "answer.html")
    assert set(pd.read_csv(tmp_path / "answer.csv").node) == {tricky[19]}
    with browser.new_context(offline=True) as elsewhere:
        picture, requests = elsewhere.new_page(), []
        picture.on("request", lambda request: requests.append(request.url))
        picture.goto((tmp_path / "answer.html").as_uri())
        expect(picture.get_by_role("heading")).to_contain_text(tricky[19])
        assert picture.locator(".view").evaluate(REMOVED) == edges
        assert len(requests) == 1


def test_the_downloaded_zip_gives_the_same_answer_and_names_its_model(page, tmp_path):
    club = nx.karate_club_graph()
    for node, row in club.nodes(data=True):
        row |= {"friends": club.degree[node], "viz": {"size": 10.0}}
    nx.write_gexf(club, tmp_path / "club.gexf")
    page.goto("/graph?graph=own")
    upload(page, "graph_edges", tmp_path / "club.gexf")
    expect(page.get_by_text("are not features: 'viz'").first).to_be_visible()
    expect(sentence(page)).to_be_visible()
    settle(page)
    answer = sentence(page).text_content()
    page.get_by_role("tab", name="Graph and model").first.click()
    download(page, "Graph and model", tmp_path / "graph.zip")

    upload(page, "graph_edges", tmp_path / "graph.zip")
    expect(page.get_by_text("Using the saved model in graph.zip").first).to_be_visible()
    expect(page.get_by_text("The model's features are 'friends'.").first).to_be_visible()
    expect(sentence(page)).to_have_text(answer)
    choose(page, "Model", "Train a new one")
    expect(page.get_by_text("The model, trained here,").first).to_be_visible()
