"""The stored results are what today's engine and examples give."""

import io
from zipfile import ZipFile

import pandas as pd
import pytest

from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.example import TABLE
from cfx_core.cli import main
from cfx_core.experiments import published, tables
from cfx_core.experiments.examples import NAMES, run_example, stored
from cfx_core.experiments.report import Report


def assert_part_of(part, whole, column):
    same = whole[whole[column].isin(part[column])].reset_index(drop=True)
    assert len(part) and len(part) == len(same)
    pd.testing.assert_frame_equal(part, same, check_dtype=False, atol=1e-5)


def test_the_command_gives_a_graphs_stored_rows_again(tmp_path):
    assert main(["experiments", "tree-cycles", "--most", "2", "--to", str(tmp_path)]) == 0
    again = Report.load(tmp_path / "tree-cycles")
    assert_part_of(again.tables["nodes"], stored("tree-cycles").tables["nodes"], "node")
    assert again.settings["methods"] == stored("tree-cycles").settings["methods"]
    assert (again.settings["explained"], again.settings["test nodes"]) == (2, 174)


@pytest.mark.parametrize("name", ["diabetes", "cancer"])
def test_a_smaller_run_gives_a_tables_stored_rows_again(name, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "compare_models", lambda *_: pd.DataFrame({"model": []}))
    run_example(name, 3).save(tmp_path)
    assert_part_of(Report.load(tmp_path).tables["records"], stored(name).tables["records"], "row")


def test_the_ads_results_are_of_todays_ads():
    features = pd.read_parquet(TABLE)[list(FEATURES)]
    assert stored("ads").settings["checksum of the features"] == tables.checksum(features)


@pytest.mark.parametrize("name", NAMES)
def test_each_example_says_whether_it_is_synthetic(name):
    assert stored(name).settings["synthetic data"] == (name != "cancer")


@pytest.mark.parametrize(("wrong", "words"), [(["cora"], "'ads'"), (["--most", "0"], "at least 1")])
def test_the_command_refuses_bad_choices(wrong, words, tmp_path, capsys):
    assert main(["experiments", "cancer", *wrong, "--to", str(tmp_path)]) == 1
    assert words in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_downloads_keep_users_text_as_text():
    report = Report({"rules": {"locked": ["=a"]}}, {"nodes": pd.DataFrame({"node": ["=1+1"]})})
    sheets = pd.read_excel(io.BytesIO(report.as_workbook()), sheet_name=None, engine="calamine")
    assert sheets["settings"].to_numpy().tolist() == [["rules: locked", "=a"]]
    assert list(sheets["nodes"].node) == ["=1+1"]
    assert b"'=1+1" in ZipFile(io.BytesIO(report.as_zip())).read("nodes.csv")


def test_the_published_table_has_each_graphs_own_figures():
    table = published.graph_table().set_index(["graph", "method"])
    assert list(table.loc["tree-grid", "cf-gnn"]) == [0.07, 1.47, 0.94, 0.96]
    assert table.at[("ba-shapes", "random"), "size"] == 503.31
