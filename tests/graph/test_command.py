import io
from itertools import count

import pandas as pd
import pytest

from cfx_core import jobs
from cfx_core.cli import main
from cfx_core.graph.methods import METHODS
from cfx_core.status import TIMED_OUT


@pytest.fixture
def run(capsys):
    def table(*arguments):
        assert main(["graph", *map(str, arguments)]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    return table


def test_it_prints_the_answer_that_python_gives(run, example):
    best = example("ba-shapes").explain(303).removed[0]
    options = {"protected": [best], "target": "Base", "allow_additions": True, "alternatives": 2}
    expected = example("ba-shapes").explain(303, **options)
    flags = ["--protect", *best, "--target", "Base", "--allow-additions", "--alternatives", 2]
    table = run("ba-shapes", "--node", 303, *flags)
    printed = [(row.change, (row.source, row.target)) for row in table.itertuples()]
    assert printed == [change for answer in expected.answers for change in answer.changes]
    assert set(table.answer) == {1, 2}


def test_the_table_has_a_row_for_each_graph_and_method(run):
    table = run("tree-cycles", "tree-grid", "--table", "--node", 529, "--steps", 50)
    assert table.method.tolist() == list(METHODS) * 2
    assert table[table.method == "exact"].fidelity.tolist() == [0, 0]


@pytest.mark.parametrize("seconds_per_look", [0, 1])
def test_it_says_when_the_clock_and_not_the_work_ends_a_search(
    capsys, monkeypatch, example, seconds_per_look
):
    monkeypatch.setattr(jobs, "search_clock", count(0, seconds_per_look).__next__)
    is_late = seconds_per_look > 0
    result = example("ba-shapes").explain(0, time_limit=0.01)
    assert result.status != "optimal"
    assert result.timed_out == is_late
    command = ["graph", "ba-shapes", "--node", "0", "--time-limit", "0.01", "--method", "exact"]
    main(command)
    assert (TIMED_OUT in capsys.readouterr().err) == is_late
    main([*command, "--table"])
    assert ("time limit ended 1 of" in capsys.readouterr().err) == is_late


def test_a_generated_graph_is_trained_saved_and_explained_again(run, tmp_path):
    sizes = ["--base-nodes", 63, "--motifs", 10]
    first = run("tree-cycles", *sizes, "--save", tmp_path / "new", "--node", 70)
    assert first.equals(run(tmp_path / "new", "--node", 70))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("karate", "Say what to do"),
        ("karate --node 99", "no node '99'"),
        ("nowhere --node 1", "neither a folder"),
        ("karate --node 1 --beta 1", "setting of --method cf-gnn"),
        ("karate --node 1 --motifs 3", "are for tree-cycles"),
        ("karate --node 1 --train --seed -1", "seed must be 0 or more"),
        ("karate --node 1 --label team", "for your own files"),
        ("karate --save /", "not empty"),
    ],
)
def test_a_mistake_gets_a_message_and_a_failing_exit(capsys, arguments, cause):
    assert main(["graph", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err


def test_the_help_names_every_method_and_each_setting_that_pages_offer(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    with pytest.raises(SystemExit):
        main(["graph", "--help"])
    text = capsys.readouterr().out
    for method in METHODS.values():
        assert method.name in text
        assert all(f"--{name.replace('_', '-')}" in text for name in method.ranges)
