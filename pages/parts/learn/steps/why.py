"""Why open the black box: the talk's patient, as he is and as he could be."""

import pandas as pd
import streamlit as st

from cfx_core.tabular import examples, wording
from cfx_core.text import percent
from pages.parts.learn.layout import headline, notes, opening, risk_bars, synthetic
from pages.parts.learn.lessons import patients
from pages.parts.learn.step_controls import StepControls

_NOTES = {
    "Why open the box?": """
Models decide on loans, jobs and treatments. A hundred trees can be right far more often than one
rule, but nobody can read them.

The person who is refused wants to know what to do next. The builder wants to catch a model that
is right for the wrong reason. *Explainable AI* is the work of answering both.
""",
    "Factual and counterfactual": r"""
The **factual** is the case $x$ as it is. A **counterfactual** is a case $x'$ that the same model
$f$ judges otherwise. We want the nearest, by a cost $\delta$ of getting there:

$$
x' = \arg\min_{z \,:\, f(z) \ne f(x)} \delta(x, z)
$$

The difference $x' - x$ is the explanation. The next steps find it for forests, then for graphs.
""",
}


def draw(controls: StepControls) -> None:
    for_controls, for_picture = opening(
        "A model predicts diabetes for the talk's patient, a man of 45. "
        "**What would have to be different for it to say no?** Change his habits and see."
    )
    with for_controls:
        patient = examples.PATIENT | {
            name: controls.choice(
                name.capitalize(), name.split()[0], levels, examples.PATIENT[name]
            )
            for name in ("exercise level", "fat level")
            if (levels := patients.features()[name].categories)
        }
        patient["age"] = controls.slider("Age", "age", range(20, 81), examples.PATIENT["age"])
        synthetic("This forest learnt from made-up people.")
    result = patients.advise(patient)
    with for_picture:
        headline(wording.sentence(result))
        risk = percent(result.prediction.probabilities[patients.AT_RISK])
        st.markdown(f"As he is, it predicts **{result.prediction.outcome}**, at a risk of {risk}.")
        cases = {"factual": result.record}
        if result.tweaks:
            cases["counterfactual"] = result.tweaks[0].record
        _draw_risks(patients.risks(patient), cases)
    notes(_NOTES)


def _draw_risks(risks: pd.DataFrame, cases: dict[str, pd.Series]) -> None:
    """A bar for each pair of habits. A case is named on its bar if it differs in nothing else."""
    habits = ["exercise level", "fat level"]
    names = {
        tuple(case[habits]): name
        for name, case in cases.items()
        if case.drop(habits).equals(cases["factual"].drop(habits))
    }
    bars, marks = {}, {}
    for (exercise, fat), risk in risks.stack().items():
        label = f"{exercise} exercise, {fat.lower()} fat"
        bars[label], marks[label] = risk, names.get((exercise, fat), "")
    risk_bars("risks", bars, height=390, marks=marks)
