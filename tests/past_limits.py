"""Gives CFX something past each of its real limits, with little memory to spare.

It runs as a process of its own, and prints each limit's message as JSON.
"""

import io
import json
import resource
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor

import cfx_core as cfx
from cfx_core.ads.exports.analysis import analyse
from cfx_core.ads.features import Ad
from cfx_core.ads.landing.reader import decode_page, read_page
from cfx_core.export import to_excel
from cfx_core.graph.generators import generate
from cfx_core.graph.io.files import read_features
from cfx_core.graph.io.from_tables import GraphTables, build_graph
from cfx_core.graph.io.networkx_files import read_graph_file
from cfx_core.study.content import Rating, Suggestion, Verdict
from tests.bad_files import binary_workbook, opendocument, zipped

SPARE_BYTES = 750 * 2**20
ROWS = pd.DataFrame({"x": np.arange(400.0) % 300})
FOREST = RandomForestRegressor(1, bootstrap=False).fit(ROWS, ROWS.x)


def table(content):
    return cfx.read_table(io.BytesIO(content))


def huge_file():
    with Path("huge").open("wb") as file:
        file.truncate(2 * 10**9)  # a hole, which takes no room on disk
    return "huge"


def far_off_cell():
    with zipfile.ZipFile(io.BytesIO(to_excel({"a": ROWS.head(2)}))) as book:
        parts = {
            name: book.read(name).replace(b'c r="A3"', b'c r="ZZ99999"') for name in book.namelist()
        }
    return cfx.read_table(zipped(parts))


def forest_of(trees, leaves):
    rows = pd.DataFrame({"x": np.arange(float(leaves))})
    forest = RandomForestRegressor(1, bootstrap=False).fit(rows, rows.x)
    forest.estimators_ *= trees
    return cfx.TabularExplainer(forest, ROWS)


def categories(count, columns=1, rows=4000):
    codes = pd.Categorical(np.arange(rows) % count)
    return pd.DataFrame(dict.fromkeys(range(columns), codes)).assign(y=np.arange(rows) % 7)


def graph(nodes, edges):
    ends = pd.DataFrame("1", pd.RangeIndex(edges), ["source", "target"])
    return build_graph(GraphTables(ends, pd.DataFrame({"id": pd.RangeIndex(nodes).astype(str)})))


def arrays(save, *arguments, **named):
    save(file := io.BytesIO(), *arguments, **named)
    return io.BytesIO(file.getvalue())


def ads(count, pages):
    file = io.BytesIO(b"title,text,page,dwell time\n" + b"a,b,c,1\n" * count)
    return analyse(file, zipped_pages=pages.getvalue())


BOMB = {"parts": {"a": "a"}, "claimed_size": 2 * 10**9}
WIDE = np.ones((1, 10**5), np.float32)
REPEATED = """<table:table-cell table:number-columns-repeated="90"
office:value-type="float" office:value="3"/>"""
CASES = {
    "table file": lambda: cfx.read_table(huge_file()),
    "unzipped workbook": lambda: cfx.read_table(zipped(**BOMB)),
    "rows": lambda: table(b"a\n" + b"1\n" * 2_000_001),
    "columns": lambda: table(b"a," * 10_001 + b"\n" + b"1," * 10_001),
    "columns, far down": lambda: table(b"a,b\n" + b"1,2\n" * 99 + b"ab," * 15_000_000),
    "cells": lambda: table((b"1," * 100 + b"1\n") * 200_001),
    "cells of an .xlsx": far_off_cell,
    "cells of an .xlsb": lambda: cfx.read_table(
        binary_workbook({0: {0: "age"}, 10**6: {16_000: 1}}, [0])
    ),
    "cells of an .ods": lambda: cfx.read_table(opendocument((10**6, REPEATED))),
    "one cell": lambda: table(b"a,b\n1," + b"x" * 131_073),
    "categories": lambda: cfx.TabularExplainer(
        FOREST, ROWS.reindex(range(1001)).assign(x=np.arange(1001.0)), cfx.Schema(categories=["x"])
    ),
    "classes": lambda: cfx.train(categories(21), 0),
    "values to train on": lambda: cfx.train(categories(50, 101, 40_000), "y"),
    "records in a batch": lambda: cfx.explain_batch(
        forest_of(1, 2), ROWS.sample(100_001, replace=True)
    ),
    "model file": lambda: cfx.load_model(huge_file()),
    "unzipped model": lambda: cfx.load_model(zipped(**BOMB)),
    "trees": lambda: forest_of(50_001, 2),
    "trees of skops": lambda: cfx.load_model(zipped({"schema.json": '"Tree"' * 50_001})),
    "trees of XGBoost": lambda: cfx.load_model(io.BytesIO(b'{"tree_param":' * 50_001)),
    "trees of LightGBM": lambda: cfx.load_model(io.BytesIO(b"tree" + b"\nTree=0" * 50_001)),
    "nodes of trees": lambda: forest_of(1001, 10_000),
    "nodes": lambda: graph(500_001, 1),
    "generated nodes": lambda: generate("tree-grid", base_nodes=500_000, motifs=500_000),
    "edges": lambda: graph(2, 2_000_001),
    "feature values": lambda: read_features(
        arrays(sparse.save_npz, sparse.coo_array((10**6, 10**6)))
    ),
    "GraphML": lambda: read_graph_file(huge_file(), "graphml"),
    "unzipped weights": lambda: cfx.load_gcn(zipped(**BOMB)),
    "widths of weights": lambda: cfx.load_gcn(arrays(np.savez, W1=WIDE, W2=WIDE, W_out=WIDE)),
    "ads": lambda: ads(20_001, zipped({})),
    "unzipped pages": lambda: ads(1, zipped(**BOMB)),
    "title": lambda: Ad("a" * 501, "", ""),
    "text": lambda: Ad("", "a" * 5001, ""),
    "HTML": lambda: decode_page(b" " * 20_000_001),
    "text of a page": lambda: read_page("<p>" + "a " * 9_000_000),
    "tags": lambda: read_page("<p>" * 100_001),
    "nesting": lambda: read_page("<div>" * 99_000),
    "attributes": lambda: read_page("<p " + " ".join(f"a{at}" for at in range(500_000))),
    "all attributes": lambda: read_page(("<p" + " a" * 1000 + ">") * 9000),
    "comment": lambda: Rating(Verdict.HELPFUL, (), "a" * 1001).checked(Suggestion("", "", (), ())),
}


def message(case):
    try:
        case()
    except cfx.InputError as error:
        return str(error)
    return "It was not refused."


if __name__ == "__main__":
    cap = psutil.Process().memory_info().vms + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    print(json.dumps({name: message(case) for name, case in CASES.items()}))
