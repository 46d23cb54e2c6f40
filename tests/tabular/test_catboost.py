"""CatBoost's trees against brute force, and its JSON file as users bring it."""

import io
import json
import pickle
import re
import sys

import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.calibration import CalibratedClassifierCV

import cfx_core as cfx
from cfx_core.tabular.training.adoption import adopt
from tests.bad_files import assert_some_damage_is_refused
from tests.tabular.answers import assert_answers_hold
from tests.tabular.small_world import TEXT, World, world
from tests.tabular.test_brute_force import hold_to_brute_force, one_hot
from tests.tabular.test_model_files import load, saved_and_opened
from tests.tabular.test_outside_models import table_with

SMALL = {"iterations": 8, "depth": 4, "learning_rate": 0.4, "one_hot_max_size": 8}
SMALL |= {"verbose": 0, "allow_writing_files": False, "thread_count": 1}


@pytest.fixture(scope="module")
def small():
    """Numbers may be empty, but CatBoost takes no empty category."""
    made = World("str", True)
    has_colour = made.grid.colour.notna()
    made.grid = made.grid[has_colour].reset_index(drop=True)
    made.all_records = made.all_records[has_colour].reset_index(drop=True)
    made.features = made.all_records.sample(400, replace=True, random_state=0)
    return made


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("two", {}),
        ("two", {"grow_policy": "Lossguide", "nan_mode": "Max", "loss_function": "CrossEntropy"}),
        ("many", {"nan_mode": "Max"}),
        ("many", {"grow_policy": "Depthwise", "loss_function": "MultiClassOneVsAll"}),
        ("number", {}),
        ("number", {"grow_policy": "Depthwise", "loss_function": "Poisson"}),
    ],
    ids=str,
)
def test_numbers_and_one_hot_categories(small, kind, settings):
    make = CatBoostRegressor if kind == "number" else CatBoostClassifier
    hold_to_brute_force(make(**SMALL | settings, cat_features=TEXT), small, kind, 1, questions=10)


def test_in_a_pipeline_behind_a_calibrator():
    model = CalibratedClassifierCV(one_hot(CatBoostClassifier(**SMALL)), cv=2, ensemble=False)
    hold_to_brute_force(model, world("str", True), "two", seed=2, questions=8)


def file_of(model, folder):
    model.save_model(folder / "model.json", format="json")
    return (folder / "model.json").read_bytes()


def fitted(values, **settings):
    """(A model that takes `kind` as categories, its features, the table as a file gives it)"""
    features, outcomes = table_with(values, values[:1])
    model = CatBoostClassifier(**SMALL | settings).fit(features, outcomes, cat_features=["kind"])
    table = cfx.read_table(io.StringIO(features.join(outcomes).to_csv(index=False)))
    return model, features, table


@pytest.mark.parametrize(("most", "status"), [(8, "optimal"), (1, "best_found")])
@pytest.mark.parametrize(
    "values",
    [["Köln", "Bonn", "東京"], [10, 40, 70], [True, False], [" a", " b"], ["True", "False"]],
    ids=str,
)
def test_a_json_file_answers_as_the_model_does(values, most, status, tmp_path):
    model, features, table = fitted(values, one_hot_max_size=most)
    bundle = adopt(load(file_of(model, tmp_path)), table, "granted")
    for explainer in (bundle.explainer, saved_and_opened(bundle).explainer):
        assert_answers_hold(
            pickle.loads(pickle.dumps(explainer)), features, model.predict, status, count=2
        )


def test_a_file_keeps_its_scale_bias_threshold_and_names(tmp_path):
    features, outcomes = table_with([1, 2], [2])
    features = features.rename(columns={"debt": "dette à payer"})
    model = CatBoostClassifier(**SMALL).fit(features, outcomes.map({0: "refusé", 1: "承認"}))
    model.set_scale_and_bias(0.5, 0.3)
    model.set_probability_threshold(0.7)
    for each in (model, load(file_of(model, tmp_path))):
        assert_answers_hold(cfx.TabularExplainer(each, features), features, model.predict)


def test_a_regressors_file_that_knows_no_names_of_columns(tmp_path):
    features, _ = table_with([1, 2], [2])
    model = CatBoostRegressor(**SMALL, loss_function="Tweedie:variance_power=1.5")
    model.fit(features.to_numpy(), features.income / 20)
    explainer = adopt(load(file_of(model, tmp_path)), features).explainer
    result = explainer.explain(features.nsmallest(1, "income"), (3, None))
    assert result.status == "optimal"
    assert model.predict(result.tweaks[0].record.to_numpy()) >= 3


@pytest.mark.parametrize("most", [8, 1])
def test_categories_that_the_file_does_not_know_are_refused_by_name(most, tmp_path):
    model, _, table = fitted(["own", "rent"], one_hot_max_size=most)
    opened = load(file_of(model, tmp_path))
    with pytest.raises(cfx.InputError, match=r"'kind' holds .*'OWN'.*knows none"):
        adopt(opened, table.assign(kind=table.kind.str.upper()))
    with pytest.raises(cfx.InputError, match="empty cells among the categories of 'kind'"):
        adopt(opened, table.assign(kind=table.kind.mask(table.index == 3)))


def test_categories_that_make_no_difference_are_no_reason_to_refuse(tmp_path):
    model, _, table = fitted(["own", "rent"], one_hot_max_size=1)
    saved = json.loads(file_of(model, tmp_path))
    for counter in saved["features_info"]["ctrs"]:
        counter["shift"] = 100  # past every border
    assert adopt(load(json.dumps(saved).encode()), table).table.kind.equals(table.kind)


def test_files_that_cannot_be_opened_say_why(tmp_path, monkeypatch):
    model, _, _ = fitted(["own", "rent"], one_hot_max_size=1)
    data = file_of(model, tmp_path)
    assert_some_damage_is_refused(json.dumps(load(data).saved).encode(), cfx.load_model)
    for key in (b"split_index", b"hash_stride", b"flat_feature_index", b"classes_count"):
        with pytest.raises(cfx.InputError, match="damaged"):  # CatBoost itself would crash
            load(re.sub(rb'(%b":)\d+' % key, rb"\g<1>10000000", data))
    model.save_model(tmp_path / "model.cbm")
    with pytest.raises(cfx.InputError, match=r"format='json'\) for CatBoost"):
        cfx.load_model(tmp_path / "model.cbm")
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(cfx.InputError, match="pip install catboost"):
        load(data)
