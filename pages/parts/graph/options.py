"""The Options tab. Its values are read before it is drawn, since the answer stands above it."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from cfx_core.graph.methods import EXACT, METHODS
from cfx_core.graph.result import Edge
from pages.parts.graph.selection import Visit
from pages.parts.graph.words import METHOD_TITLES, edge_name
from pages.parts.links import Address, number, one_of, yes_or_no

_DEFAULTS: dict[str, Any] = {
    "method": EXACT.name,
    "allow_additions": False,
    "time_limit": 2.0,
    "seed": 0,
    "show_motif": False,
    **{name: method.settings[name] for method in METHODS.values() for name in method.ranges},
}
_TIME_LIMIT: dict[str, tuple] = {"time_limit": ("Time limit, in seconds", 0.1, 60.0, 1.0)}
_SEED: dict[str, tuple] = {"seed": ("Seed", 0, 10**6, 1)}
_READERS = {"method": one_of(METHOD_TITLES), "allow_additions": yes_or_no, "show_motif": yes_or_no}
_READERS |= {
    name: number(least, most)
    for settings in (_TIME_LIMIT, _SEED, *(method.ranges for method in METHODS.values()))
    for name, (_, least, most, _) in settings.items()
}


@dataclass(frozen=True)
class Options:
    values: dict[str, Any]
    target: Any
    protected: tuple[Edge, ...]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def for_method(self, method: str) -> dict[str, Any]:
        """The keywords of `explain`."""
        names = ["time_limit", "seed", *METHODS[method].ranges]
        if METHODS[method].adds_edges:
            names.append("allow_additions")
        question = {"method": method, "target": self.target, "protected": self.protected}
        return question | {name: self[name] for name in names}


def read_options(visit: Visit, address: Address) -> Options:
    values = {
        name: address.keep(name, _key(name), default, _READERS[name])
        for name, default in _DEFAULTS.items()
    }
    classes = visit.subject.explainer.classes.all
    target = address.keep("want", _target_key(visit), None, one_of(classes))
    return Options(values, target, tuple(visit.protected))


def allow_additions() -> None:
    st.session_state[_key("allow_additions")] = True


def options_tab(visit: Visit, options: Options, drawn_edges: list[tuple[int, int]]) -> None:
    method = options["method"]
    question, how = st.columns(2, gap="large")
    with question:
        st.selectbox(
            "Class to reach",
            list(visit.subject.explainer.classes.all),
            index=None,
            placeholder="Any other class",
            key=_target_key(visit),
            persist_state="session",
        )
        _protected_edges(visit, drawn_edges)
        st.toggle(
            "Add edges as well as remove them",
            disabled=not METHODS[method].adds_edges,
            help="Only the exact search can add edges.",
            **_kept("allow_additions"),
        )
        if visit.subject.has_motifs:
            st.toggle(
                "Show the true motif",
                help="The planted shape that gives this node its class. The model never sees it.",
                **_kept("show_motif"),
            )
    with how:
        st.selectbox(
            "Method", METHOD_TITLES, format_func=METHOD_TITLES.__getitem__, **_kept("method")
        )
        st.caption(METHODS[method].summary)
        settings = _TIME_LIMIT | dict(METHODS[method].ranges)
        if METHODS[method].uses_seed:
            settings |= _SEED
        with st.container(horizontal=True):
            for name, (label, least, most, step) in settings.items():
                st.number_input(label, least, most, _DEFAULTS[name], step, width=170, **_kept(name))


def _protected_edges(visit: Visit, drawn_edges: list[tuple[int, int]]) -> None:
    names, key = visit.subject.explainer.nodes, "graph_protected"
    offered = visit.protected + [(names[one], names[other]) for one, other in drawn_edges]
    st.session_state[key] = list(visit.protected)

    def chosen() -> None:
        visit.protected = list(st.session_state[key])

    st.multiselect(
        "Edges that must stay as they are",
        list(dict.fromkeys(offered)),
        format_func=lambda edge: edge_name(edge, str),
        placeholder="None",
        key=key,
        on_change=chosen,
    )


def _key(name: str) -> str:
    return f"graph_option_{name}"


def _kept(name: str) -> dict[str, Any]:
    return {"key": _key(name), "persist_state": "session"}


def _target_key(visit: Visit) -> str:
    return _key(f"target {visit.subject.key}")
