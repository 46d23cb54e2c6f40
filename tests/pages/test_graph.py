import shutil
import time
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest

from cfx_core.graph.explainer import GraphExplainer
from cfx_core.locations import ASSETS
from cfx_core.status import TIMED_OUT
from pages.parts.graph.words import METHOD_TITLES, short_names
from tests.pages.actions import press


def sentence(app):
    return app.subheader[0].value.replace(":primary[", "").replace("]", "").replace("\\", "")


def finish_jobs(app):
    while app.get("progress"):
        time.sleep(0.1)
        app.run()
    assert not app.exception
    return app


def words(app):
    return " ".join(part.value for part in app.markdown)


def test_it_opens_on_a_solved_synthetic_example(open_page):
    app = open_page("graph")
    assert sentence(app).startswith("Remove the edge 531–532, and the model predicts Tree")
    assert "No smaller change exists" in words(app) and "Synthetic data" in words(app)


def test_an_address_chooses_the_graph_and_the_node(open_page):
    app = open_page("graph", graph="karate", node="8")
    assert "node 8" in sentence(app)
    assert "Synthetic" not in words(app)


def test_refusing_changes_finds_others_until_they_are_allowed_again(open_page):
    app = open_page("graph")
    first = sentence(app)
    assert "531–532" not in sentence(press(app, "I can't do that"))
    assert app.multiselect(key="graph_protected").value == [(531, 532)]
    assert sentence(press(app, "Allow 1 refused change")) == first


def test_the_node_and_refusals_outlast_a_look_at_another_graph(open_page):
    app = open_page("graph", graph="tree-cycles", node="600")
    second = sentence(press(app, "I can't do that"))
    refused = app.multiselect(key="graph_protected").value
    app.selectbox(key="graph_graph").select("karate").run()
    assert app.multiselect(key="graph_protected").value == []
    app.selectbox(key="graph_graph").select("tree-cycles").run()
    assert app.multiselect(key="graph_protected").value == refused != []
    assert sentence(app) == second


def test_where_no_removal_works_new_edges_are_shown_unless_they_are_refused(open_page):
    app = finish_jobs(open_page("graph", graph="karate", node="26", time_limit="0.3"))
    assert sentence(app).startswith("Add ") and "so new edges are allowed" in words(app)
    first = next(part.value for part in app.markdown if " Add " in part.value)
    finish_jobs(press(app, "I can't do that"))
    assert " Add " in words(app) and first not in [part.value for part in app.markdown]

    finish_jobs(press(app, "I can't add edges"))
    assert sentence(app).startswith("The model predicts") and "new edges" not in words(app)
    assert app.query_params["add_if_stuck"] == "no"
    assert " Add " in words(finish_jobs(press(app, "Allow new edges too")))


def test_it_says_when_the_clock_ended_the_search(open_page, monkeypatch):
    assert TIMED_OUT not in [part.value for part in open_page("graph").caption]
    explain = GraphExplainer.explain
    monkeypatch.setattr(
        GraphExplainer,
        "explain",
        lambda *args, **more: replace(explain(*args, **more), timed_out=True),
    )
    assert TIMED_OUT in [part.value for part in open_page("graph").caption]


@pytest.mark.parametrize(
    ("link", "badge"),
    [
        ({"by_hand": "532-533"}, "No smaller change exists"),
        ({"by_hand": "532-533", "keep": "532-533"}, "Your own changes"),
        ({"by_hand": "115-232"}, "Your own changes"),
        ({"by_hand": "532-533|115-231"}, "Your own changes"),
    ],
)
def test_other_changes_share_the_proof_only_if_they_are_as_good(open_page, link, badge):
    app = open_page("graph", node="530", **link)
    assert badge in words(app) and "Back to the answer" in [each.label for each in app.button]


def test_a_dense_graph_opens_on_a_small_answer(open_page):
    pairs = nx.planted_partition_graph(2, 150, 0.2, 0.05, seed=0).edges
    edges = "from,to\n" + "".join(f"{one},{other}\n" for one, other in pairs)
    nodes = "id,side\n" + "".join(f"{node},{'ab'[node // 150]}\n" for node in range(300))
    app = open_page("graph", graph="own")
    app.file_uploader(key="graph_nodes").upload("nodes.csv", nodes.encode())
    app.file_uploader(key="graph_edges").upload("edges.csv", edges.encode()).run()
    assert 1 <= [each.label for each in finish_jobs(app).button].count("I can't do that") <= 3


def test_long_names_stay_distinct_when_shortened():
    teams = [f"Department of {place} Studies, Main Campus" for place in ("North", "South")]
    names = [*teams, "a" * 20 + "b" + "a" * 20, "a" * 41, "A name of quite another kind", 7]
    labels = short_names(names, 14)
    assert [labels[name] for name in teams] == ["…North…", "…South…"]
    assert labels["A name of quite another kind"] == "A name…er kind"
    assert len(set(labels.values())) == len(names)


def test_a_class_to_reach(open_page):
    app = open_page("graph", graph="ba-shapes", node="303")
    target = next(box for box in app.selectbox if box.label == "Class to reach")
    assert sentence(target.select("House bottom").run()).endswith("already.")
    app.session_state["graph_tab"] = "Compare"
    assert "no method needs to change anything" in words(app.run())


@pytest.mark.parametrize("method", list(METHOD_TITLES)[1:])
def test_each_method_can_be_chosen(open_page, method):
    app = finish_jobs(open_page("graph").selectbox(key="graph_method").select(method).run())
    assert f"-badge[{METHOD_TITLES[method]}]" in words(app)


def test_a_generated_graph_is_trained_and_explained(open_page):
    app = finish_jobs(open_page("graph", graph="generated"))
    assert "540 nodes" in words(app) and "held-out nodes" in words(app)
    assert "Synthetic data" in words(app)
    assert sentence(app).startswith("Remove")


def test_a_bad_file_gets_a_message_and_the_other_file_stays(open_page):
    app = open_page("graph", graph="own")
    nodes = b"id,team\nAda,red\nBen,red\nCy,blue\nDee,blue\n"
    app.file_uploader(key="graph_nodes").upload("nodes.csv", nodes).run()
    app.file_uploader(key="graph_edges").upload("e.csv", b"from,to\nAda,Ben\nCy,Zed\n").run()
    assert "Zed" in finish_jobs(app).error[0].value
    app.file_uploader(key="graph_edges").set_value(
        ("e.csv", b"from,to\nAda,Ben\n", "text/csv")
    ).run()
    assert not finish_jobs(app).error
    assert app.selectbox(key="graph_node").options == ["Ada", "Ben", "Cy", "Dee"]


def test_a_saved_zip_opens_on_its_model_and_another_graph_is_refused(open_page, tmp_path):
    karate = ASSETS / "graphs" / "karate"
    archive = Path(shutil.make_archive(tmp_path / "graph", "zip", karate))
    app = open_page("graph", graph="own")
    app.file_uploader(key="graph_edges").upload("graph.zip", archive.read_bytes()).run()
    assert "Using the saved model in **graph.zip**" in words(finish_jobs(app)).replace("\\", "")
    answer = sentence(finish_jobs(app.selectbox(key="graph_node").select("19").run()))
    assert answer == sentence(open_page("graph", graph="karate", node="19"))

    app = open_page("graph", graph="own")
    weights = (karate / "weights.npz").read_bytes()
    app.file_uploader(key="graph_weights").upload("weights.npz", weights).run()
    app.file_uploader(key="graph_edges").upload("e.txt", b"from to\nAda Ben\n").run()
    assert "Ada" in finish_jobs(app).error[0].value and not app.subheader
