"""Every model family, under random rules, against trying every possible record."""

from collections import Counter
from copy import copy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, preprocessing, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor

import cfx_core as cfx
from tests.tabular.small_world import NUMBERS, TEXT, world

FOREST = {"n_estimators": 8, "random_state": 0}
XGB = {"n_estimators": 8, "max_depth": 4, "enable_categorical": True, "n_jobs": 1}
LGBM = {"n_estimators": 8, "num_leaves": 12, "learning_rate": 0.3, "verbose": -1, "n_jobs": 1}
LGBM |= {"min_child_samples": 5, "min_data_per_group": 5, "max_cat_to_onehot": 1}
HIST = {"max_iter": 8, "max_leaf_nodes": 12, "learning_rate": 0.3, "min_samples_leaf": 5}


def pair(module, stem, **settings):
    return tuple(
        partial(getattr(module, stem + k), **settings) for k in ("Classifier", "Regressor")
    )


def adaboost(kind, base):
    return lambda: kind(base(max_depth=3), **FOREST)


FAMILIES = {
    "tree": pair(tree, "DecisionTree", max_depth=7, random_state=0),
    "forest": pair(ensemble, "RandomForest", **FOREST),
    "shallow forest": pair(ensemble, "RandomForest", max_depth=4, **FOREST),
    "extra trees": pair(ensemble, "ExtraTrees", **FOREST),
    "boosting": pair(ensemble, "GradientBoosting", learning_rate=0.4, **FOREST),
    "histogram": pair(ensemble, "HistGradientBoosting", **HIST),
    "adaboost": (
        adaboost(ensemble.AdaBoostClassifier, tree.DecisionTreeClassifier),
        adaboost(ensemble.AdaBoostRegressor, tree.DecisionTreeRegressor),
    ),
    "xgboost": (partial(XGBClassifier, **XGB), partial(XGBRegressor, **XGB)),
    "lightgbm": (partial(LGBMClassifier, **LGBM), partial(LGBMRegressor, **LGBM)),
}
NO_EMPTY_CELLS = ("boosting", "adaboost")


def one_hot(model, sparse=False):
    numbers = make_pipeline(
        SimpleImputer(add_indicator=True), preprocessing.StandardScaler(with_mean=not sparse)
    )
    text = make_pipeline(SimpleImputer(strategy="most_frequent"), preprocessing.OneHotEncoder())
    columns = make_column_transformer(
        (numbers, NUMBERS), (text, TEXT), remainder="passthrough", sparse_threshold=float(sparse)
    )
    return make_pipeline(columns, model)


def ordinal(model):
    columns = make_column_transformer(
        (preprocessing.OrdinalEncoder(encoded_missing_value=-1), TEXT),
        (preprocessing.RobustScaler(), NUMBERS),
        remainder="passthrough",
    )
    return make_pipeline(columns, preprocessing.MinMaxScaler(), SimpleImputer(), model)


def has_softmax_of_trees(model):
    final = model[-1] if hasattr(model, "steps") else model
    votes = (
        tree.DecisionTreeClassifier,
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesClassifier,
        ensemble.BaggingClassifier,
        ensemble.VotingClassifier,
    )
    is_proven = isinstance(final, votes) or hasattr(final, "coef_")
    return not is_proven and getattr(final, "objective", "") != "multiclassova"


def depends_on_width(model, records):
    """The 32-bit records that the model judges otherwise in 64 bits. Answers avoid those."""
    if (records.dtypes != "f4").any():
        return np.zeros(len(records), bool)
    narrow = model.predict_proba(records)
    wide = [records.astype(float), records.astype(float).round(1)]
    return np.any([model.predict_proba(each) != narrow for each in wide], axis=(0, 2))


def at_or_beside(outputs, quantile, random):
    """One of the model's very outputs, or the float next to it: only its rounding decides."""
    output = np.quantile(outputs, quantile, method="nearest")
    return float(np.nextafter(output, output + random.integers(-1, 2)))


def hold_to_brute_force(model, small, kind, seed, questions=14, proves=True, near=at_or_beside):
    model.fit(small.features, small.outcomes(kind, seed))
    explainer = cfx.TabularExplainer(model, small.features, small.schema)
    predicted = np.ravel(model.predict(small.all_records)).astype(float)
    has_chances = hasattr(model, "predict_proba")
    chances = model.predict_proba(small.all_records).astype(float) if has_chances else None
    is_fragile = depends_on_width(model, small.all_records)
    random, seen = np.random.default_rng(seed), Counter()
    while seen.total() < questions:
        at = random.integers(len(predicted))
        least, is_exact = None, True
        if kind == "number":
            low, high = sorted(near(predicted, random.random(), random) for _ in range(2))
            target = (low, high)
            is_met = (target[0] <= predicted) & (predicted <= target[1])
        else:
            target = random.integers(len(model.classes_))
            is_met = predicted == target
            if random.random() < 0.4 and has_chances:
                least = min(near(chances[:, target], random.uniform(0.7, 1), random), 1.0)
                is_met &= chances[:, target] >= least
            is_exact = not (least and kind == "many" and has_softmax_of_trees(model))
        if is_met[at]:
            continue
        rules, cost = small.random_rules(random), random.choice(["effort", "l1", "l2", "count"])
        result = explainer.explain(
            small.all_records.iloc[[at]],
            target,
            cost=cost,
            rules=rules,
            min_probability=least,
            alternatives=3,
        )
        seen[result.status] += 1
        costs, changed = small.brute_force(at, rules, cost)
        costs = np.where(is_met, costs, np.inf)
        if (is_fragile & (costs < np.inf)).any():
            is_exact = False
            assert result.tweaks
        if not proves:
            is_exact = False
            assert result.status in ("best_found", "not_found")
        elif is_exact:
            assert result.status == ("optimal" if costs.min() < np.inf else "impossible")
        elif result.tweaks:
            assert result.lower_bound <= costs.min() * (1 + 1e-6)
        else:
            assert result.status == "not_found" or costs.min() == np.inf
        for tweak in result.tweaks:
            found = small.position_of(tweak.record)
            assert tweak.cost == pytest.approx(costs[found])
            if is_exact:
                assert tweak.cost == pytest.approx(costs.min())
                costs[(changed[found] <= changed).all(axis=1)] = np.inf
        assert len(result.tweaks) == 3 or costs.min() == np.inf or not is_exact
    assert seen["optimal"] + seen["best_found"] >= questions / 4, "the questions are too hard"


@pytest.mark.parametrize("kind", ["two", "many", "number"])
@pytest.mark.parametrize("family", FAMILIES)
def test_bare_model(family, kind):
    text = "category" if family in ("histogram", "xgboost", "lightgbm") else None
    model = FAMILIES[family][kind == "number"]()
    hold_to_brute_force(model, world(text, family not in NO_EMPTY_CELLS), kind, seed=1)


@pytest.mark.parametrize(("wrap", "kind"), [(one_hot, "two"), (ordinal, "many")])
@pytest.mark.parametrize("family", FAMILIES)
def test_model_in_a_pipeline(family, wrap, kind):
    hold_to_brute_force(wrap(FAMILIES[family][0]()), world("str", True), kind, seed=2)


@pytest.mark.parametrize(
    ("family", "kind", "settings"),
    [
        ("boosting", "two", {"loss": "exponential"}),
        ("boosting", "number", {"loss": "quantile", "init": "zero"}),
        ("histogram", "number", {"loss": "poisson"}),
        ("xgboost", "number", {"objective": "reg:gamma"}),
        ("xgboost", "two", {"booster": "dart", "rate_drop": 0.3}),
        ("xgboost", "many", {"num_parallel_tree": 2, "subsample": 0.7, "max_cat_to_onehot": 1}),
        ("xgboost", "two", {"missing": 2}),
        ("xgboost", "two", {"objective": "reg:logistic"}),
        ("forest", "two", {"class_weight": "balanced", "min_samples_leaf": 2}),
        ("lightgbm", "two", {"objective": "cross_entropy"}),
        ("lightgbm", "two", {"zero_as_missing": True}),
        ("lightgbm", "two", {"use_missing": False, "sigmoid": 0.7}),
        ("lightgbm", "two", {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
        ("lightgbm", "many", {"objective": "multiclassova"}),
        ("lightgbm", "number", {"objective": "poisson"}),
    ],
    ids=str,
)
def test_unusual_settings(family, kind, settings):
    model = FAMILIES[family][kind == "number"]().set_params(**settings)
    small = world(None, False) if family in ("boosting", "forest") else world("category", True)
    hold_to_brute_force(model, small, kind, seed=3)


def after_sampling(model):
    imblearn = pytest.importorskip("imblearn", reason="it lags behind the newest scikit-learn")
    sampler = imblearn.under_sampling.RandomUnderSampler(random_state=0)
    return imblearn.pipeline.make_pipeline(sampler, model)


@pytest.mark.parametrize("wrap", [lambda model: GridSearchCV(model, {}, cv=2), after_sampling])
def test_model_in_a_search_or_after_a_sampler(wrap):
    model = wrap(FAMILIES["xgboost"][0]())
    hold_to_brute_force(model, world("category", False), "two", seed=6, questions=8)


@pytest.mark.parametrize("seed", range(3))
def test_the_very_highest_prediction_can_be_reached_and_nothing_above_it(seed):
    small = world(None, False)
    model = XGBRegressor(**XGB | {"n_estimators": 40})
    model.fit(small.features, 1000 + small.outcomes("number", seed))
    highest = float(model.predict(small.all_records).max())
    explain = partial(cfx.TabularExplainer(model, small.features).explain, small.features.iloc[0])
    assert explain((highest, None)).status == "optimal"
    assert explain((np.nextafter(highest, np.inf), None)).status == "impossible"


@pytest.mark.parametrize("lead", [-5e-17, 0.0, 5e-17, 1e-15])
@pytest.mark.parametrize("target", [0, 1])
def test_the_model_settles_a_tie_between_its_classes(lead, target):
    features = pd.DataFrame({"x": np.repeat([0, 1, 2], 30)})
    model = ensemble.HistGradientBoostingClassifier(max_iter=1, learning_rate=1)
    model.fit(features, np.repeat([0, 1], 45))
    nodes = model._predictors[0][0].nodes
    nodes["value"][(nodes["is_leaf"] == 1) & (np.abs(nodes["value"]) < 1)] = lead
    start, middle, end = (2, 1, 0) if target == 0 else (0, 1, 2)
    nearest = middle if model.predict(pd.DataFrame({"x": [middle]})) == target else end
    result = cfx.TabularExplainer(model, features).explain({"x": start}, target)
    assert (result.status, result.tweaks[0].record["x"]) == ("optimal", nearest)


def test_xgboost_takes_the_zeros_of_a_sparse_matrix_for_empty_cells():
    model = one_hot(FAMILIES["xgboost"][0](), sparse=True)
    hold_to_brute_force(model, world("str", True), "two", seed=4)


@pytest.mark.parametrize("family", ["xgboost", "forest", "lightgbm"])
@pytest.mark.parametrize("scaler", [None, preprocessing.StandardScaler, preprocessing.MinMaxScaler])
def test_a_table_of_32_bit_floats_is_judged_in_32_bits(family, scaler):
    small = copy(world(None, False))
    small.all_records, small.features = small.all_records.astype("f4"), small.features.astype("f4")
    model = make_pipeline(scaler and scaler(), FAMILIES[family][0]())
    hold_to_brute_force(model, small, "two", seed=5)
