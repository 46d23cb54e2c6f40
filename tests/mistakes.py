"""The commonest mistakes with files, for the tests of the command line and of the pages."""

import io

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from cfx_core.export import to_csv_file, to_excel
from cfx_core.tabular.models.files import dump_model
from cfx_core.tabular.training.examples import synthetic_patients

PATIENTS = synthetic_patients(60)
GOOD = {
    "table": ("table.csv", to_csv_file(PATIENTS)),
    "records": ("records.csv", to_csv_file(PATIENTS.head(1))),
    "edges": ("edges.csv", b"source,target\nAda,Ben\nCy,Dee\n"),
    "nodes": ("nodes.csv", b"id,label\nAda,red\nBen,red\nCy,blue\nDee,blue\n"),
}


def _table(table):
    return "table.csv", to_csv_file(table)


def _weights(features):
    file, ones = io.BytesIO(), np.ones
    np.savez(file, W1=ones((features, 2)), b1=ones(2), W_out=ones((2, 2)), b_out=ones(2))
    return file.getvalue()


_ALIEN = dump_model(
    DecisionTreeClassifier().fit(PATIENTS[["age"]].add_prefix("dog's "), [0, 1] * 30)
)

# mistake -> (the file's role, its name and content, words of the message)
WITH_RECORDS = {
    "empty table": ("table", ("table.csv", b""), "file is empty"),
    "empty records": ("records", ("records.csv", b""), "file is empty"),
    "empty model": ("model", ("model.skops", b""), "model file is empty"),
    "one class": ("table", _table(PATIENTS.assign(outcome="well")), "'well' in every row"),
    "id as the outcome": ("table", _table(PATIENTS.assign(outcome=range(60))), "numbers the rows"),
    "only the outcome's own id to learn from": (
        "table",
        _table(PATIENTS.assign(group_id=PATIENTS.outcome.factorize()[0])[["group_id", "outcome"]]),
        "'group_id' (it gives the outcome away)",
    ),
    "missing column": (
        "records",
        ("records.csv", to_csv_file(PATIENTS.head(1).drop(columns="age"))),
        "lacks a column that the model needs: 'age'",
    ),
    "model of other data": ("model", ("model.skops", _ALIEN), "table lacks: 'dog's age'"),
    "damaged model": ("model", ("model.skops", _ALIEN[:-99]), "model file is damaged"),
    "broken workbook": ("table", ("table.xlsx", to_excel({"a": PATIENTS})[:-99]), "damaged"),
}
WITH_GRAPHS = {
    "empty edge list": ("edges", ("edges.csv", b""), "edge list: The file is empty"),
    "one class of node": (
        "nodes",
        ("nodes.csv", b"id,label\nAda,red\nBen,red\nCy,red\nDee,red\n"),
        "classes",
    ),
    "missing end column": ("edges", ("edges.csv", b"source\nAda\n"), "needs two columns"),
    "unknown node": ("edges", ("edges.csv", b"source,target\nAda,Zed\n"), "names 'Zed'"),
    "weights of another graph": ("weights", ("weights.npz", _weights(3)), "3 features"),
    "damaged weights": ("weights", ("weights.npz", _weights(10)[:-99]), "weights are damaged"),
}
