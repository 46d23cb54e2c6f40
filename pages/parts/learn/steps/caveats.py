"""What a counterfactual does and does not tell you."""

import streamlit as st

from cfx_core.tabular import wording
from cfx_core.text import capital
from pages.parts.jobs import shared_job_result
from pages.parts.learn.layout import headline, html, notes, opening, risk_bars, synthetic
from pages.parts.learn.lessons import patients
from pages.parts.learn.step_controls import StepControls
from pages.parts.text import status_badge

_NOTES = {
    "It tells you": """
- **What this model would say** about a changed case. That much is checked.
- **Something to do**, in your own units, under the rules that you set.
- **What the model leans on.** Advice that makes no sense has found a fault in the model.
""",
    "It does not tell you": """
- **The cause.** A model learns what goes together. Acting on it may not change the real outcome.
- **That it will last.** The smallest answer sits on the border, which moves with each retraining.
  A sturdy one is likely to last, but not sure to.
- **The only way.** Another cost or another lock gives another answer.
- **That the model is fair.** Locking a feature hides its effect, and does not remove it.
""",
    "Where the field goes next": """
Both of the talk's methods look inside the model: at its paths, or its gradients. The talk ends by
asking for methods that need only its answers:

- an **agent** that learns by reward which feature to move, as in the next step;
- a **generator** that rewrites a record, while an anomaly detector keeps it realistic.

Try both under Compare in [Tweak a record](record).
""",
}


def draw(controls: StepControls) -> None:
    for_controls, for_picture = opening(
        "**A counterfactual explains one model, not the world.** Retrain the forest on other draws "
        "of its patients, and it may refuse its own advice. Then ask for the sturdy answer."
    )
    with for_controls:
        level = controls.level("Patient", patients.ALL_CASES, "hardest")
        kind = controls.choice(
            "Answer", "answer", ["smallest", "sturdy"], "smallest", format_func=capital
        )
    with for_picture:
        # In the server: it is done once for everyone, and takes no longer than a worker's start.
        if answers := shared_job_result("learn_sturdy", patients.smallest_and_sturdy):
            _draw_answer(answers[level], kind)
            synthetic(
                f"{patients.description(patients.ALL_CASES[level])} All patients are made up."
            )
    notes(_NOTES)


def _draw_answer(answers: dict[str, patients.CheckedAdvice], kind: str) -> None:
    result, holds = answers[kind]
    advice = result.tweaks[0]
    headline(f"The {kind} answer costs {advice.cost:.2f}, and {holds}.")
    st.markdown(f"**{capital(wording.all_advice(advice))}.**")
    html("votes.html", title="Retrained forests that accept it. No search saw these.", holds=holds)
    predictions = {"At first": result.prediction} | {
        capital(name): each.result.tweaks[0].prediction for name, each in answers.items()
    }
    risk_bars({name: each.probabilities[patients.AT_RISK] for name, each in predictions.items()})
    status_badge(result.status, wording.status_words(result.status, result.question))
    if meaning := wording.sturdy_words(result):
        st.caption(meaning)
