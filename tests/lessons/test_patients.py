import pytest

from cfx_core.tabular.training.examples import PATIENT
from pages.parts.learn.lessons import patients


def test_the_chart_of_risks_holds_the_factual_and_the_counterfactual():
    risks, result = patients.risks(PATIENT), patients.advise(PATIENT)
    before, after = (each.prediction.probabilities for each in (result, result.tweaks[0]))
    assert risks.loc["Low", "High"] == pytest.approx(before["diabetes"])
    assert risks.loc["Medium", "Average"] == pytest.approx(after["diabetes"])


@pytest.mark.parametrize("level", patients.CASES)
def test_the_challenge_offers_the_proven_minimum_and_nothing_against_the_rules(level):
    patient = patients.CASES[level]
    best, offered = patients.advise(patient), patients.open_values(patient)
    assert best.status == "optimal"
    assert all(change.after in offered[change.feature] for change in best.tweaks[0].changes)
    assert all(patient[name] in values for name, values in offered.items())
    assert not {"age", "gender"} & offered.keys()
    assert max(offered["sugary drinks a week"]) == patient["sugary drinks a week"]


def test_advice_with_a_margin_carries_to_other_models_and_the_nearest_does_not():
    models = patients.other_models()
    nearest, safe = (
        patients.second_opinions(
            models, patients.advise(patients.CASES["hard"], aim).tweaks[0].record
        )
        for aim in (0.5, 0.8)
    )
    assert (nearest > 0.5).any()
    assert (safe < 0.5).all()
