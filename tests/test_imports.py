"""Imports run one way, and nobody waits for a library that they do not use."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("folder", "barred"),
    [
        ("cfx_core", r"streamlit|plotly|pyvis|pages"),
        ("cfx_core/tabular", r"cfx_core\.graph"),
        ("cfx_core/graph", r"cfx_core\.tabular"),
    ],
)
def test_the_engine_keeps_its_layers(folder, barred):
    sources = list((ROOT / folder).rglob("*.py"))
    statement = re.compile(rf"^\s*(from|import) ({barred})\b", re.MULTILINE)
    assert sources
    assert [path.name for path in sources if statement.search(path.read_text("utf-8"))] == []


def test_of_the_table_engine_only_the_learnt_methods_import_torch():
    statement = re.compile(
        r"^\s*(from|import) (torch|cfx_core\.tabular\.methods\.learnt)\b", re.MULTILINE
    )
    sources = (ROOT / "cfx_core" / "tabular").rglob("*.py")
    users = {path.parent.name for path in sources if statement.search(path.read_text("utf-8"))}
    assert users == {"learnt"}


@pytest.mark.parametrize(
    ("code", "barred"),
    [
        ("import cfx_core.cli", "numpy"),
        ("import cfx_core.commands.tweak_run, pages.parts.record.compare_tab", "torch"),
        (
            "from cfx_core.tabular.training.examples import PATIENT, diabetes; "
            "diabetes('tree').explainer.explain(PATIENT, method='search')",
            "torch",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, barred):
    check = f"import sys; {code}; print({barred!r} in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", check], cwd=ROOT, text=True).strip()
        == "False"
    )
