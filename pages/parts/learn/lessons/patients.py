"""The lessons on the talk's patient: his risk, a challenge, sturdy advice, and an agent."""

from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular import Bundle, Feature, Holds, Record, Result, examples, wording

AT_RISK = "diabetes"
HABITS = ["exercise level", "fat level"]  # those that the talk changes
_DRINKS, _SLEEP = "sugary drinks a week", "hours of sleep"
# The challenge's patients, from easy to hard.
CASES: dict[str, dict[str, Any]] = {
    "easy": examples.PATIENT | {"age": 38, "fat level": "Average", _DRINKS: 10, "smoker": "Yes"},
    "medium": examples.PATIENT
    | {"age": 62, "gender": "Female", "exercise level": "Medium", _DRINKS: 7},
    "hard": examples.PATIENT
    | {"age": 58, "exercise level": "Medium", "fat level": "Average"}
    | {_DRINKS: 12, _SLEEP: 5.5, "smoker": "Yes"},
}
ALL_CASES = CASES | {"hardest": examples.PATIENT | {"age": 66, _DRINKS: 9, "smoker": "Yes"}}


class CheckedAdvice(NamedTuple):
    """An answer, and how many retrained models accept it too."""

    result: Result
    holds: Holds


@cache
def clinic() -> Bundle:
    """The example's patients and their forest."""
    return examples.diabetes()


def features() -> dict[Any, Feature]:
    """The patients' features, by name."""
    return {feature.name: feature for feature in clinic().explainer.features}


def advise(patient: Record, *, sturdy: bool = False) -> Result:
    """The smallest change that makes the forest predict no diabetes for `patient`."""
    bundle = clinic()
    return bundle.explainer.explain(patient, bundle.target, rules=bundle.rules, sturdy=sturdy)


def advise_on_habits(patient: Record) -> Result:
    """The smallest such change to `HABITS` alone."""
    bundle = clinic()
    rules = replace(bundle.rules, locked=[name for name in features() if name not in HABITS])
    return bundle.explainer.explain(patient, bundle.target, rules=rules)


def risks(patient: dict[str, Any]) -> pd.DataFrame:
    """The predicted risk at each exercise level (rows) and fat level (columns)."""
    exercise, fat = (features()[name].categories for name in HABITS)
    versions = pd.DataFrame(
        patient | {"exercise level": one, "fat level": other}
        for one, other in product(exercise, fat)
    )
    model = clinic().model
    chances = model.predict_proba(versions)[:, list(model.classes_).index(AT_RISK)]
    return pd.DataFrame(chances.reshape(len(exercise), -1), list(exercise), list(fat))


def open_values(patient: dict[str, Any]) -> dict[Any, list[Any]]:
    """For each feature that the rules let change, the values that the challenge offers."""
    values = clinic().explainer.allowed_values(patient, clinic().rules)
    # A finger cannot pick one of 60 tenths of an hour.
    values[_SLEEP] = [each for each in values[_SLEEP] if each % 0.5 == 0 or each == patient[_SLEEP]]
    return values


def smallest_and_sturdy(progress: Progress = no_progress) -> dict[str, dict[str, CheckedAdvice]]:
    """For each of `ALL_CASES`, its "smallest" and its "sturdy" answer."""
    bundle = clinic()
    bundle.explainer.refit(progress)

    def checked(result: Result) -> CheckedAdvice:
        [holds] = bundle.explainer.holds([result.tweaks[0].record], bundle.target)
        return CheckedAdvice(result, holds)

    return {
        name: {"smallest": checked(advise(case)), "sturdy": checked(advise(case, sturdy=True))}
        for name, case in ALL_CASES.items()
    }


def agents_games(progress: Progress = no_progress) -> dict[str, tuple[Result, Result]]:
    """For each of `ALL_CASES`, the agent's result and the exact one. This imports torch."""
    bundle = clinic()
    bundle.explainer.prepare("rl", bundle.target, progress=progress)
    play = partial(bundle.explainer.explain, method="rl", rules=bundle.rules, time_limit=10)
    return {name: (play(case, bundle.target), advise(case)) for name, case in ALL_CASES.items()}


def description(patient: Record) -> str:
    """Who the patient is, in a sentence."""
    return f"{patient['gender']}, aged {patient['age']}."


def difference(before: pd.Series, after: pd.Series) -> str:
    """One move, in words."""
    return ", ".join(
        f"{name}: {wording.show(before[name])} → {wording.show(after[name])}"
        for name in before.index[before != after]
    )
