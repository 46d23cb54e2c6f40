"""The worked examples that the dashboard opens on."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_breast_cancer

from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.tabular.training.train import train

_EXERCISE, _FAT = ["Low", "Medium", "High"], ["Low", "Average", "High"]

# The first four values are the patient's in Silvestri's talk.
PATIENT = {
    "age": 45,
    "gender": "Male",
    "exercise level": "Low",
    "fat level": "High",
    "sugary drinks a week": 5,
    "hours of sleep": 6.8,
    "smoker": "No",
    "servings of vegetables": 2,
}


def synthetic_patients(count: int = 2000, seed: int = 0) -> pd.DataFrame:
    """Made-up people whose risk follows a made-up rule. It says nothing about real diabetes."""
    random = np.random.default_rng(seed)
    age, is_male = random.integers(20, 81, count), random.random(count) < 0.5
    exercise = random.choice(3, count, p=[0.4, 0.4, 0.2])
    fat = np.digitize(random.normal(0.3 - 0.3 * exercise, 1), [-0.7, 0.5])
    drinks = random.negative_binomial(3, 0.4, count).clip(0, 21)
    sleep = random.normal(7, 1, count).clip(4, 10).round(1)
    smokes, vegetables = random.random(count) < 0.22, random.poisson(2.5, count).clip(0, 8)
    log_odds = (
        0.06 * (age - 50)
        + 0.4 * is_male
        + np.array([1.7, -0.7, -0.8])[exercise]
        + np.array([-0.9, -0.8, 1.8])[fat]
        + 0.15 * (drinks - 4)
        + 0.5 * np.maximum(6.5 - sleep, 0)
        + 0.7 * smokes
        - 0.25 * (vegetables - 2.5)
    )
    columns = [
        age,
        np.where(is_male, "Male", "Female"),
        np.array(_EXERCISE)[exercise],
        np.array(_FAT)[fat],
        drinks,
        sleep,
        np.where(smokes, "Yes", "No"),
        vegetables,
    ]
    outcome = np.where(random.random(count) < expit(log_odds), "diabetes", "no diabetes")
    return pd.DataFrame(dict(zip(PATIENT, columns, strict=True))).assign(outcome=outcome)


def diabetes(kind: str = "forest", progress: Progress = no_progress) -> Bundle:
    """A model of this `kind` for the synthetic patients, with rules that suit them."""
    return replace(
        train(synthetic_patients(), "outcome", kind, suggest=False, progress=progress),
        schema=Schema(
            ordered={"exercise level": _EXERCISE, "fat level": _FAT, "smoker": ["No", "Yes"]},
            personal=["age", "gender"],
        ),
        rules=Rules(
            locked=["age", "gender"],
            increase_only=["exercise level", "servings of vegetables"],
            decrease_only=["fat level", "sugary drinks a week", "smoker"],
        ),
        target="no diabetes",
        is_synthetic=True,
    )


def breast_cancer(kind: str = "forest", progress: Progress = no_progress) -> Bundle:
    """Wisconsin Diagnostic Breast Cancer (Wolberg, Street and Mangasarian), from scikit-learn."""
    data = load_breast_cancer(as_frame=True)
    table = data.data.assign(diagnosis=data.target_names[data.target])
    bundle = train(table, "diagnosis", kind, suggest=False, progress=progress)
    return replace(bundle, target="benign")


def warm_up() -> None:
    """Compile the table kernels, which numba then keeps on disk."""
    explainer = diabetes("tree").explainer
    for method in ("exact", "epsilon"):
        explainer.explain(PATIENT, method=method)
    diabetes("logistic").explainer.explain(PATIENT, rules=Rules(min_typicality=0.1))
