"""Why open the black box: the talk's patient, as he is and as he could be."""

import pandas as pd

from cfx_core.tabular import examples, wording
from cfx_core.text import capital, percent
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
        "A model judges the talk's patient. **What would have to be different for it to predict "
        "“no diabetes”?** Change his habits or his age, and see."
    )
    with for_controls:
        patient = dict(examples.PATIENT)
        for name in patients.HABITS:
            levels = patients.features()[name].categories
            patient[name] = controls.choice(capital(name), name.split()[0], levels, patient[name])
        patient["age"] = controls.slider("Age", "age", range(20, 81), patient["age"])
    result = patients.advise_on_habits(patient)
    with for_picture:
        risk = percent(result.prediction.probabilities[patients.AT_RISK])
        headline(f"At {patient['age']}, his risk is {risk}. {wording.sentence(result)}")
        cases = {"factual": result.record}
        if result.tweaks:
            cases["counterfactual"] = result.tweaks[0].record
        _draw_risks(patients.risks(patient), cases)
        synthetic("This forest learnt from made-up people.")
    notes(_NOTES)


def _draw_risks(risks: pd.DataFrame, cases: dict[str, pd.Series]) -> None:
    """A bar for each pair of habits, with the names of the `cases` on theirs."""
    names = {tuple(case[patients.HABITS]): name for name, case in cases.items()}
    bars, marks = {}, {}
    for (exercise, fat), risk in risks.stack().items():
        label = f"{exercise} exercise, {fat.lower()} fat"
        bars[label], marks[label] = risk, names.get((exercise, fat), "")
    risk_bars(bars, marks)
