"""When nothing works: the fewest rules to drop so that something does."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

from cfx_core.jobs import Progress, no_progress, part_of
from cfx_core.status import Status
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.results import Result
from cfx_core.text import joined

Rule = tuple[str, Hashable | None]
"""A field of `Rules` or "min_probability", and the feature or pair that it is about."""

_WORDS = {
    "locked": "unlock {}",
    "increase_only": "let {} go down",
    "decrease_only": "let {} go up",
    "ranges": "drop the range of {}",
    "allowed": "allow any category of {}",
    "steps": "drop the step of {}",
    "at_most": "let {} exceed {}",
    "max_changes": "allow more changes",
    "min_typicality": "allow an unusual result",
    "min_probability": "ask for no particular probability",
}
_MOST_TRIES = 150  # of sets of one size, past single rules


@dataclass(frozen=True)
class Relaxation:
    """Rules without which there is an answer.

    Attributes:
        rules: Those to drop, all of them.
        words: The same in plain words.
        result: The answer then. Its `question` is the one to ask from now on.
    """

    rules: tuple[Rule, ...]
    words: str
    result: Result


def rules_to_relax(
    explainer: TabularExplainer, result: Result, *, progress: Progress = no_progress
) -> list[Relaxation]:
    """Find out why a question has no answer, by asking it again without some of its rules.

    A lock on a personal trait is offered only where dropping all the other rules would not do.

    Args:
        explainer: The one that gave `result`.
        result: Usually one that is `impossible`.
        progress: Called with the share done and a description. It may raise to stop the search.

    Returns:
        The smallest sets of rules that stand in the way, the one with the cheapest answer first.
        Among very many rules, one set that has none to spare. Empty if no rule is at fault.
    """
    question = result.question
    rules = question.rules.each()
    if question.min_probability:
        rules.append(("min_probability", None))
    traits = [("locked", each.name) for each in explainer.features if each.is_personal]
    search = _Search(explainer, result, progress)
    without_traits = tuple(each for each in rules if each not in traits)
    for candidates in dict.fromkeys([without_traits, tuple(rules)]):
        if candidates and (everything := search.working([candidates])):
            return search.smallest(everything[0])
    return []


class _Search:
    """Asks a result's question again without one set of rules after another."""

    def __init__(self, explainer: TabularExplainer, result: Result, progress: Progress) -> None:
        self._explainer, self._result, self._progress = explainer, result, progress

    def smallest(self, enough: Relaxation) -> list[Relaxation]:
        """The smallest parts of a set of rules that is known to be `enough`."""
        for size in range(1, len(enough.rules)):
            if size > 1 and comb(len(enough.rules), size) > _MOST_TRIES:
                return [self._pared_down(enough)]
            if found := self.working(list(combinations(enough.rules, size))):
                return sorted(
                    found, key=lambda each: sum(tweak.cost for tweak in each.result.tweaks)
                )
        return [enough]

    def _pared_down(self, enough: Relaxation) -> Relaxation:
        for rule in enough.rules:
            fewer = tuple(each for each in enough.rules if each != rule)
            enough = next(iter(self.working([fewer])), enough)
        return enough

    def working(self, sets: Sequence[tuple[Rule, ...]]) -> list[Relaxation]:
        """Those of `sets` without which there is an answer. They share the time limit."""
        found, limit = [], self._result.question.time_limit
        for done, rules in enumerate(sets):
            part = part_of(
                self._progress, done / len(sets), (done + 1) / len(sets), "With fewer rules"
            )
            part(0.0, "Searching")
            question = _without(self._result.question, rules)
            quick = replace(question, alternatives=1, time_limit=limit / min(len(sets), 10))
            answer = self._explainer.ask(self._result.record, quick, part)
            if answer.tweaks or answer.status is Status.ALREADY_MET:
                words = joined([self._words(*rule) for rule in rules])
                found.append(Relaxation(rules, words, replace(answer, question=question)))
        return found

    def _words(self, kind: str, about: Hashable | None) -> str:
        labels = {feature.name: feature.label for feature in self._explainer.features}
        names = about if kind == "at_most" and isinstance(about, tuple) else [about]
        return _WORDS[kind].format(*(labels.get(name, name) for name in names))


def _without(question: Question, dropped: Iterable[Rule]) -> Question:
    for kind, about in dropped:
        if kind == "min_probability":
            question = replace(question, min_probability=None)
        else:
            question = replace(question, rules=question.rules.without(kind, about))
    return question
