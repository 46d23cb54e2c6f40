"""Answers in plain words."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from cfx_core.graph.methods import METHODS
from cfx_core.graph.result import Edge, GraphResult, Outcome
from cfx_core.status import Status
from cfx_core.text import capital, counted, joined

METHOD_TITLES = {name: method.title for name, method in METHODS.items()}

Stress = Callable[[Any], str]  # formats a node's or class's name for a sentence


_WORD = re.compile(r"[^\W_]+")


def short_names(names: Iterable[Hashable], most: int = 30) -> dict[Hashable, str]:
    """Each name in about `most` characters, and no two of them the same."""
    texts = {name: _without_middle(str(name), most) for name in names}
    for alike in _alike(texts):  # these keep the words in which they differ
        words = {name: _WORD.findall(str(name)) for name in alike}
        shared = set.intersection(*map(set, words.values()))
        for name in alike:
            own = " ".join(word for word in words[name] if word not in shared)
            texts[name] = f"…{own}…" if own else str(name)
    return texts | {name: str(name) for alike in _alike(texts) for name in alike}


def _without_middle(text: str, most: int) -> str:
    # Long ids, such as addresses, tend to differ at the end.
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


def _alike(texts: Mapping[Hashable, str]) -> list[list[Hashable]]:
    groups = defaultdict(list)
    for name, text in texts.items():
        groups[text].append(name)
    return [names for names in groups.values() if len(names) > 1]


def probability_text(share: float) -> str:
    """A percentage that is never rounded to 0% or 100%, and has a decimal near 50%."""
    if abs(share - 0.5) < 0.01:  # the smallest change often only just tips the balance
        return f"{share:.1%}"
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def edge_name(edge: Edge, spell: Stress = str) -> str:
    """Such as “3–4” or “Ada – Ben”, with each end written by `spell`."""
    are_numbers = all(str(end).isdecimal() for end in edge)
    return ("–" if are_numbers else " – ").join(map(spell, edge))


def changes_in_words(
    outcome: Outcome, stress: Stress = str, spell: Stress = str, most_named: int = 2
) -> str:
    """Such as "remove the edge 3–4" or "remove 5 edges and add 1 edge"."""
    parts = []
    for verb, edges in (("remove", outcome.removed), ("add", outcome.added)):
        if edges and outcome.size <= most_named:
            names = joined([stress(edge_name(edge, spell)) for edge in edges])
            parts.append(f"{verb} the {'edge' if len(edges) == 1 else 'edges'} {names}")
        elif edges:
            parts.append(f"{verb} {stress(counted(len(edges), 'edge'))}")
    return " and ".join(parts)


def sentence(
    result: GraphResult, shown: Outcome, target: Any, stress: Stress = str, spell: Stress = str
) -> str:
    """What the `shown` changes do to the node, or why there are none. `spell` writes a node."""
    classes = short_names(shown.probabilities)
    node, before = f"node {stress(spell(result.node))}", stress(classes[result.before.predicted])
    if shown.size:
        action = changes_in_words(shown, stress, spell)
        effect = f"still predicts {before} for {node}"
        if shown.predicted != result.before.predicted:
            effect = f"predicts {stress(classes[shown.predicted])} for {node} instead of {before}"
        return f"{capital(action)}, and the model {effect}."
    goal = "another class" if target is None else stress(classes[target])
    start = f"The model predicts {before} for {node}"
    if result.status == Status.IMPOSSIBLE:
        return f"{start}, and no allowed change makes it predict {goal}."
    if result.status == Status.NOT_FOUND:
        return f"{start}. {METHOD_TITLES[result.method]} found no way to {goal}."
    return f"{start} already." if result.status == Status.ALREADY_MET else f"{start}."


def why_new_edges(failed_removal: GraphResult) -> str:
    """The mark on an answer that allows new edges, though the visitor did not ask for them."""
    failure = "works" if failed_removal.status == Status.IMPOSSIBLE else "found"
    return f"No removal {failure}, so new edges are allowed"
