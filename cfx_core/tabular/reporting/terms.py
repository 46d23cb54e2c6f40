"""What an answer depends on, for whoever is handed it: the aim, the rules and the model."""

from collections.abc import Hashable, Iterable, Sequence

import pandas as pd
from sklearn.pipeline import Pipeline

from cfx_core.tabular.data.features import Feature
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.reporting.wording import aim, show
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.text import counted, joined

SYNTHETIC = "The model learnt from synthetic data."
_CAUTION = (
    "A change alters the model's prediction. That is no evidence that it would alter the real "
    "outcome."
)
_STURDY = (
    "Only changes count that the model accepts and that retrained models accept on average, by a "
    "margin that is set for each record. What is proven is proven among those changes."
)
_SIZES = {
    "effort": "Each number's change in standard deviations, 1 for another category, and 0.5 more "
    "for each changed feature.",
    "count": "The number of changed features.",
}


def terms(
    question: Question, explainer: TabularExplainer, bundle: Bundle | None
) -> list[tuple[str, str]]:
    """Say what was asked.

    Args:
        question: With its target filled in.
        explainer: The one that was asked.
        bundle: The model's, if it has one.

    Returns:
        (Heading, text) for each line.
    """
    if bundle is None:
        model = explainer.method_for(question).predictor.model.estimator
        about = f"{type(model[-1] if isinstance(model, Pipeline) else model).__name__}."
    else:
        about = f"{bundle.in_words} {SYNTHETIC}" if bundle.is_synthetic else bundle.in_words
    lines = [("Aim", f"The model predicts {aim(question, bundle and bundle.outcome)}.")]
    if question.sturdy:
        lines.append(("Sturdy", _STURDY))
    lines += _rules(question.rules, explainer.features)
    lines.append(("Cost", _SIZES.get(question.cost, f"The {question.cost} distance.")))
    return [*lines, ("Model", about), ("Caution", _CAUTION)]


def _rules(rules: Rules, features: Sequence[Feature]) -> list[tuple[str, str]]:
    labels = {feature.name: feature.label for feature in features}

    def label(name: Hashable) -> str:
        return labels.get(name, str(name))  # one column of a one-hot group can be locked

    def each(words: str, rule: Iterable[tuple[Hashable, str]]) -> list[str]:
        return [words.format(label(name), value) for name, value in rule]

    limits = [
        *each("{} is {}", ((name, _range(*ends)) for name, ends in rules.ranges.items())),
        *each(
            "{} is {}", ((n, joined([*map(show, own)], "or")) for n, own in rules.allowed.items())
        ),
        *each("{} is at most {}", ((name, label(other)) for name, other in rules.at_most)),
        *each("{} is a multiple of {}", ((n, show(step)) for n, step in rules.steps.items())),
        *each("{} costs {} times as much", ((n, show(by)) for n, by in rules.difficulty.items())),
    ]
    if rules.max_changes is not None:
        limits.append(f"at most {counted(rules.max_changes, 'change')}")
    if rules.min_typicality:
        limits.append(f"the result is not in the oddest {rules.min_typicality:.0%}")
    limits.append("numbers with no limit of their own stay within the training data's range")
    lists = {
        "Locked": list(map(label, rules.locked)),
        "Only up": list(map(label, rules.increase_only)),
        "Only down": list(map(label, rules.decrease_only)),
        "Follows the others": [feature.label for feature in features if feature.formula],
        "Never changed to or from": [
            f"{feature.label} ({', '.join(show(feature.decode(code)) for code in feature.codes)})"
            for feature in features
            if feature.codes
        ],
    }
    named = [(heading, ", ".join(names)) for heading, names in lists.items() if names]
    return [*named, ("Limits", "; ".join(limits))]


def _range(low: object, high: object) -> str:
    ends = {"at least": low, "at most": high}
    given = [
        f"{words} {show(end)}"
        for words, end in ends.items()
        if pd.notna(end) and end not in (float("inf"), float("-inf"))
    ]
    return joined(given) or "any value"
