from concurrent.futures import CancelledError
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest, RandomForestClassifier

import cfx_core as cfx
from tests.tabular.small_world import world


def test_each_rule_to_relax_is_enough_and_no_other_is(lender, applicant):
    rules = cfx.Rules(locked=["debt", "rate", "missed", "housing"], decrease_only=["income"])
    applicant |= {"income": 30_000}
    result = lender.explainer.explain(applicant, rules=rules)
    assert result.status == "impossible"
    (way,) = cfx.rules_to_relax(lender.explainer, result)
    assert (way.rules, way.words) == ((("decrease_only", "income"),), "let income go up")
    assert [change.feature for change in way.result.tweaks[0].changes] == ["income"]


def test_the_curve_rises_and_each_point_is_the_least_cost_of_its_probability(lender, applicant):
    explainer = lender.explainer
    curve = cfx.effort_curve(explainer, explainer.explain(applicant))
    assert len(curve) >= 4
    assert curve["probability"].is_monotonic_increasing and curve["cost"].is_monotonic_increasing
    for point in curve.itertuples():
        result = explainer.explain(applicant, min_probability=point.probability - 1e-9)
        assert result.tweaks[0].cost == pytest.approx(point.cost)


@pytest.mark.parametrize("follow_up", [cfx.effort_curve, cfx.rules_to_relax])
def test_a_follow_up_can_be_cancelled_in_the_middle_of_a_search(lender, applicant, follow_up):
    result = lender.explainer.explain(applicant, method="search", rules=cfx.Rules(locked=["rate"]))
    shares = []

    def cancel_once_under_way(share, doing):
        shares.append(share)
        if share > 0:
            raise CancelledError

    with pytest.raises(CancelledError):
        follow_up(lender.explainer, result, progress=cancel_once_under_way)
    assert shares[-1] < 0.1  # the share at which the curve's second search would start


def test_working_values_are_exactly_the_unbroken_run_that_works(lender, applicant):
    rules = cfx.Rules(steps={"debt": 100}, locked=["income"], ranges={"debt": (500, None)})
    result = lender.explainer.explain(applicant, rules=rules)
    record, values = result.tweaks[0].record, cfx.working_values(lender.explainer, result)

    def works(name, tried):
        return (
            lender.model.predict(pd.DataFrame([dict(record) | {name: v} for v in tried]))
            == "granted"
        )

    low, high = values["debt"]
    assert 500 <= low <= record["debt"] <= high and low < high
    assert works("debt", range(low, high + 1, 100)).all()
    assert not works("debt", [high + 100]).any()
    assert low == 500 or not works("debt", [low - 100]).any()


def test_evaluate_prices_and_predicts_an_edit(lender, applicant, loans):
    result = lender.explainer.explain(applicant)
    own = cfx.evaluate(lender.explainer, result, applicant | {"income": 112_000})
    assert own.prediction.outcome == "granted"
    assert own.cost == pytest.approx(0.5 + 60_000 / loans.income.std(ddof=0))


def test_typicality_is_the_isolation_forests_own_ranking(loans):
    features = loans[["income", "debt"]]
    model = RandomForestClassifier(8, random_state=0).fit(features, loans.decision)
    # CFX fits its isolation forest on these rows, in this order.
    rows = features.sample(frac=1, random_state=0).pipe(
        lambda rows: rows[model.predict(rows) == "granted"]
    )
    scores = IsolationForest(n_estimators=50, random_state=0).fit(rows).score_samples(rows)
    typicality = partial(cfx.TabularExplainer(model, features).typicality, target="granted")
    expected = pd.Series(scores).rank(method="max", pct=True)
    assert list(map(typicality, rows.head(40).to_dict("records"))) == pytest.approx(expected[:40])


def test_a_required_typicality_is_met_at_the_least_cost():
    small = world(None, False)
    model = RandomForestClassifier(8, random_state=0).fit(small.features, small.outcomes("two", 0))
    explainer = cfx.TabularExplainer(model, small.features, small.schema)
    is_good = model.predict(small.all_records) == 1
    shares = np.array(
        [explainer.typicality(each, 1) for each in small.all_records.to_dict("records")]
    )
    rules, dearer = cfx.Rules(min_typicality=0.6), 0
    for at in np.flatnonzero(~is_good)[::12]:
        costs, _ = small.brute_force(at, rules, "effort")
        result = explainer.explain(small.all_records.iloc[at], 1, rules=rules)
        assert result.status == "optimal"
        assert result.tweaks[0].cost == pytest.approx(costs[is_good & (shares >= 0.6)].min())
        assert explainer.typicality(result.tweaks[0].record, 1) >= 0.6
        dearer += result.tweaks[0].cost > costs[is_good].min() + 1e-9
    assert dearer >= 5
