"""The lessons on the talk's patient: his risk, a challenge, other models, and an agent."""

from functools import cache, partial
from itertools import product
from typing import Any

import pandas as pd

from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular import Bundle, Feature, Record, Result, examples, train, wording

AT_RISK = "diabetes"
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
AGENT_CASES = CASES | {"hardest": examples.PATIENT | {"age": 66, _DRINKS: 9, "smoker": "Yes"}}
_OTHERS = {"Decision tree": ("tree", 0), "Boosted trees": ("gbdt", 0)} | {
    f"Forest, new sample {sample}": ("forest", sample) for sample in (1, 2, 3)
}


@cache
def clinic() -> Bundle:
    """The example's patients and their forest."""
    return examples.diabetes()


def features() -> dict[Any, Feature]:
    """The patients' features, by name."""
    return {feature.name: feature for feature in clinic().explainer.features}


def advise(patient: Record, min_probability: float | None = None) -> Result:
    """The smallest change that makes the forest predict no diabetes for `patient`."""
    bundle = clinic()
    return bundle.explainer.explain(
        patient, bundle.target, rules=bundle.rules, min_probability=min_probability
    )


def risks(patient: dict[str, Any]) -> pd.DataFrame:
    """The predicted risk at each exercise level (rows) and fat level (columns)."""
    exercise, fat = (features()[name].categories for name in ("exercise level", "fat level"))
    versions = pd.DataFrame(
        patient | {"exercise level": one, "fat level": other}
        for one, other in product(exercise, fat)
    )
    chances = _risk(clinic(), versions)
    return pd.DataFrame(chances.reshape(len(exercise), -1), list(exercise), list(fat))


def open_values(patient: dict[str, Any]) -> dict[Any, list[Any]]:
    """For each feature that the rules let change, the values that it may take."""
    return clinic().explainer.allowed_values(patient, clinic().rules)


@cache
def _other_model(name: str) -> Bundle:
    kind, sample = _OTHERS[name]
    return train(examples.synthetic_patients(seed=sample), "outcome", kind, suggest=False)


def other_models(progress: Progress = no_progress) -> dict[str, Bundle]:
    """Models that could as well have been chosen: other kinds, and other samples of patients."""
    models: dict[str, Bundle] = {}
    for name in _OTHERS:
        progress(len(models) / len(_OTHERS), "Training other models")
        models[name] = _other_model(name)
    return models


def second_opinions(models: dict[str, Bundle], patient: pd.Series) -> pd.Series:
    """The risk that each model predicts."""
    row = pd.DataFrame([patient.to_dict()])
    return pd.Series({name: _risk(bundle, row)[0] for name, bundle in models.items()})


def agents_games(progress: Progress = no_progress) -> dict[str, tuple[Result, Result]]:
    """For each of `AGENT_CASES`, the agent's result and the exact one. This imports torch."""
    bundle = clinic()
    bundle.explainer.prepare("rl", bundle.target, progress=progress)
    play = partial(bundle.explainer.explain, method="rl", rules=bundle.rules, time_limit=10)
    return {name: (play(case, bundle.target), advise(case)) for name, case in AGENT_CASES.items()}


def difference(before: pd.Series, after: pd.Series) -> str:
    """One move, in words."""
    return ", ".join(
        f"{name}: {wording.show(before[name])} → {wording.show(after[name])}"
        for name in before.index[before != after]
    )


def _risk(bundle: Bundle, rows: pd.DataFrame) -> Any:
    return bundle.model.predict_proba(rows)[:, list(bundle.model.classes_).index(AT_RISK)]
