"""Totals, ratios, "A is at most B" and special codes, against trying every possible record."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import cfx_core as cfx
from cfx_core.tabular import Formula

PARTS = ["ground", "upper", "tenure", "worked"]
FORMULAS = {"area": "ground + upper", "share": "round(upper / area, 2)"}
ORDER = [("tenure", "worked"), ("upper", "ground")]


@pytest.fixture(scope="module")
def grid():
    grid = pd.DataFrame(
        itertools.product(range(1, 11), range(9), range(7), range(7)), columns=PARTS
    )
    grid["area"] = grid.ground + grid.upper
    return grid.assign(share=Formula(FORMULAS["share"], grid)(grid))


@pytest.fixture(scope="module", params=["forest", "boosting", "logistic"])
def fitted(request, grid):
    features = grid.sample(700, random_state=0)
    merit = features.area / 4 + 3 * features.share + (features.tenure - features.worked) / 2
    outcomes = merit + np.random.default_rng(0).normal(0, 0.7, 700) > 4
    model = RandomForestClassifier(10, max_depth=6, random_state=0)
    if request.param == "boosting":
        model = HistGradientBoostingClassifier(max_iter=15, learning_rate=0.3)
    elif request.param == "logistic":
        model = LogisticRegression(max_iter=1000)
    return model.fit(features, outcomes), features


@pytest.mark.parametrize("derived", [FORMULAS, {}], ids=["formulas", "order only"])
@pytest.mark.parametrize("method", ["exact", "search", "epsilon"])
def test_answers_keep_every_tie_and_the_exact_one_is_the_cheapest(grid, fitted, derived, method):
    model, features = fitted
    explainer = cfx.TabularExplainer(model, features, cfx.Schema(derived=FORMULAS))
    if method not in explainer.methods:
        pytest.skip("it needs trees")
    is_good, random, answered = model.predict(grid), np.random.default_rng(1), 0
    if not derived:
        model = type(model)(**model.get_params()).fit(features[PARTS], model.predict(features))
        explainer, is_good = (
            cfx.TabularExplainer(model, features[PARTS]),
            model.predict(grid[PARTS]),
        )
    for turn, at in enumerate(
        random.choice(np.flatnonzero(~is_good), 12 if method == "exact" else 4)
    ):
        record, cost = grid.iloc[at], ["effort", "l1", "l2", "count"][turn % 4]
        locked = [name for name in [*PARTS, *derived] if random.random() < 0.2]
        order = [*ORDER, ("worked", "area")] if derived and turn % 3 == 0 else ORDER
        sizes = (grid[PARTS] - record[PARTS]).abs() / features[PARTS].std(ddof=0)
        costs = {
            "effort": (sizes + 0.5 * (sizes > 0)).sum(axis=1),
            "l1": sizes.sum(axis=1),
            "l2": np.sqrt((sizes**2).sum(axis=1)),
            "count": (sizes > 0).sum(axis=1),
        }[cost]
        is_allowed = is_good & (grid[locked] == record[locked]).all(axis=1)
        for low, high in order:
            is_allowed &= grid[low] - grid[high] <= max(record[low] - record[high], 0)
        rules = cfx.Rules(locked=locked, at_most=order)
        result = explainer.explain(
            record, True, method=method, cost=cost, rules=rules, time_limit=20
        )
        if method == "exact":
            assert result.status == ("optimal" if is_allowed.any() else "impossible")
        for tweak in result.tweaks:
            names = [*PARTS, *derived]
            assert is_allowed[(grid[names] == tweak.record[names]).all(axis=1)].tolist() == [True]
            assert method != "exact" or tweak.cost == pytest.approx(costs[is_allowed].min())
            answered += 1
    assert answered >= {"exact": 7, "search": 3, "epsilon": 0}[method]


@pytest.mark.parametrize(
    "text",
    [
        "a * b - 3",
        "a / b",
        "-(a + 2) / (b * b + 1) - round(b / 3)",
        "abs(a - b)",
        "max(a, -b) ** 2",
        "log(a) + min(a, b)",
        "round(a / 7, 1)",
    ],
)
def test_a_formulas_interval_and_plane_hold_all_its_values(text):
    formula, random = Formula(text, ["a", "b"]), np.random.default_rng(0)
    for ends in np.sort(random.integers(-4, 9, (40, 2, 2))).astype(float):
        points = np.array(list(itertools.product(*(np.linspace(*each, 9) for each in ends))))
        values = formula(pd.DataFrame(points, columns=["a", "b"]))
        box = dict(zip("ab", map(tuple, ends), strict=True))
        low, high = formula.interval(box)
        assert not ((values < low) | (values > high)).any()
        slopes, constant, error = formula.plane(box)
        if np.isfinite(error):
            assert not (np.abs(values - points @ slopes - constant) > error + 1e-9).any()


def test_a_tie_is_proven_without_steps_too(fitted):
    model, features = fitted
    explainer = cfx.TabularExplainer(
        model, features, cfx.Schema(derived={"area": FORMULAS["area"]})
    )
    record = features[~model.predict(features)].iloc[0]
    rules = cfx.Rules(round_values=False, locked=["share", "tenure", "worked"], at_most=ORDER)
    result = explainer.explain(record, True, rules=rules, time_limit=20)
    assert result.status in ("optimal", "impossible")


@pytest.fixture(scope="module")
def contacts():
    random = np.random.default_rng(0)
    days = np.where(random.random(400) < 0.6, 999, random.integers(0, 21, 400))
    features = pd.DataFrame({"days": days, "calls": random.integers(0, 30, 400)})
    outcomes = np.where(days == 999, features.calls > 10, features.calls > 27 - days // 10)
    model = RandomForestClassifier(10, random_state=0).fit(features, outcomes)
    return cfx.TabularExplainer(model, features, cfx.Schema(codes={"days": [999]}))


@pytest.mark.parametrize("method", ["exact", "epsilon", "search"])
def test_a_code_is_no_amount(contacts, method):
    assert contacts.features[0].high == 20 and contacts.features[0].spread < 7
    never = contacts.explain({"days": 999, "calls": 15}, False, method=method)
    assert (never.tweaks[0].record["days"], never.outliers) == (999, ())
    rules = cfx.Rules(locked=["calls"])
    assert not contacts.explain({"days": 20, "calls": 15}, True, method=method, rules=rules).tweaks


def test_a_new_rare_value_is_carried_through_and_never_advised(lender, applicant):
    explainer = lender.with_schema(cfx.Schema(open_ended=["housing"])).explainer
    result = explainer.explain(applicant | {"housing": "boat"}, rules=cfx.Rules(locked="housing"))
    assert result.status == "optimal" and result.tweaks[0].record["housing"] == "boat"
    assert lender.model.predict(pd.DataFrame([result.tweaks[0].record])) == "granted"
    only_new = cfx.Rules(allowed={"housing": explainer.features[-1].categories[-1]})
    assert explainer.explain(applicant, rules=only_new).status == "impossible"


def test_a_blank_or_broken_record_gets_no_verdict_and_an_odd_one_is_marked(lender, applicant):
    records = pd.DataFrame(
        [
            applicant,
            dict.fromkeys(applicant),
            applicant | {"debt": None},
            applicant | {"missed": -4},
        ]
    )
    usual, blank, broken, odd = cfx.explain_batch(lender.explainer, records, "granted").results
    assert (usual.outliers, odd.outliers) == ((), ("missed",))
    assert str(blank) == "The record is blank." and "no value for 'debt'" in str(broken)


def test_the_smallest_set_of_rules_to_relax_gives_the_answer_that_it_promises():
    from cfx_core.tabular import examples

    bundle = examples.diabetes()
    locked = [*bundle.rules.locked, "exercise level", "fat level"]
    rules = cfx.Rules(**vars(bundle.rules) | {"locked": locked, "max_changes": 2})
    explainer = bundle.with_schema(
        cfx.Schema(ordered=bundle.schema.ordered, personal=["age", "gender"])
    ).explainer
    stuck = explainer.explain(examples.PATIENT, rules=rules, min_probability=0.7)
    ways = cfx.rules_to_relax(explainer, stuck)
    assert stuck.status == "impossible" and {len(way.rules) for way in ways} == {2}
    assert "unlock exercise level and unlock fat level" in [way.words for way in ways]
    for way in ways:
        assert "age" not in way.words
        assert explainer.ask(examples.PATIENT, way.result.question).status == "optimal"
