"""Imports run one way, and nobody waits for a library that they do not use."""

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import cfx_core

ROOT = Path(__file__).parents[1]
SOURCES = [ROOT / "app.py", *ROOT.glob("pages/**/*.py"), *ROOT.glob("cfx_core/**/*.py")]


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


def engine_imports(package):
    """(File, module, name) for each import of an engine package from outside it."""
    for path in SOURCES:
        if not path.is_relative_to(ROOT / package.replace(".", "/")):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith(package):
                    yield from ((path.name, node.module, each.name) for each in node.names)
                elif isinstance(node, ast.Import):
                    yield from (
                        (path.name, each.name, "") for each in node.names if package in each.name
                    )


def test_the_table_engine_has_one_door():
    from cfx_core import tabular

    imports = list(engine_imports("cfx_core.tabular"))
    door = {("cfx_core.tabular", name) for name in tabular.__all__}
    assert [each for each in imports if each[1:] not in door] == []
    used = {name for *_, name in imports} | set(cfx_core.__all__)
    assert set(tabular.__all__) - used == set()


def test_the_graph_engine_has_a_few_doors():
    names = "examples explainer generators io layout methods metrics models pyg result training"
    doors = {f"cfx_core.graph.{name}" for name in names.split()}
    imports = list(engine_imports("cfx_core.graph"))
    assert imports
    assert [each for each in imports if doors.isdisjoint([each[1], f"{each[1]}.{each[2]}"])] == []


def test_nothing_outside_the_engines_reaches_into_an_explainer():
    inside = re.compile(r"explainer\.(_\w+|method_for)")
    engines = (ROOT / "cfx_core" / "tabular", ROOT / "cfx_core" / "graph")
    outside = [path for path in SOURCES if not any(map(path.is_relative_to, engines))]
    assert [path.name for path in outside if inside.search(path.read_text("utf-8"))] == []


def test_no_folder_holds_more_than_a_screenful_of_files():
    counts = Counter(path.parent for path in SOURCES if path.name != "__init__.py")
    assert {folder.name: count for folder, count in counts.items() if count > 16} == {}


def test_of_the_table_engine_only_the_learnt_methods_import_torch():
    statement = re.compile(r"^\s*(from|import) torch\b", re.MULTILINE)
    sources = (ROOT / "cfx_core" / "tabular").rglob("*.py")
    users = {path.parent.name for path in sources if statement.search(path.read_text("utf-8"))}
    assert users == {"learnt"}


@pytest.mark.parametrize(
    ("code", "barred"),
    [
        ("import cfx_core.cli", "numpy"),
        (
            "import cfx_core.commands.tweak_run, pages.parts.record.compare_tab; "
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


@pytest.mark.parametrize("depth", [3, None], ids=["folders", "files"])
def test_the_pages_import_in_no_ring(depth):
    imports = {}
    for path in ROOT.glob("pages/parts/**/*.py"):
        own = path.relative_to(ROOT).with_suffix("").parts[:depth]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pages.parts"):
                module = tuple(node.module.split("."))
                used = {module[:depth], *((*module, each.name)[:depth] for each in node.names)}
                imports.setdefault(own, set()).update(used - {own})
    assert imports
    TopologicalSorter(imports).prepare()  # raises a CycleError that names the ring
