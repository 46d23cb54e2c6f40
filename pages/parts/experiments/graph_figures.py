"""The talk's figures for graphs."""

from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st
from jinja2 import Template

from cfx_core.experiments import published
from cfx_core.experiments.report import Report
from pages.parts.experiments import charts
from pages.parts.experiments.choices import choose, open_tab
from pages.parts.experiments.datasets import Reports
from pages.parts.experiments.words import share
from pages.parts.links import Address

# In the talk's order and by its names.
_METHODS = {
    "random": "RANDOM",
    "keep-1hop": "1HOP",
    "remove-1hop": "RM-1HOP",
    "gnnexplainer": "GNNExp",
    "cf-gnn": "CF-GNN",
    "exact": "Exact",
}
_MOST_BINS = 12
_GRAPH_WIDTH = 350  # of the table or chart for one graph: a row has as many as fit
_TABLE = Template(Path(__file__).with_name("graph_table.html").read_text("utf-8"), autoescape=True)


def draw_graph_figures(reports: Reports, address: Address) -> None:
    """Draw a tab for each figure, from the reports of one or more graphs."""
    figures = {"All methods": _tables, "Explanation sizes": _sizes, "Settings": _settings}
    title, tab = open_tab(address, "view", list(figures))
    with tab:
        figures[title](reports, address)
    counts = [
        f"{_title(name)}: {report.settings['explained']:,} of {report.settings['test nodes']:,}"
        for name, report in reports.items()
    ]
    st.caption(f"Test nodes explained, drawn at random where not all. {'; '.join(counts)}.")


def _title(name: str) -> str:
    return published.GRAPHS.get(name, "Your graph")


def _tables(reports: Reports, address: Address) -> None:
    nodes = pd.concat(report.tables["nodes"] for report in reports.values())
    flipped = nodes.groupby("method")["flipped"].mean()
    st.subheader(
        f"CF-GNNExplainer flips {share(flipped['cf-gnn'])} of the nodes. "
        f"The exact search flips {share(flipped['exact'])}.",
        anchor=False,
    )
    theirs = published.graph_table()
    row = st.container(horizontal=True, gap="medium")
    for name, report in reports.items():
        table = _TABLE.render(
            title=_title(name),
            methods=_METHODS,
            metrics=published.METRICS,
            ours=report.tables["methods"].set_index("method"),
            theirs=theirs[theirs["graph"] == name].set_index("method"),
            show=lambda value: "–" if pd.isna(value) else f"{value:.2f}",
        )
        row.html(table, width=_GRAPH_WIDTH)
    if reports.keys() <= published.GRAPHS.keys():
        st.caption(
            "**Published** figures are the talk's, on its authors' graphs and trained models. "
            "These graphs are synthetic too, from the same recipes, but with other random draws "
            "and other trained weights."
        )
    st.markdown(
        "**Fidelity** is the share of nodes left unflipped. The others average over the flipped "
        "nodes: **size** is the number of edges removed, **sparsity** the share of nearby edges "
        "kept, and **accuracy** the share of the removed edges' ends that the model puts in a "
        "motif. A method that skips the hard nodes can thus show a smaller size. A dash means "
        "that no flipped node counts: accuracy takes only those that the model puts in a motif."
    )
    st.markdown(_about_exact(nodes[nodes["method"] == "exact"]))


def _about_exact(nodes: pd.DataFrame) -> str:
    flipped, words = nodes[nodes["flipped"]], []
    if len(flipped):
        proven = share(flipped["proven"].mean())
        words.append(f"**The exact search** proves {proven} of its answers smallest in its time.")
    if len(flipped) < len(nodes):
        words.append(
            "Where the exact search flips nothing, either no removal of edges works or its time "
            "ran out. “Explain a node” says which, and can add edges too."
        )
    return " ".join(words)


def _sizes(reports: Reports, address: Address) -> None:
    headline = st.empty()
    others = {method: name for method, name in _METHODS.items() if method != "exact"}
    method = choose(address, "method", "Method", others, default="cf-gnn")
    sizes = {
        name: report.tables["nodes"].pivot(index="node", columns="method", values="size")
        for name, report in reports.items()
    }
    both = pd.concat(sizes.values())[[method, "exact"]].dropna()
    headline.subheader(
        f"On the nodes that both flip, {others[method]} removes {both[method].mean():.1f} edges "
        f"on average, and the exact search {both['exact'].mean():.1f}."
        if len(both)
        else f"No node is flipped by both {others[method]} and the exact search.",
        anchor=False,
    )
    row = st.container(horizontal=True, gap="medium")
    for name, table in sizes.items():
        with row.container(gap=None, width=_GRAPH_WIDTH if len(sizes) > 1 else "stretch"):
            st.markdown(f"**{_title(name)}**")
            _histogram(name, reports[name], table[[method, "exact"]])


def _histogram(name: str, report: Report, sizes: pd.DataFrame) -> None:
    largest = int(sizes.fillna(1).to_numpy().max())
    width = -(-largest // _MOST_BINS)
    starts = np.arange(1, largest + width + 1, width)
    bins = [f"{low}–{low + width - 1}" if width > 1 else str(low) for low in starts[:-1]]
    traces = [
        charts.bars(_METHODS[method], bins, np.histogram(column.dropna(), starts)[0], colour)
        for (method, column), colour in zip(sizes.items(), (charts.OURS, charts.EXACT), strict=True)
    ]
    alt = f"The sizes of the explanations on {_title(name)}"
    charts.draw(report, traces, f"sizes-{name}", alt, x="Edges removed", y="Nodes", height=270)


def _settings(reports: Reports, address: Address) -> None:
    columns = {
        _title(name): report.settings_table().set_index("setting")["value"]
        for name, report in reports.items()
    }
    st.dataframe(pd.DataFrame(columns), alt="The settings")
