"""What a counterfactual does and does not tell you."""

from cfx_core.tabular import wording
from cfx_core.text import capital
from cfx_core.workers import here_if_quick
from pages.parts.jobs import shared_job_result
from pages.parts.learn.layout import headline, notes, opening, risk_bars, synthetic
from pages.parts.learn.lessons import patients
from pages.parts.learn.step_controls import StepControls

_PATIENT = patients.CASES["hard"]
_NOTES = {
    "It tells you": """
- **What this model would say** about a changed case. That much is checked.
- **Something to do**, in your own units, under the rules that you set.
- **What the model leans on.** Advice that makes no sense has found a fault in the model.
""",
    "It does not tell you": """
- **The cause.** A model learns what goes together. Acting on it may not change the real outcome.
- **That it will last.** The nearest answer sits on the border, which moves with each retraining.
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
        "**A counterfactual explains one model, not the world.** Here the advice comes from one "
        "forest, and five other models of the same illness judge it. Ask for a safer margin."
    )
    with for_controls:
        most = controls.slider(
            "Bring the risk under", "risk", range(50, 15, -5), 50, format_func="{}%".format
        )
        result = patients.advise(_PATIENT, 1 - most / 100)
        synthetic("The patient is the hard one of the challenge. All patients are made up.")
    with for_picture:
        if models := shared_job_result("learn_models", here_if_quick(patients.other_models)):
            advice = result.tweaks[0]
            others = patients.second_opinions(models, advice.record)
            headline(
                f"{capital(wording.all_advice(advice))}, at a cost of {advice.cost:.2f}. "
                f"Of {len(others)} other models, {(others < 0.5).sum()} would agree."
            )
            own = advice.prediction.probabilities[patients.AT_RISK]
            risk_bars("opinions", {"<b>The advising forest</b>": own, **others}, height=340)
    notes(_NOTES)
