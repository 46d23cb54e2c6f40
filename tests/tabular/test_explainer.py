import doctest
from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import cfx_core as cfx
from cfx_core.status import TIMED_OUT
from cfx_core.tabular import METHODS, Question, explainer, wording
from cfx_core.tabular.methods.base import Proposal


def test_the_docstring_example_runs():
    failed, tried = doctest.testmod(explainer)
    assert tried and not failed


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        make_pipeline(StandardScaler(), DecisionTreeClassifier()),
        XGBClassifier(n_estimators=3, n_jobs=1),
        LGBMClassifier(n_estimators=3, learning_rate=1, verbose=-1, n_jobs=1),
    ],
    ids=["tree", "scaled", "xgboost", "lightgbm"],
)
@pytest.mark.parametrize("start", [0, -1])
def test_without_rounding_the_answer_is_just_past_the_true_edge(model, start):
    features = pd.DataFrame({"x": np.linspace(0.1, 77.7, 200)})
    model.fit(features, (features.x > 31).astype(int))
    record, rules = features.iloc[start], cfx.Rules(round_values=False)
    x = cfx.TabularExplainer(model, features).explain(record, rules=rules).tweaks[0].record["x"]
    a_hair_short = x + np.sign(record["x"] - x) * 1e-9
    assert len(set(model.predict(pd.DataFrame({"x": [x, a_hair_short]})))) == 2


@pytest.mark.parametrize(
    ("values", "step"),
    [
        ([1, 5, 9], 1),
        ([1.0, 2.5, 0.3], 0.1),
        (np.array([0.1, 0.25, 7], np.float32), 0.01),
        (np.random.default_rng(0).normal(0, 120, 50), 0.1),
        (np.random.default_rng(0).normal(0, 1e-9, 50), 1e-12),
    ],
)
def test_natural_steps(values, step):
    features = pd.DataFrame({"x": values})
    model = DecisionTreeClassifier().fit(features, np.arange(len(values)) % 2)
    assert cfx.TabularExplainer(model, features).features[0].step == pytest.approx(step, abs=0)


def test_a_hard_question_ends_with_a_valid_answer_and_an_honest_bound(clock):
    features, digits = load_digits(return_X_y=True, as_frame=True)
    model = RandomForestClassifier(12, random_state=0).fit(features, digits)
    explain = cfx.TabularExplainer(model, features).explain
    patient = explain(features.iloc[0], 1, time_limit=60, cost="l1")
    hurried = explain(features.iloc[0], 1, time_limit=0.03, cost="l1")
    assert (hurried.status, patient.status) == ("best_found", "optimal")
    assert hurried.lower_bound <= patient.tweaks[0].cost <= hurried.tweaks[0].cost
    assert model.predict(hurried.tweaks[0].record.to_frame().T) == [1]
    assert not hurried.timed_out


def test_a_result_says_when_the_clock_ended_its_search(clock):
    def on_a_slow_machine(share, text):
        clock.now += 1.0

    features, digits = load_digits(return_X_y=True, as_frame=True)
    model = RandomForestClassifier(12, random_state=0).fit(features, digits)
    explainer = cfx.TabularExplainer(model, features)
    late = explainer.ask(features.iloc[0], Question(1, cost="l1"), on_a_slow_machine)
    assert late.status == "best_found" and late.timed_out
    assert TIMED_OUT in wording.notes(late)
    assert cfx.effort_curve(explainer, late, progress=on_a_slow_machine).attrs["timed_out"]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"rate": 0.2}, "not_found"),
        ({"income": 119_000}, "not_found"),
        ({"debt": 0, "missed": 0}, "optimal"),
    ],
    ids=["no flip", "breaks a lock", "fine"],
)
def test_any_method_is_held_to_the_model_and_the_rules(
    lender, applicant, change, status, monkeypatch
):
    class Boastful(METHODS["exact"]):
        name = "boastful"

        def propose(self, question):
            return Proposal([self.predictor.encode(applicant | change)], proven=True)

    monkeypatch.setitem(METHODS, "boastful", Boastful)
    explain = cfx.TabularExplainer(lender.model, lender.features).explain
    result = explain(applicant, method="boastful", rules=cfx.Rules(locked=["income"]))
    assert (result.status, len(result.tweaks)) == (status, status == "optimal")


def test_progress_can_stop_a_search(lender, applicant):
    def stop(share, doing):
        raise CancelledError

    with pytest.raises(CancelledError):
        lender.explainer.ask(applicant, Question(), stop)


def test_many_rows_are_predicted_as_single_ones_are(lender, loans):
    records = loans.head(30).astype(object)
    records.loc[3, "housing"], records.loc[4, "debt"], records.loc[5, "debt"] = (
        "boat",
        "lots",
        "900",
    )
    predictions = lender.explainer.predict_each(records)
    assert [str(each)[:20] for each in predictions[3:5]] == [
        "'housing' is 'boat',",
        "'debt' must be an or",
    ]
    good = [at for at in range(30) if at not in (3, 4)]
    assert [predictions[at] for at in good] == [
        lender.explainer.predict(records.iloc[at]) for at in good
    ]
    refused = [at for at in good if predictions[at].outcome == "refused"]
    assert lender.explainer.rows_lacking(records, "granted") == refused != good


class Cautious(RandomForestClassifier):
    def predict_proba(self, rows):
        return super().predict_proba(rows) * 0.9 + 0.05


class Choosy(RandomForestClassifier):
    def predict(self, rows):
        return self.classes_[(self.predict_proba(rows)[:, 1] > 0.9).astype(int)]


@pytest.mark.parametrize("kind", [Cautious, Choosy])
def test_nothing_is_proven_about_a_model_that_is_not_its_trees(loans, applicant, kind):
    features = loans[["income", "debt"]]
    model = kind(10, random_state=0).fit(features, loans.decision == "granted")
    result = cfx.TabularExplainer(model, features).explain(applicant | {"income": 20_000}, True)
    assert result.status in ("best_found", "not_found")
    assert result.lower_bound is None
    assert all(model.predict(pd.DataFrame([each.record[list(features)]])) for each in result.tweaks)


def test_early_stopping_counts_only_the_trees_that_predict_uses(loans, applicant):
    features, outcomes = loans[["income", "debt", "rate"]], loans.decision == "granted"
    model = XGBClassifier(early_stopping_rounds=5, n_jobs=1)
    model.fit(
        features[:300], outcomes[:300], eval_set=[(features[300:], outcomes[300:])], verbose=0
    )
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    for each in (model, model.get_booster()):
        result = cfx.TabularExplainer(each, features).explain(applicant)
        assert result.status == "optimal"
        assert model.predict(pd.DataFrame([result.tweaks[0].record[list(features)]]).astype(float))


def test_a_finished_search_and_a_model_fitted_on_arrays(loans):
    rows = loans[["income", "debt"]].to_numpy()
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [2, 4]}).fit(rows, loans.decision)
    result = cfx.TabularExplainer(search, rows).explain(dict(enumerate(rows[0])))
    assert result.status == "optimal"
    assert search.predict([result.tweaks[0].record]) != search.predict(rows[:1])


def test_a_record_of_numbers_comes_back_in_a_type_that_boosters_take(loans):
    features = loans[["income", "debt", "rate"]]
    model = XGBClassifier(n_estimators=9, n_jobs=1).fit(features, loans.decision == "granted")
    explainer = cfx.TabularExplainer(model, features)
    for record in (features.iloc[0], features.head(1), features.to_dict("records")[0]):
        changed = explainer.explain(record).tweaks[0].record.to_frame().T
        assert model.predict(changed) != model.predict(features.head(1))


@pytest.mark.parametrize("unknown", ["ignore", "error"])
@pytest.mark.parametrize("given", [None, np.nan, ""])
def test_an_empty_category_reaches_the_model_as_it_did_in_training(loans, unknown, given):
    features = loans[["income", "housing"]].astype({"housing": object})
    features.loc[loans.housing == "None", "housing"] = None
    outcomes = loans.income > np.where(features.housing.isna(), 100_000, 30_000)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown=unknown), ["housing"]), remainder="passthrough"
    )
    model = make_pipeline(encoder, DecisionTreeClassifier()).fit(features, outcomes)
    result = cfx.TabularExplainer(model, features).explain(
        {"income": 50_000, "housing": given}, True
    )
    assert result.status == "optimal" and result.tweaks[0].record["income"] > 99_000
    assert model.predict(result.tweaks[0].record.to_frame().T)


@pytest.mark.parametrize("has_id", [True, False])
def test_text_that_a_pipeline_drops_is_carried_through(loans, has_id):
    features = pd.concat([loans[["income", "debt"]]] * 3).assign(id=[f"c{n}" for n in range(1500)])
    columns = make_column_transformer(("passthrough", ["income", "debt"]))
    model = make_pipeline(columns, DecisionTreeClassifier()).fit(features, [*loans.decision] * 3)
    explainer = cfx.TabularExplainer(model, features if has_id else features.drop(columns="id"))
    result = explainer.explain({"id": "new", "income": 20_000, "debt": 30_000})
    assert result.status == "optimal" and result.tweaks[0].record["id"] == "new"


def test_inputs_are_left_as_they_were(lender, loans):
    record = loans.iloc[0].copy()
    assert lender.explainer.explain(record).tweaks
    assert record.equals(loans.iloc[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "maybe"}, "never predicts 'maybe'.*'granted', 'refused'"),
        ({"method": "magic"}, "Unknown method 'magic'"),
        ({"cost": "cosine"}, "'cosine'.*'effort'"),
        ({"min_probability": 60}, "from 0 to 1"),
        ({"alternatives": 0}, "alternatives"),
        ({"time_limit": -1}, "time limit"),
        ({"rules": cfx.Rules(locked=["salary"])}, "no feature 'salary'"),
        ({"rules": cfx.Rules(increase_only=["housing"])}, "needs an order"),
        ({"rules": cfx.Rules(ranges={"debt": (9, 1)})}, "ends before it starts"),
        ({"rules": cfx.Rules(allowed={"housing": ["boat"]})}, "'boat'"),
        ({"rules": cfx.Rules(allowed={"debt": [1]})}, "is a number"),
        ({"rules": cfx.Rules(steps={"housing": 1})}, "cannot have a step"),
        ({"record": {"income": 1}}, "lacks a column.*'debt'"),
        ({"rules": {"locked": ["debt"]}}, "must be a cfx.Rules"),
        ({"record": [1, 2]}, "must be a Series"),
    ],
)
def test_bad_questions_name_the_cause(lender, applicant, settings, message):
    with pytest.raises(cfx.InputError, match=message):
        lender.explainer.explain(**{"record": applicant} | settings)


@pytest.mark.parametrize("value", ["lots", np.inf, 1e40])
def test_a_cell_that_is_no_ordinary_number_is_named(lender, applicant, value):
    with pytest.raises(cfx.InputError, match="'debt' must be an ordinary number"):
        lender.explainer.explain(applicant | {"debt": value})


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVC(), "not a tree model.*needs trees or a linear model"),
        (make_pipeline(PCA(), DecisionTreeClassifier()), "PCA step"),
    ],
)
def test_models_that_cannot_be_read_say_so(loans, model, message):
    features = loans[["missed", "rate"]]
    explainer = cfx.TabularExplainer(model.fit(features, loans.decision), features)
    assert explainer.methods == ["search", "rl", "generative"]
    with pytest.raises(cfx.InputError, match=f"{message}.*choose from 'search'"):
        explainer.explain(features.iloc[0], method="exact")


def test_a_model_that_does_not_fit_the_table_says_so(lender, loans):
    with pytest.raises(cfx.InputError, match="lacks: 'debt'"):
        cfx.TabularExplainer(lender.model, loans.drop(columns="debt"))
    with pytest.raises(cfx.InputError, match="not been trained"):
        cfx.TabularExplainer(RandomForestRegressor(), loans)


@pytest.mark.parametrize(
    "formula", ["__import__('os')", "debt.real", "debt +", "salary * 2", "rate"]
)
def test_formulas_are_arithmetic_on_other_columns_and_nothing_else(lender, formula):
    with pytest.raises(cfx.InputError, match="formula"):
        cfx.TabularExplainer(lender.model, lender.features, cfx.Schema(derived={"rate": formula}))
