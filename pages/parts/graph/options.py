"""The Options tab. Its values are read before it is drawn, since the answer stands above it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import streamlit as st

from cfx_core.graph.methods import EXACT, METHODS
from cfx_core.graph.result import Edge
from pages.parts.checks import number, yes_or_no
from pages.parts.controls import Choice, Control, mirror
from pages.parts.graph.selection import Selection
from pages.parts.graph.words import METHOD_TITLES, edge_name
from pages.parts.links import Address

# The label, least value, greatest value and step of a number, as in a method's `ranges`.
_TIME_LIMIT: dict[str, tuple] = {"time_limit": ("Time limit, in seconds", 0.1, 60.0, 1.0)}
_SEED: dict[str, tuple] = {"seed": ("Seed", 0, 10**6, 1)}


def _number_controls(ranges: Mapping[str, tuple], defaults: Mapping[str, Any]) -> list[Control]:
    return [
        Control("graph", name, defaults[name], number(least, most))
        for name, (_, least, most, _) in ranges.items()
    ]


_METHOD = Choice("graph", "method", METHOD_TITLES, EXACT.name)
_CONTROLS: dict[str, Control] = {
    control.name: control
    for control in [
        _METHOD,
        Control("graph", "allow_additions", False, yes_or_no),
        Control("graph", "add_if_stuck", True, yes_or_no),
        Control("graph", "show_motif", False, yes_or_no),
        *_number_controls(_TIME_LIMIT | _SEED, {"time_limit": 2.0, "seed": 0}),
        *chain(*(_number_controls(each.ranges, each.settings) for each in METHODS.values())),
    ]
}


@dataclass(frozen=True)
class GraphOptions:
    """The options' values in this run of the page."""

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


def read_options(selection: Selection, address: Address) -> GraphOptions:
    """Let every option follow the link, and return their values."""
    values = {name: address.keep(control) for name, control in _CONTROLS.items()}
    target = address.keep(_target(selection))
    return GraphOptions(values, target, tuple(selection.protected.value))


def set_option(name: str, value: Any) -> None:
    """Change an option, in a callback."""
    _CONTROLS[name].set(value)


def options_tab(
    selection: Selection, options: GraphOptions, drawn_edges: list[tuple[int, int]]
) -> None:
    """Draw the tab. Any of `drawn_edges`, as pairs of positions, can be protected."""
    method = options["method"]
    question, how = st.columns(2, gap="large")
    with question:
        _target(selection).draw(
            st.selectbox, "Class to reach", index=None, placeholder="Any other class"
        )
        _protected_edges(selection, drawn_edges)
        st.toggle(
            "Add edges as well as remove them",
            disabled=not METHODS[method].adds_edges,
            help="Only the exact search can add edges.",
            **_CONTROLS["allow_additions"].widget(),
        )
        st.toggle(
            "Add edges where no removal is found",
            disabled=options["allow_additions"] or not METHODS[method].adds_edges,
            **_CONTROLS["add_if_stuck"].widget(),
        )
        if selection.loaded.has_motifs:
            st.toggle(
                "Show the true motif",
                help="The planted shape that gives this node its class. The model never sees it.",
                **_CONTROLS["show_motif"].widget(),
            )
    with how:
        _METHOD.draw(st.selectbox, "Method", format_func=METHOD_TITLES.__getitem__)
        st.caption(METHODS[method].summary)
        settings = _TIME_LIMIT | dict(METHODS[method].ranges)
        if METHODS[method].uses_seed:
            settings |= _SEED
        with st.container(horizontal=True):
            for name, (label, least, most, step) in settings.items():
                st.number_input(
                    label, least, most, step=step, width=170, **_CONTROLS[name].widget()
                )


def _protected_edges(selection: Selection, drawn_edges: list[tuple[int, int]]) -> None:
    names, protected = selection.loaded.explainer.nodes, selection.protected
    offered = protected.value + [(names[one], names[other]) for one, other in drawn_edges]
    st.multiselect(
        "Edges that must stay as they are",
        list(dict.fromkeys(offered)),
        format_func=edge_name,
        placeholder="None",
        **mirror("graph_protected", list(protected.value), protected.set),
    )


def _target(selection: Selection) -> Choice:
    loaded = selection.loaded
    return Choice("graph", "want", loaded.explainer.classes.all, None, scope=loaded.key)
