"""Linear models, under random rules, against trying every possible record."""

from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn import linear_model, preprocessing, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

import cfx_core as cfx
from cfx_core.tabular import Question, examples
from tests.tabular import test_brute_force
from tests.tabular.small_world import world
from tests.tabular.test_brute_force import one_hot, ordinal

LOGISTIC = linear_model.LogisticRegression
MODELS = [
    (LOGISTIC(), "two"),
    (LOGISTIC(), "many"),
    (linear_model.RidgeClassifier(), "many"),
    (linear_model.SGDClassifier(loss="log_loss", alpha=0.01, random_state=0), "two"),
    (LinearDiscriminantAnalysis(), "many"),
    (svm.LinearSVC(), "many"),
    (svm.SVC(kernel="linear"), "two"),
    (linear_model.Ridge(), "number"),
    (linear_model.PoissonRegressor(alpha=0.01), "number"),
    (CalibratedClassifierCV(svm.LinearSVC(), cv=2, ensemble=False), "two"),
    (FixedThresholdClassifier(LOGISTIC(), threshold=0.65), "two"),
    (TransformedTargetRegressor(linear_model.Ridge(), func=np.log, inverse_func=np.exp), "number"),
]


def just_beside(outputs, quantile, random):
    """Nearer to an output than CFX can tell. Its very last bits vary with the rows around it."""
    return float(
        np.quantile(outputs, quantile, method="nearest") * (1 + random.choice([-1, 1]) * 1e-13)
    )


hold_to_brute_force = partial(test_brute_force.hold_to_brute_force, near=just_beside)


@pytest.mark.parametrize(("model", "kind"), MODELS, ids=lambda each: str(each).partition("(")[0])
def test_every_family_in_a_pipeline(model, kind):
    hold_to_brute_force(one_hot(model), world("str", True), kind, seed=1, questions=10)


@pytest.mark.parametrize("kind", ["two", "many"])
def test_bare_and_behind_other_encoders(kind):
    hold_to_brute_force(LOGISTIC(max_iter=500), world(None, False), kind, seed=2, questions=30)
    hold_to_brute_force(ordinal(LOGISTIC()), world("str", True), kind, seed=3, questions=8)


def test_a_table_of_32_bit_floats_is_judged_in_32_bits():
    small = copy(world(None, False))
    small.all_records, small.features = small.all_records.astype("f4"), small.features.astype("f4")
    explainer, predicted = fitted(make_pipeline(preprocessing.StandardScaler(), LOGISTIC()), small)
    for at in np.flatnonzero(predicted == 0)[::20]:
        result = explainer.explain(small.all_records.iloc[[at]], 1)
        costs, _ = small.brute_force(at, cfx.Rules(), "effort")
        assert result.status == "optimal"
        assert result.tweaks[0].cost == pytest.approx(costs[predicted == 1].min())


def fitted(model, small, kind="two"):
    outcomes = small.outcomes(kind, 1)
    model.fit(small.features, outcomes)
    explainer = cfx.TabularExplainer(model, small.features, small.schema, outcomes=outcomes)
    return explainer, model.predict(small.all_records)


def test_a_typical_answer_is_the_cheapest_typical_one():
    small = world("str", True)
    explainer, predicted = fitted(one_hot(LOGISTIC()), small)
    rows = explainer.method_for(Question()).predictor.space.encode_table(small.all_records)
    typicality = explainer.method_for(Question()).reference.typicality(1).of(rows)
    random, dearer = np.random.default_rng(0), 0
    for turn, at in enumerate(random.choice(np.flatnonzero(predicted == 0), 24)):
        rules = replace(small.random_rules(random), min_typicality=random.choice([0.2, 0.5, 0.8]))
        cost = ["effort", "l1", "l2", "count"][turn % 4]
        result = explainer.explain(small.all_records.iloc[[at]], 1, cost=cost, rules=rules)
        costs = np.where(predicted == 1, small.brute_force(at, rules, cost)[0], np.inf)
        least = costs[typicality >= rules.min_typicality].min()
        assert result.status == ("optimal" if least < np.inf else "impossible")
        assert (result.tweaks[0].cost if result.tweaks else np.inf) == pytest.approx(least)
        dearer += costs.min() < least < np.inf
    assert dearer >= 8


@pytest.fixture(scope="module")
def cloud():
    """Synthetic: eight numbers with no steps to speak of, and four classes."""
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.normal(size=(400, 8)) * 10.0 ** np.arange(-3, 5))
    standard = features / features.std(ddof=0)
    return features, (standard @ random.normal(size=(8, 4))).to_numpy().argmax(axis=1)


def test_without_steps_the_l1_answer_is_that_of_a_linear_program(cloud):
    features, outcomes = cloud
    model = make_pipeline(preprocessing.StandardScaler(), LOGISTIC()).fit(features, outcomes)
    explainer, standard = cfx.TabularExplainer(model, features), model[0].transform(features)
    leads = model[1].coef_[0] - model[1].coef_[1:]
    for at in np.flatnonzero(model.predict(features) != 0)[:10]:
        scores, own = model.decision_function(features.iloc[[at]])[0], standard[at]
        room = np.append(standard.max(axis=0) - own, own - standard.min(axis=0))
        moves = np.hstack([-leads, leads]), scores[0] - scores[1:]
        least = linprog(np.ones(16), *moves, bounds=[(0, each) for each in room]).fun
        rules = cfx.Rules(round_values=False)
        result = explainer.explain(features.iloc[at], 0, cost="l1", rules=rules)
        assert result.status == "optimal" and result.tweaks[0].cost == pytest.approx(least)


@pytest.mark.parametrize("float_type", ["f8", "f4"])
def test_without_steps_the_l2_answer_is_the_distance_to_the_line(cloud, float_type):
    features, outcomes = cloud[0].astype(float_type), cloud[1] < 2
    model = make_pipeline(preprocessing.StandardScaler(), LOGISTIC()).fit(features, outcomes)
    explainer = cfx.TabularExplainer(model, features)
    distances = -model.decision_function(features) / np.linalg.norm(model[1].coef_)
    rules = cfx.Rules(round_values=False, ranges=dict.fromkeys(features, (-1e5, 1e5)))
    for at in np.flatnonzero(distances > 0.1)[:10]:
        result = explainer.explain(features.iloc[at], True, cost="l2", rules=rules)
        assert result.status == "optimal"
        tolerance = 1e-6 if float_type == "f8" else 1e-3
        assert result.tweaks[0].cost == pytest.approx(distances[at], rel=tolerance)


class Contrary(LOGISTIC):
    def decision_function(self, rows):
        return super().decision_function(rows) - 1


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (make_pipeline(preprocessing.FunctionTransformer(np.log1p), LOGISTIC()), "two"),
        (make_pipeline(preprocessing.MinMaxScaler(clip=True), LOGISTIC()), "two"),
        (make_pipeline(preprocessing.PolynomialFeatures(), linear_model.RidgeClassifier()), "two"),
        (Contrary(), "two"),
        (svm.SVC(kernel="linear"), "many"),
        (CalibratedClassifierCV(svm.LinearSVC(), cv=2), "two"),
    ],
    ids=["logarithm", "clipped", "products", "subclass", "votes in pairs", "two calibrators"],
)
def test_what_is_no_linear_sum_is_searched(model, kind):
    explainer, _ = fitted(model, world(None, False), kind)
    assert explainer.methods[0] == "search" and "exact" not in explainer.methods


def test_a_probability_that_is_no_softmax_is_searched_and_its_class_is_proven():
    small = world(None, False)
    model = linear_model.SGDClassifier(loss="log_loss", alpha=0.05, random_state=0)
    explainer, predicted = fitted(model, small, "many")
    record = small.all_records[predicted != 2].iloc[0]
    assert explainer.explain(record, 2).status == "optimal"
    least = np.quantile(model.predict_proba(small.all_records)[:, 2], 0.9)
    for sturdy in (False, True):
        result = explainer.explain(record, 2, min_probability=least, sturdy=sturdy)
        assert (
            result.status == "best_found" and result.tweaks[0].prediction.probabilities[2] >= least
        )


def test_probabilities_of_0_and_1_are_not_taken_for_a_softmax():
    features = pd.DataFrame({"x": np.repeat([-900, 900], 20)})
    model = linear_model.SGDClassifier(loss="modified_huber", tol=None, max_iter=1)
    model.fit(features, features.x > 0)
    model.coef_[:], model.intercept_[:] = 0.1, 0
    result = cfx.TabularExplainer(model, features).explain({"x": -900}, True, min_probability=0.87)
    assert (result.status, result.tweaks[0].record["x"]) == ("best_found", 8)


def test_a_formula_that_is_a_function_is_followed_with_no_proof(cloud):
    features = cloud[0].iloc[:, 3:6].set_axis(list("abc"), axis=1).eval("both = a * b")
    model = LOGISTIC(max_iter=500).fit(features, features.both + features.c / 9 > 5)
    schema = cfx.Schema(derived={"both": lambda rows: rows.a * rows.b})
    explain = cfx.TabularExplainer(model, features, schema).explain
    record = features[~model.predict(features)].iloc[0]
    result = explain(record, True, rules=cfx.Rules(locked=["c"]))
    answer = result.tweaks[0].record
    assert result.status == "best_found" and answer.both == answer.a * answer.b


def test_the_model_that_cfx_trains_is_proven_after_saving_too(loans, applicant, tmp_path):
    trained = cfx.train(loans, "decision", "logistic")
    cfx.save_bundle(trained, tmp_path / "bank.cfx")
    explainer = cfx.load_bundle(tmp_path / "bank.cfx").explainer
    assert explainer.methods[0] == "exact" and "epsilon" not in explainer.methods
    result = explainer.explain(applicant)
    assert result.status == "optimal"
    assert result.tweaks[0].cost == trained.explainer.explain(applicant).tweaks[0].cost
    assert set(cfx.effort_curve(explainer, result).status) == {"optimal"}
    for change in result.tweaks[0].chosen:
        assert (
            result.tweaks[0].record[change.feature]
            in cfx.working_values(explainer, result)[change.feature]
        )


def test_of_ordered_categories_the_nearest_that_works_is_advised():
    result = examples.diabetes("logistic").explainer.explain(examples.PATIENT)
    advised = {change.feature: change.after for change in result.tweaks[0].changes}
    assert result.status == "optimal"
    assert advised == {"exercise level": "Medium", "fat level": "Average"}
