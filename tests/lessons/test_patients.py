import pytest

from cfx_core.tabular.training.examples import PATIENT
from pages.parts.learn.lessons import patients


def test_the_chart_of_risks_holds_the_factual_and_the_counterfactual():
    risks, result = patients.risks(PATIENT), patients.advise(PATIENT)
    before, after = (each.prediction.probabilities for each in (result, result.tweaks[0]))
    assert risks.loc["Low", "High"] == pytest.approx(before["diabetes"])
    assert risks.loc["Medium", "Average"] == pytest.approx(after["diabetes"])


@pytest.mark.parametrize("age", [20, 25, 36, 64, 80])
def test_the_first_step_advises_only_on_habits_that_it_shows(age):
    changes = patients.advise_on_habits(PATIENT | {"age": age}).tweaks[0].changes
    assert {change.feature for change in changes} <= set(patients.HABITS)


@pytest.mark.parametrize("level", patients.CASES)
def test_the_challenge_offers_the_proven_minimum_and_nothing_against_the_rules(level):
    patient = patients.CASES[level]
    best, offered = patients.advise(patient), patients.open_values(patient)
    assert best.status == "optimal"
    assert all(change.after in offered[change.feature] for change in best.tweaks[0].changes)
    assert all(patient[name] in values for name, values in offered.items())
    assert max(map(len, offered.values())) <= 15  # so that a finger can pick each
    assert not {"age", "gender"} & offered.keys()
    assert max(offered["sugary drinks a week"]) == patient["sugary drinks a week"]


def test_the_sturdy_answer_costs_more_and_holds_where_the_smallest_does_not():
    smallest, sturdy = patients.smallest_and_sturdy()["hardest"].values()
    assert sturdy.result.question.sturdy and not smallest.result.question.sturdy
    assert sturdy.result.tweaks[0].cost > smallest.result.tweaks[0].cost
    assert smallest.holds.accepting < sturdy.holds.accepting
