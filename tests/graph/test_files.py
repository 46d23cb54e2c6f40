import io
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

from cfx_core import GraphExplainer, InputError, guards, load_gcn, load_graph
from cfx_core.export import to_excel
from cfx_core.graph.io.files import folder_files, read_features
from cfx_core.graph.io.from_tables import build_graph
from cfx_core.graph.io.networkx_files import read_graph_file
from cfx_core.graph.models.gcn import GCN
from tests.bad_files import assert_some_damage_is_refused
from tests.graph.helpers import MODELS, edges_of, logits, random_model

EDGES = "source,target\nAda,007\n007,NA\nNA,=Cy\n"
NODES = "id,label\nAda,red\n007,red\nNA,blue\n=Cy,blue\n"
NAMED_EDGES = {("Ada", "007"), ("007", "NA"), ("NA", "=Cy")}
PATH = {(0, 1), (1, 2), (2, 3)}
NUMBERED = "id,label\n0,a\n1,a\n2,b\n3,b\n"


@pytest.fixture
def load(tmp_path):
    def write_and_load(edges=EDGES, nodes=NODES, **options):
        (tmp_path / "edges.csv").write_text(edges, "utf-8")
        if nodes is not None:
            (tmp_path / "nodes.csv").write_text(nodes, "utf-8")
        return load_graph(tmp_path, **options)

    return write_and_load


def named_edges(graph):
    return {(graph.node_ids[one], graph.node_ids[other]) for one, other in edges_of(graph)}


@pytest.mark.parametrize(
    "edges",
    [
        EDGES,
        "Weight;TO;From\n1;007;Ada\n2;NA;007\n3;=Cy;NA\n",
        "who,whom\nAda,007\n007,NA\nNA,=Cy\n",
        ",who,whom\n0,Ada,007\n1,007,NA\n2,NA,=Cy\n",
        "source,target\nADA,7.0\n007,NA\nNA,=Cy\n",
        EDGES + "007,Ada\nAda,007\nAda,Ada\n",
    ],
)
def test_edge_lists_as_people_write_them(load, edges):
    graph = load(edges)
    assert named_edges(graph) == NAMED_EDGES
    assert graph.num_edges == 6
    assert [graph.class_names[label] for label in graph.y] == ["red", "red", "blue", "blue"]


def test_ids_that_differ_only_in_case_are_two_nodes_and_never_guessed_between(load):
    nodes = "key,label\nal,x\nAl,y\nBo,x\n"
    assert named_edges(load("a,b\nal,Bo\nAl,Bo\n", nodes)) == {("al", "Bo"), ("Al", "Bo")}
    with pytest.raises(InputError, match="names 'AL'"):
        load("a,b\nAL,Bo\n", nodes)


def test_what_is_left_out_is_said(load):
    notes = " ".join(load("source,target,weight\nAda,007,1\n007,Ada,2\nNA,NA,3\n").notes)
    assert "itself" in notes and "listed again" in notes and "'weight'" in notes


def test_answers_use_the_users_ids(load):
    graph = load(
        "a,b\n10,30\n30,20\n", "key,label,f,g,h,i\n30,1,1,0,0,2\n10,2,0,1,3,0\n20,2,5,0,1,1\n"
    )
    assert (graph.node_ids, graph.class_names) == ([10, 20, 30], [1, 2])
    assert graph.x[2].tolist() == [1, 0, 0, 2]
    explainer = GraphExplainer(random_model(MODELS["own GCN, 2 layers"], 0), graph)
    outcome = explainer.what_if("30", [(30, 10), (10, 20)])
    assert (outcome.removed, outcome.added) == ([(10, 30)], [(10, 20)])


def test_features_are_numbers_and_categories_but_not_names(load):
    nodes = (
        "id,Team,age,town,mail\nAda,x,30,Rome,a\n007,x,,Oslo,b\nNA,y,50,Rome,c\n=Cy,,40,Oslo,d\n"
    )
    graph = load(nodes=nodes, label="team")
    assert graph.y.tolist() == [0, 0, 1, -1]
    assert graph.x.tolist() == [[30, 0, 1], [40, 1, 0], [50, 0, 1], [40, 1, 0]]
    assert "'mail'" in graph.notes[0] and "'age'" in graph.notes[1]


def test_without_a_node_list_the_edges_name_the_nodes(load):
    graph = load(nodes=None)
    assert (named_edges(graph), graph.y) == (NAMED_EDGES, None)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"edges": EDGES + "Ada,Zed\n"}, "names 'Zed'"),
        ({"edges": EDGES + "Ada,\n"}, "only one end: 'Ada'"),
        ({"edges": "0,1\n1,2\n2,3\n"}, "names '0', '1'"),
        ({"edges": "source\nAda\n"}, "two columns"),
        ({"edges": ""}, "edge list: The file is empty"),
        ({"nodes": NODES + "Ada,blue\n"}, "more than one row for 'Ada'"),
        ({"nodes": NODES + ",blue\n"}, "no id"),
        ({"label": "colour"}, "no column 'colour'"),
    ],
)
def test_a_bad_file_names_its_cause(load, files, cause):
    with pytest.raises(InputError, match=cause):
        load(**files)


@pytest.mark.parametrize("ends", ["1000,1001", '"1,000","1,001"', "1.000,1.001", "1000.0,1 001"])
def test_numbered_nodes_as_spreadsheets_respell_them(load, ends):
    graph = load(f"source,target\n{ends}\n", "id,label\n1000.0,x\n1001.0,y\n")
    assert named_edges(graph) == {(1000, 1001)}


def test_an_id_that_could_be_two_nodes_is_refused(load):
    with pytest.raises(InputError, match=r"names '1\.000'"):
        load("source,target\n1.000,2\n", "id,label\n1,x\n2,y\n1000,y\n")


def test_date_numbers_and_unknown_splits_are_named(load):
    rows = ["Ada,train,45322,1", "007,trian,45323,2", "NA,dev,45324,3", "=Cy,test,45325,4"]
    graph = load(nodes="\n".join(["id,split,joined,age", *rows]))
    assert graph.x.tolist() == [[1], [2], [3], [4]] and graph.val_mask.tolist() == [0, 0, 1, 0]
    assert "'trian'" in graph.notes[0] and "'joined'" in graph.notes[1]


def test_a_workbook_stands_for_a_folder(tmp_path):
    sheets = {"Nodes": NODES, "Edges": EDGES}
    tables = {
        name: pd.read_csv(io.StringIO(text), na_filter=False) for name, text in sheets.items()
    }
    (tmp_path / "club.xlsx").write_bytes(to_excel(tables))
    assert named_edges(load_graph(tmp_path / "club.xlsx")) == NAMED_EDGES


@pytest.mark.parametrize("seed", range(12))
def test_a_random_graph_reads_back_from_lists_and_from_graphml(tmp_path, seed):
    rng = random.Random(seed)
    ids = rng.choice([["Zoë", "a, b", 'the "boss"', "NA", "007", "7", "x;y", "None"], range(5, 13)])
    edges = rng.sample(list(nx.complete_graph(ids).edges), rng.randint(1, 20))
    labels = {node: ["red", "blue"][at % 2] for at, node in enumerate(ids)}
    ages = {node: rng.randint(1, 400) / 4 for node in ids}
    written = nx.Graph(edges)
    written.add_nodes_from((node, {"Class": labels[node], "age": str(ages[node])}) for node in ids)
    nx.write_graphml(written, tmp_path / "graph.graphml")
    lists = {
        "edges": pd.DataFrame([rng.sample(ends, 2) for ends in edges], columns=["From", "To"]),
        "nodes": pd.DataFrame({"age": ages, "Class": labels}).rename_axis("ID").reset_index(),
    }
    for name, table in lists.items():
        separator, decimal = rng.choice([",.", ";,", "\t."])
        table.sample(frac=1, random_state=seed).to_csv(
            tmp_path / f"{name}.csv",
            sep=separator,
            decimal=decimal,
            index=False,
            encoding=rng.choice(["utf-8", "utf-16", "cp1252"]),
        )
    for graph in map(load_graph, [tmp_path, tmp_path / "graph.graphml"]):
        assert set(map(frozenset, named_edges(graph))) == set(map(frozenset, edges))
        assert [graph.class_names[y] for y in graph.y] == [labels[each] for each in graph.node_ids]
        assert graph.x.tolist() == [[ages[each]] for each in graph.node_ids]


@pytest.mark.parametrize("kind", ["graphml", "gexf", "gml", "weights", "features"])
def test_a_damaged_file_is_read_or_gets_a_message(kind):
    club = nx.path_graph(4)
    nx.set_node_attributes(club, dict(enumerate("aabb")), "label")
    nx.set_node_attributes(club, dict(club.degree), "friends")
    write, read = {
        kind: (
            lambda to: getattr(nx, f"write_{kind}")(club, to),
            lambda f: build_graph(read_graph_file(f, kind)),
        ),
        "weights": (lambda to: np.savez(to, **GCN([2, 3], 2).arrays()), load_gcn),
        "features": (lambda to: sparse.save_npz(to, sparse.csr_array(np.eye(4))), read_features),
    }[kind]
    write(file := io.BytesIO())
    assert_some_damage_is_refused(file.getvalue(), read)


def test_graphml(tmp_path):
    club = nx.relabel_nodes(nx.karate_club_graph(), "m{}".format)
    nx.set_node_attributes(club, dict(club.degree), "friends")
    nx.write_graphml(club.to_directed(), path := tmp_path / "club.graphml")
    graph = load_graph(path)
    assert set(map(frozenset, named_edges(graph))) == set(map(frozenset, club.edges))
    assert (graph.class_names, graph.x[0].tolist()) == (["Mr. Hi", "Officer"], [16])
    path.write_text("<graphml>")
    with pytest.raises(InputError, match="not GraphML"):
        load_graph(path)


def test_a_saved_folder_reads_back_the_same(load, tmp_path):
    graph = load(nodes="id,label,split,f\nAda,a,Training,1.5\n007,,,2\nNA,b,test,3\n=Cy,b,val,4\n")
    model = random_model(lambda: GCN([1, 5, 3], 2), 0)
    model.shift = torch.tensor([2.0])
    for name, content in folder_files(graph, model).items():
        (tmp_path / name).write_bytes(content)
    again = load_graph(tmp_path)
    assert (again.node_ids, again.y.tolist()) == (graph.node_ids, [0, -1, 1, 1])
    assert again.train_mask.tolist() == [True, False, False, False]
    assert torch.equal(logits(load_gcn(tmp_path / "weights.npz"), again), logits(model, graph))


def test_damaged_features_are_refused(load, tmp_path):
    matrix = sparse.csr_array(np.eye(4))
    matrix.indices[0] = 10**6
    sparse.save_npz(tmp_path / "features.npz", matrix)
    with pytest.raises(InputError, match="features are not"):
        load()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"W1": np.array([print], dtype=object)}, "not an .npz file of numbers"),
        ({"W_out": np.ones(3)}, "matrices 'W1' and 'W_out'"),
        ({"W2": np.ones((7, 3))}, r"'W2' of shape \(5, 3\)"),
        ({"b1": np.full(5, np.nan)}, "'b1' holds values that are not numbers"),
        (None, "not an .npz file"),
    ],
)
def test_bad_weights_name_their_cause(change, cause):
    file = io.BytesIO(b"not weights")
    if change:
        np.savez(file, **GCN([1, 5, 3], 2).arrays() | change)
    with pytest.raises(InputError, match=cause):
        load_gcn(file)


def test_a_label_that_differs_for_every_node_is_a_name_and_no_class(load):
    nodes = "Id,Label,Team\nAda,A,red\n007,B,red\nNA,C,blue\n=Cy,D,blue\n"
    assert load(nodes=nodes).y is None
    assert load(nodes=nodes, label="Team").class_names == ["blue", "red"]


@pytest.mark.parametrize("nodes", [NUMBERED, None])
@pytest.mark.parametrize(
    "edges",
    [
        "0,1\n1,2\n2,3\n",
        "0 1\n1 2\n2 3",
        "  0   1 \r\n  1   2 \r\n  2   3 \r\n",
        "# Graph: a, b\n# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n2\t3\n",
        "#from to\n0 1\n# 1 3\n1 2\n\n2 3\n# end\n",
        "% sym unweighted\n0 1 0.5\n1 2 1.5\n2 3 2\n",
        "0 1 {'weight': 4, 'kind': 'x'}\n1 2 {}\n2 3 {}\n",
        "source target\n0 1\n1 2\n2 3\n",
        "# exported today\nsource,target\n0,1\n1,2\n2,3\n",
        "#,source,target\n1,0,1\n2,1,2\n3,2,3\n",
    ],
)
def test_numbered_edge_lists(load, edges, nodes):
    graph = load(edges, nodes)
    assert (named_edges(graph), graph.num_nodes) == (PATH, 4)


@pytest.mark.parametrize("nodes", [NODES, None])
@pytest.mark.parametrize("head", ["", "who,whom\n", "Friends\n\n"])
def test_the_first_row_is_an_edge_only_if_it_names_nodes(load, head, nodes):
    assert named_edges(load(head + EDGES.partition("\n")[2], nodes)) == NAMED_EDGES


@pytest.mark.parametrize("nodes", ["id,label\n#a,x\n#b,x\nc,y\n", None])
@pytest.mark.parametrize("head", ["", "source,target\n", "# tags\n"])
def test_a_hashtag_is_no_comment(load, head, nodes):
    assert named_edges(load(head + "#a,#b\n#b,c\n", nodes)) == {("#a", "#b"), ("#b", "c")}


def test_a_sheet_of_edges_needs_no_names(tmp_path):
    pd.DataFrame(sorted(PATH)).to_excel(tmp_path / "edges.xlsx", header=False, index=False)
    assert named_edges(load_graph(tmp_path)) == PATH


@pytest.mark.parametrize("column", ["name", "Label"])
def test_edges_by_name_beside_an_id(load, column):
    nodes = f"id,{column},class\n1,Ada,red\n2,007,red\n3,NA,blue\n4,=Cy,blue\n"
    graph = load(nodes=nodes)
    assert (named_edges(graph), graph.y.tolist()) == (NAMED_EDGES, [1, 1, 0, 0])
    assert (graph.x == 1).all() and f"by '{column}'" in graph.notes[0]
    with pytest.raises(InputError, match=f"'Zed', which the node list's column '{column}'"):
        load(EDGES + "Ada,Zed\n", nodes)


@pytest.mark.parametrize("edges", [EDGES, EDGES.replace("source,target", "who,whom")])
def test_the_two_lists_swapped(load, edges):
    graph = load(NODES, edges)
    assert (named_edges(graph), graph.class_names) == (NAMED_EDGES, ["blue", "red"])
    assert "swapped" in graph.notes[0]


def test_the_readers_notes_are_passed_on(load):
    graph = load(nodes="id,label,f,f\nAda,a,1,1\n007,a,2,2\nNA,b,3,3\n=Cy,b,4,4\n")
    assert graph.x.tolist() == [[1], [2], [3], [4]] and "copies of 'f'" in graph.notes[0]


def test_a_total_is_left_out_but_no_edge_that_looks_like_one(load):
    edges = [(at, at + 1) for at in range(1, 9)] + [(36, 44)]
    assert named_edges(load("a,b\n" + "".join(f"{u},{v}\n" for u, v in edges), None)) == set(edges)
    graph = load("from,to,weight\n0,1,2\n1,2,3\n2,3,4\nTotal,,9\n", NUMBERED)
    assert named_edges(graph) == PATH and "total" in graph.notes[0].lower()


def club(**columns):
    graph = nx.Graph([("Ada", "Ben"), ("Ben", "Cy"), ("Cy", "Zoë")])
    for name, values in {"team": "aabb", "age": [30, 40, 50, 60], **columns}.items():
        nx.set_node_attributes(graph, dict(zip(graph, values, strict=True)), name)
    return graph


@pytest.mark.parametrize(
    ("ending", "drawing"),
    [
        ("gml", {"graphics": [{"x": 1.0, "fill": "#ff0000"}] * 4}),
        ("gexf", {"viz": [{"size": 2.0, "color": {"r": 255, "g": 0, "b": 0, "a": 1}}] * 4}),
        ("graphml", {name: [0, 0, 255, 255] for name in ("r", "g", "b", "x", "y", "size")}),
    ],
)
def test_graph_files_are_read_without_their_drawing(tmp_path, monkeypatch, ending, drawing):
    getattr(nx, f"write_{ending}")(club(**drawing), path := tmp_path / f"club.{ending}")
    graph = load_graph(path, label="team")
    assert named_edges(graph) == set(club().edges)
    assert (graph.x.ravel().tolist(), graph.y.tolist()) == ([30, 40, 50, 60], [0, 0, 1, 1])
    assert f"not features: '{next(iter(drawing))}'" in " ".join(graph.notes)
    assert load_graph(path).y is None  # Gephi's y is no class
    monkeypatch.setattr(guards.GRAPH_FILE, "most", 100)
    with pytest.raises(InputError, match="can be up to"):
        load_graph(path)


def test_gml_without_labels_and_with_an_edge_twice(tmp_path):
    nodes = "node [ id 0 ] node [ id 1 ]"
    edges = "edge [ source 0 target 1 ] edge [ source 1 target 0 ]"
    (tmp_path / "g.gml").write_text(f'Creator "x"\ngraph\n[\n{nodes}\n{edges}\n]')
    assert named_edges(load_graph(tmp_path / "g.gml")) == {(0, 1)}


@pytest.mark.parametrize(
    ("columns", "kept"),
    [
        ("r,g,b,x,y,size,age", 1),
        ("user_id,personId,Label,age", 1),
        ("size,age", 2),
        ("x,y,size", 3),
        ("r,g,b", 3),
        ("paid,grid", 2),
    ],
)
def test_drawing_columns_and_second_ids_are_left_out_but_not_their_namesakes(load, columns, kept):
    rows = [f"{at},{'aabb'[at]}" + f",{at + 5}" * (columns.count(",") + 1) for at in range(4)]
    graph = load("0,1\n", "\n".join([f"id,class,{columns}", *rows]))
    assert graph.x.tolist() == [[at + 5] * kept for at in range(4)]
    assert ("not features" in " ".join(graph.notes)) == (kept == 1)
