"""A saved GCN is matched to a graph by name, or refuses it. All data here is synthetic."""

import io
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

from cfx_core import GraphExplainer, InputError, load_gcn, load_graph
from cfx_core.cli import main
from cfx_core.graph.io.files import folder_files
from cfx_core.graph.io.matching import match_graph
from cfx_core.graph.training import train_gcn

# Saved by 587a5e3, which kept no names. Never remake these: every release must open them.
FORMAT_1 = Path(__file__).parent / "format-1"
IDS = [f"p{at}" for at in range(30)]
EDGES = pd.DataFrame(
    [(IDS[u], IDS[v]) for u, v in nx.planted_partition_graph(3, 10, 0.5, 0.03, seed=0).edges],
    columns=["source", "target"],
)
NODES = pd.DataFrame(
    {
        "id": IDS,
        "team": np.repeat(["red", "green", "blue"], 10),
        "group": ["Oslo", "Rome", "Wien"] * 10,  # a feature, though named like a class column
        "age": [np.nan, *range(21, 50)],
        "pay": np.random.default_rng(0).uniform(1000, 5000, 30),
        "mail": [f"{name}@example.org" for name in IDS],
    }
)


def write(folder, nodes, edges=EDGES):
    folder.mkdir(exist_ok=True)
    nodes.to_csv(folder / "nodes.csv", index=False)
    edges[edges.isin(set(nodes.id)).all(axis=1)].to_csv(folder / "edges.csv", index=False)
    return folder


def train_and_save(folder, nodes):
    model, graph = train_gcn(load_graph(write(folder, nodes), label="team"))
    for name, content in folder_files(graph, model).items():
        (folder / name).write_bytes(content)
    return folder, scores(model, graph)


def scores(model, graph):
    chances = model(graph.x, graph.edge_index).detach().softmax(1).numpy()
    return pd.DataFrame(chances, index=graph.node_ids, columns=graph.class_names).sort_index()


def matched_scores(model_folder, graph_folder):
    model = load_gcn(model_folder / "weights.npz")
    return scores(model, match_graph(model, load_graph(graph_folder)))


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    return train_and_save(tmp_path_factory.mktemp("measured"), NODES)


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    return train_and_save(tmp_path_factory.mktemp("tagged"), NODES[["id", "team"]])


def test_a_saved_folder_keeps_its_columns_and_gives_the_same_scores(measured):
    folder, expected = measured
    columns = list(pd.read_csv(folder / "nodes.csv"))
    assert columns == ["id", "team", "split", "group", "age", "pay"]
    assert_same(scores(load_gcn(folder / "weights.npz"), load_graph(folder)), expected)
    assert_same(matched_scores(folder, folder), expected)


@pytest.mark.parametrize(
    "nodes",
    [
        NODES[["id", "pay", "age", "team", "group"]],
        NODES.sort_values("pay"),
        NODES.assign(height=range(30), colour=["x", "y"] * 15),
        NODES.rename(columns={"age": "AGE", "team": "Team"}).assign(group=NODES.group.str.upper()),
        NODES.drop(columns="team"),
        NODES.assign(team=NODES.team.where(NODES.team != "blue")),
    ],
    ids=["swapped", "sorted", "extra", "respelt", "no classes", "fewer classes"],
)
def test_lists_are_matched_by_name(measured, tmp_path, nodes):
    assert_same(matched_scores(measured[0], write(tmp_path, nodes)), measured[1])


def test_a_part_of_the_graph_gets_the_features_that_it_had_in_training(measured, tmp_path):
    model, whole = load_gcn(measured[0] / "weights.npz"), load_graph(measured[0])
    part = NODES[NODES.group != "Rome"]
    graph = match_graph(model, load_graph(write(tmp_path, part)))
    assert torch.equal(graph.x, whole.x[part.index.tolist()])
    assert [graph.class_names[y] for y in graph.y] == part.team.tolist()
    again = match_graph(model, graph)
    assert torch.equal(again.x, graph.x) and again.notes == graph.notes


def test_new_nodes_with_the_same_columns_fit(measured, tmp_path):
    write(tmp_path, NODES.assign(id=NODES.id + "x"), EDGES + "x")
    model = load_gcn(measured[0] / "weights.npz")
    assert "trained without 30 of these nodes" in match_graph(model, load_graph(tmp_path)).notes[-1]


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (NODES.drop(columns=["age", "pay"]), "lacks its features 'age', 'pay'"),
        (NODES.replace("Wien", "Bern"), "'group' has 'Bern'"),
        (NODES.replace("red", "pink"), "'team' has 'pink'"),
        (NODES.assign(age="old"), "numbers in the column 'age'"),
        (NODES.assign(team=np.roll(NODES.team, 10)), r"only \d+% of the 30 labelled nodes"),
    ],
)
def test_lists_that_do_not_fit_are_refused(measured, tmp_path, nodes, cause):
    with pytest.raises(InputError, match=cause):
        matched_scores(measured[0], write(tmp_path, nodes))


def test_tags_follow_their_nodes_with_or_without_the_features_file(tagged, tmp_path):
    folder, expected = tagged
    write(tmp_path, NODES[::-1])
    assert_same(matched_scores(folder, tmp_path), expected)
    shutil.copy(folder / "features.npz", write(tmp_path, NODES[["id", "team"]][::-1]))
    assert_same(
        scores(load_gcn(folder / "weights.npz"), load_graph(tmp_path, label="team")), expected
    )


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [(NODES.replace("p3", "Zed"), "'Zed' are new"), (NODES[["id"]][1:], "'p0' are missing")],
)
def test_a_model_with_tags_refuses_another_graph(tagged, tmp_path, nodes, cause):
    with pytest.raises(InputError, match=cause):
        matched_scores(tagged[0], write(tmp_path, nodes))


def test_ten_features_without_names_are_asked_for(tmp_path):
    graph = load_graph(write(tmp_path, NODES[["id", "team"]]), label="team")
    graph.x = torch.eye(10)[graph.y]
    model, graph = train_gcn(graph)
    (tmp_path / "weights.npz").write_bytes(folder_files(graph, model)["weights.npz"])
    with pytest.raises(InputError, match=r"needs features\.npz, with 10 features"):
        matched_scores(tmp_path, tmp_path)


def test_the_command_matches_says_so_and_reads_a_zip(measured, tmp_path, capsys):
    def run(*arguments):
        status = main(["graph", *map(str, arguments), "--node", "p4"])
        printed = capsys.readouterr()
        return status, printed.out, printed.err

    folder, weights = measured[0], ["--weights", measured[0] / "weights.npz"]
    answer = run(folder)[1]
    assert run(shutil.make_archive(tmp_path / "graph", "zip", folder))[1] == answer
    _, printed, notes = run(write(tmp_path / "new", NODES.iloc[:, ::-1]), *weights)
    assert printed == answer and "red" in answer
    assert "using the saved model" in notes and "of 30 labelled nodes" in notes
    assert "does not use 'mail'" in notes
    assert "lacks its features" in run("karate", *weights)[2]
    assert "predicts 'team'" in run(folder, "--label", "group")[2]


@pytest.mark.parametrize(("name", "red"), [("tagged", 0.984422), ("measured", 0.994220)])
def test_the_first_format_opens_with_the_same_prediction(name, red):
    assert matched_scores(FORMAT_1 / name, FORMAT_1 / name).red["n03"] == pytest.approx(red, 1e-5)
    model, graph = load_gcn(FORMAT_1 / name / "weights.npz"), load_graph(FORMAT_1 / name)
    assert GraphExplainer(model, graph).what_if("n03", []).predicted == "red"


def first_format_lists():
    """The lists that the measured folder was trained on."""
    graph = load_graph(FORMAT_1 / "measured")
    nodes = pd.read_csv(FORMAT_1 / "measured" / "nodes.csv")
    nodes[[f"f{at}" for at in range(10)]] = graph.x.double().numpy()
    return nodes, pd.read_csv(FORMAT_1 / "measured" / "edges.csv")


@pytest.mark.parametrize("is_upload", [False, True])
def test_the_first_format_takes_its_own_lists_and_refuses_swapped_columns(tmp_path, is_upload):
    file = FORMAT_1 / "measured" / "weights.npz"
    model = load_gcn(io.BytesIO(file.read_bytes()) if is_upload else file)
    nodes, edges = first_format_lists()
    graph = match_graph(model, load_graph(write(tmp_path, nodes.sort_values("id"), edges)))
    assert scores(model, graph).red["n03"] == pytest.approx(0.994220, 1e-5)
    swapped = nodes.assign(f1=nodes.f2, f2=nodes.f1)
    with pytest.raises(InputError, match="by position"):
        match_graph(model, load_graph(write(tmp_path, swapped, edges)))


@pytest.mark.parametrize("name", ["tagged", "measured"])
def test_the_first_format_refuses_a_spoilt_folder(tmp_path, name):
    folder = shutil.copytree(FORMAT_1 / name, tmp_path / name)
    nodes = pd.read_csv(folder / "nodes.csv")
    nodes.sort_values("id").to_csv(folder / "nodes.csv", index=False)
    with pytest.raises(InputError, match="another order"):
        matched_scores(folder, folder)
    (folder / "features.npz").unlink()
    with pytest.raises(InputError, match=r"Add features\.npz"):
        matched_scores(folder, folder)


def test_a_weak_model_without_names_opens_in_its_own_folder_but_a_wrong_one_does_not(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "tagged", tmp_path / "tagged")
    arrays = dict(np.load(folder / "weights.npz"))
    np.savez(folder / "weights.npz", **arrays | {"W_out": arrays["W_out"] * 0, "b_out": [0, 0]})
    assert set(matched_scores(folder, folder).red) == {0.5}
    np.savez(folder / "weights.npz", **arrays | {"W_out": -arrays["W_out"]})
    with pytest.raises(InputError, match="labelled nodes right"):
        matched_scores(folder, folder)


def test_the_first_format_refuses_other_classes(tmp_path):
    nodes, edges = first_format_lists()
    with pytest.raises(InputError, match="'label' has 'pink'"):
        matched_scores(FORMAT_1 / "measured", write(tmp_path, nodes.replace("red", "pink"), edges))
