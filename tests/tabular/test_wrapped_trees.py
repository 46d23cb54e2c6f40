"""Trees behind thresholds, calibrators and transforms, and their averages, against brute force."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import ensemble
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)

import cfx_core as cfx
from cfx_core.tabular.training.adoption import adopt
from tests.tabular.answers import assert_answers_hold
from tests.tabular.small_world import world
from tests.tabular.test_brute_force import FAMILIES, hold_to_brute_force, one_hot
from tests.tabular.test_model_files import load, saved_and_opened

check = partial(hold_to_brute_force, questions=8)
fixed = FixedThresholdClassifier
tuned = partial(TunedThresholdClassifierCV, cv=2, thresholds=9)


def classifier(family, **settings):
    return FAMILIES[family][0]().set_params(**settings)


def regressor(family):
    return FAMILIES[family][1]()


def calibrated(model, method):
    return CalibratedClassifierCV(model, method=method, cv=2, ensemble=False)


def vote(*members, **settings):
    named = [(f"member {at}", each) for at, each in enumerate(members)]
    if hasattr(members[0], "predict_proba"):
        return ensemble.VotingClassifier(named, **{"voting": "soft"} | settings)
    return ensemble.VotingRegressor(named, **settings)


def bagged(member=None, **settings):
    return ensemble.BaggingClassifier(member, **{"n_estimators": 6, "random_state": 0} | settings)


def after(*steps, columns=("count", "ratio", "size"), family="forest"):
    transform = make_column_transformer(
        (make_pipeline(*steps), list(columns)), remainder="passthrough"
    )
    return make_pipeline(transform, classifier(family))


WRAPPED = {
    "a threshold that votes tie on": fixed(classifier("forest"), threshold=0.25),
    "for the first class": fixed(classifier("forest", n_estimators=10), threshold=0.3, pos_label=0),
    "on 32-bit probabilities": fixed(classifier("xgboost"), threshold=0.6),
    "on half log odds": fixed(
        classifier("boosting", loss="exponential"),
        threshold=0.4,
        response_method="decision_function",
    ),
    "tuned": tuned(classifier("extra trees")),
    "tuned for the first class": tuned(
        classifier("histogram"),
        scoring=make_scorer(f1_score, pos_label=0),
        response_method="decision_function",
    ),
    "sigmoid of votes": calibrated(classifier("forest"), "sigmoid"),
    "sigmoid of scaled log odds": calibrated(classifier("lightgbm", sigmoid=0.7), "sigmoid"),
    "isotonic of votes": calibrated(classifier("forest"), "isotonic"),
    "isotonic in 32 bits": calibrated(classifier("xgboost"), "isotonic"),
    "temperature of votes": calibrated(classifier("shallow forest"), "temperature"),
    "temperature in 32 bits": calibrated(classifier("xgboost"), "temperature"),
    "nested": GridSearchCV(
        make_pipeline(StandardScaler(), tuned(calibrated(classifier("adaboost"), "isotonic"))),
        {},
        cv=2,
    ),
    "threshold on bagging": fixed(bagged(), threshold=2 / 3),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_thresholds_and_calibrators(name):
    check(WRAPPED[name], world(None, False), "two", seed=7)


def test_a_frozen_pipeline_whose_calibrator_turns_it_round():
    small = world("str", True)
    backwards = one_hot(classifier("forest")).fit(small.features, 1 - small.outcomes("two", 7))
    model = CalibratedClassifierCV(FrozenEstimator(backwards), cv=2)
    check(model, small, "two", seed=7)
    assert model.calibrated_classifiers_[0].calibrators[0].a_ > 0


@pytest.mark.parametrize("family", ["xgboost", "adaboost"])
def test_a_temperature_for_many_classes(family):
    check(calibrated(classifier(family), "temperature"), world(None, False), "many", seed=7)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("forest", {"func": np.log1p, "inverse_func": np.expm1}),
        ("xgboost", {"func": np.log, "inverse_func": np.exp}),
        ("histogram", {"transformer": QuantileTransformer(n_quantiles=20)}),
    ],
)
def test_a_transformed_target(family, settings):
    model = TransformedTargetRegressor(regressor(family), **settings)
    check(model, world(None, False), "number", seed=7)


TRANSFORMED = {
    "log1p": after(FunctionTransformer(np.log1p), StandardScaler()),
    "negatives become empty": after(FunctionTransformer(np.sqrt)),
    "and are filled in": after(
        FunctionTransformer(np.sqrt), SimpleImputer(add_indicator=True), StandardScaler()
    ),
    "unlike empty cells": after(SimpleImputer(), StandardScaler(), FunctionTransformer(np.log1p)),
    "yeo-johnson": after(PowerTransformer(), family="histogram"),
    "box-cox": after(FunctionTransformer(np.exp), PowerTransformer("box-cox"), family="lightgbm"),
    "quantiles": after(QuantileTransformer(n_quantiles=9), family="xgboost"),
    "normal": after(QuantileTransformer(n_quantiles=30, output_distribution="normal")),
}


@pytest.mark.filterwarnings("ignore:invalid value encountered")
@pytest.mark.parametrize("name", TRANSFORMED)
def test_transforms_that_keep_the_order(name):
    check(TRANSFORMED[name], world(None, True), "two", seed=8)


def test_a_number_with_no_logarithm_is_refused_if_training_had_none():
    features = pd.DataFrame({"x": np.arange(40)})
    model = make_pipeline(FunctionTransformer(np.log1p), classifier("forest"))
    explainer = cfx.TabularExplainer(model.fit(features, features.x > 9), features)
    with pytest.raises(cfx.InputError, match="'x' is too low"):
        explainer.explain({"x": -5})
    assert not explainer.explain({"x": 30}, rules=cfx.Rules(ranges={"x": (-9, -2)})).tweaks
    result = explainer.explain({"x": 30}, rules=cfx.Rules(ranges={"x": (-9, 50)}))
    assert result.status == "optimal"
    assert result.tweaks[0].record["x"] == features.x[~model.predict(features)].max()


AVERAGES = {
    "bagging": ("two", bagged(max_features=0.7, bootstrap_features=True)),
    "members that miss a class": ("many", bagged(bagged(n_estimators=2), max_samples=5)),
    "bagged regressors": ("number", ensemble.BaggingRegressor(max_features=6, random_state=0)),
    "two forests": ("two", vote(classifier("forest"), classifier("extra trees"))),
    "weights": ("many", vote(classifier("shallow forest"), classifier("tree"), weights=[3, 1.3])),
    "regressors": ("number", vote(*map(regressor, ["forest", "boosting", "histogram"]))),
}


@pytest.mark.filterwarnings("ignore:Using the fractional value")
@pytest.mark.parametrize("name", AVERAGES)
def test_averages_of_trees(name):
    kind, model = AVERAGES[name]
    check(model, world(None, False), kind, seed=9)


@pytest.mark.parametrize(
    "model",
    [WRAPPED["nested"], TRANSFORMED["log1p"], AVERAGES["bagging"][1], AVERAGES["two forests"][1]],
    ids=["nested", "log1p", "bagging", "vote"],
)
def test_they_are_proven_from_skops_files_and_once_saved(model):
    small = world(None, False)
    model = clone(model).fit(small.features, small.outcomes("two", 1))
    bundle = saved_and_opened(adopt(load(skops.io.dumps(model)), small.features, suggest=False))
    assert_answers_hold(bundle.explainer, small.features, model.predict, count=2)


class Shifted(ensemble.RandomForestClassifier):
    def predict_proba(self, rows):
        return super().predict_proba(rows) ** 2


NOT_SUMS = {
    "several calibrators": ("two", CalibratedClassifierCV(classifier("tree"), cv=2)),
    "a calibrator for each class": ("many", calibrated(classifier("tree"), "sigmoid")),
    "a temperature of many votes": ("many", calibrated(classifier("tree"), "temperature")),
    "a hard vote": ("two", vote(classifier("tree"), classifier("forest"), voting="hard")),
    "a vote with boosting": ("two", vote(classifier("tree"), classifier("boosting"))),
    "a vote with a line": ("two", vote(classifier("tree"), LogisticRegression())),
    "a member's own code": ("two", vote(classifier("tree"), Shifted(2))),
    "a function that turns": ("two", after(FunctionTransformer(np.square))),
    "an inverse that turns": (
        "number",
        TransformedTargetRegressor(regressor("tree"), func=np.sqrt, inverse_func=np.square),
    ),
}


@pytest.mark.parametrize("name", NOT_SUMS)
def test_what_is_no_sum_of_trees_is_searched(name):
    (kind, model), small = NOT_SUMS[name], world(None, False)
    model.fit(small.features, small.outcomes(kind, 1))
    assert cfx.TabularExplainer(model, small.features).methods[0] == "search"


@pytest.mark.parametrize("narrow", ["float32", "int8"])
def test_a_logarithm_in_few_bits_is_searched(narrow):
    small = world(None, False)
    features = small.features.astype({"count": narrow})
    model = after(FunctionTransformer(np.log1p), columns=["count"])
    model.fit(features, small.outcomes("two", 1))
    assert cfx.TabularExplainer(model, features).methods[0] == "search"


@pytest.mark.parametrize("family", ["tree", "xgboost"])
def test_a_flat_stretch_at_one_half_belongs_to_the_first_class(family):
    features = pd.DataFrame({"x": np.repeat(np.arange(60), 20)})
    chances = np.random.default_rng(0).random(len(features)) < features.x / 60
    inner = classifier(family).fit(features, chances)
    rank = pd.Series(inner.predict_proba(features)[:, 1]).rank(pct=True)
    outcomes = np.where(rank.between(0.2, 0.8), features.index % 2, rank > 0.8) > 0
    model = CalibratedClassifierCV(FrozenEstimator(inner), method="isotonic", cv=2)
    model.fit(features, outcomes)
    assert (model.predict_proba(features) == 0.5).mean() > 0.4
    explainer = cfx.TabularExplainer(model, features)
    for start, target, nearest in [(0, True, min), (59, False, max)]:
        result = explainer.explain({"x": start}, target)
        assert result.status == "optimal"
        assert result.tweaks[0].record["x"] == nearest(
            features.x[model.predict(features) == target]
        )


def test_the_follow_ups_use_the_wrappers_line():
    small = world(None, False)
    outcomes = small.outcomes("two", 7)
    model = fixed(classifier("boosting", n_estimators=4), threshold=0.7).fit(
        small.features, outcomes
    )
    explainer = cfx.TabularExplainer(model, small.features, small.schema, outcomes=outcomes)
    explainer = pickle.loads(pickle.dumps(explainer))
    chances = model.predict_proba(small.features)[:, 1]
    record = small.features[(chances > 0.5) & (chances < 0.7)].iloc[0]
    assert explainer.predict(record).outcome == 0
    for settings in ({"method": "epsilon"}, {"rules": cfx.Rules(min_typicality=0.2)}, {}):
        (tweak,) = explainer.explain(record, **settings).tweaks
        assert tweak.prediction.probabilities[1] >= 0.7
    sturdy = explainer.explain(record, sturdy=True)
    assert sturdy.tweaks[0].cost >= tweak.cost
    assert explainer.holds([sturdy.tweaks[0].record], 1)[0].accepting >= 8


def test_tied_votes_share_one_allowance_and_leave_some_for_an_answer(clock):
    features, is_benign = load_breast_cancer(return_X_y=True, as_frame=True)
    members = [
        (str(seed), ensemble.RandomForestClassifier(6, random_state=seed)) for seed in (0, 1)
    ]
    model = ensemble.VotingClassifier(members, voting="soft").fit(features, is_benign)
    explain = cfx.TabularExplainer(model, features).explain
    hurried, patient = (explain(features.iloc[1], 1, time_limit=limit) for limit in (0.005, 2))
    assert hurried.status == "best_found" and not hurried.timed_out
    assert hurried.model_calls < patient.model_calls / 3
