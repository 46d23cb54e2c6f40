"""A challenge: flip a record by hand, then compare with the proven minimum."""

from typing import Any

import streamlit as st

from cfx_core.tabular import Result, Tweak, evaluate, wording
from cfx_core.text import capital, percent
from pages.parts.learn.layout import headline, notes, risk_bars, synthetic
from pages.parts.learn.lessons import patients
from pages.parts.learn.step_controls import StepControls
from pages.parts.memory import remembered
from pages.parts.text import status_badge

_NOTES = {
    "The cost": r"""
$$
\delta(x, x') = \sum_{i \text{ changed}} \Big( \tfrac12 + \frac{|x'_i - x_i|}{\sigma_i} \Big)
$$

Each change costs one half, plus its size in standard deviations $\sigma_i$. A change of category
has size 1. Age and gender are locked, and no habit but sleep may get worse.
""",
    "How the minimum is proven": """
The thresholds of the trees cut the space into boxes. The exact search splits boxes, and drops one
as soon as even its best leaves could not flip the forest for less than the best answer so far.
When no box is left, nothing cheaper exists.
""",
}


def draw(controls: StepControls) -> None:
    st.markdown("**Make the model predict “no diabetes”, at as low a cost as you can.**")
    for_controls, for_picture = st.columns([4, 5], gap="medium")
    with for_controls.container(gap="xsmall"):
        level = controls.level("Patient", patients.CASES)
        patient = patients.CASES[level]
        st.markdown(patients.description(patient))
        changed = patient | _choose_habits(controls, patient)
    best = remembered("learn_flip", level, lambda: patients.advise(patient))
    own, least = evaluate(patients.clinic().explainer, best, changed), best.tweaks[0]
    with for_picture.container(gap="xsmall"):
        for_headline = st.container()
        words, shown = _score(own, best), {"At first": best.prediction, "Yours": own.prediction}
        if controls.switch("Show the proven minimum", "reveal"):
            st.markdown(f"{capital(wording.all_advice(least))}.")
            status_badge(best.status)
            words += f" The minimum costs {least.cost:.2f}."
            shown["Minimum"] = least.prediction
        with for_headline:
            headline(words)
        risks = {name: each.probabilities[patients.AT_RISK] for name, each in shown.items()}
        risk_bars(risks)
        st.markdown(
            f"**Yours costs {own.cost:.2f}.** {capital(wording.all_advice(own) or 'no change')}."
        )
        synthetic("Made-up patients, and a made-up rule for their risk.")
    notes(_NOTES)


def _choose_habits(controls: StepControls, patient: dict[str, Any]) -> dict[str, Any]:
    """A control for each feature that may change, with the values that the rules allow."""
    chosen = {}
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        for name, values in patients.open_values(patient).items():
            key = name.replace(" ", "_")
            chosen[name] = controls.slider(capital(name), key, values, patient[name], width=155)
    return chosen


def _score(own: Tweak, best: Result) -> str:
    if own.prediction.outcome != best.target:
        predicts = "still predicts" if own.changes else "predicts"
        risk = percent(own.prediction.probabilities[patients.AT_RISK])
        return f"The model {predicts} “{own.prediction.outcome}”, at a risk of {risk}."
    done = f"Flipped at a cost of {own.cost:.2f}"
    if own.cost <= best.tweaks[0].cost + 1e-9:
        return f":green[:material/trophy:] {done}: that is the proven minimum."
    return f"{done}. It can be done for less."
