"""Models from elsewhere, judged as their owners judge them: by their own `predict`."""

import io
import json

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
import xgboost
from catboost import CatBoostClassifier
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PowerTransformer,
    StandardScaler,
)

import cfx_core as cfx
from cfx_core.tabular.training.adoption import adopt
from tests.tabular.answers import assert_answers_hold

ROWS = 400
XGB = {"n_estimators": 10, "max_depth": 3, "enable_categorical": True, "n_jobs": 1}
LGBM = {"n_estimators": 10, "learning_rate": 0.3, "verbose": -1, "n_jobs": 1}


def table_with(values, good):
    """(Features, outcomes) of a synthetic table whose column `kind` matters as much as income."""
    random = np.random.default_rng(0)
    features = pd.DataFrame(
        {"kind": random.choice(values, ROWS), "income": random.integers(20, 90, ROWS)}
    ).assign(debt=random.integers(1, 40, ROWS))
    merit = features.income - features.debt + 30 * features.kind.isin(good)
    return features, (merit + random.normal(0, 4, ROWS) > 45).astype(int).rename("granted")


def forest():
    return RandomForestClassifier(10, max_depth=5, random_state=0)


def opened(data):
    return cfx.load_model(io.BytesIO(bytes(data)))


def xgboost_file(model, with_names=True):
    """Without names, it is the file that XGBoost 3.0 writes."""
    saved = json.loads(model.get_booster().save_raw("json"))
    if not with_names:
        del saved["learner"]["gradient_booster"]["model"]["cats"]
    return opened(json.dumps(saved).encode())


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ["Berlin", "München", "Paris", "Wien"],
        ["Zürich", "Genève", "Århus", "Köln", "Bonn"],
        sorted(["東京", "大阪", "京都", "札幌"]),
    ],
    ids=["sorted", "own order", "japanese"],
)
def test_xgboost_with_categories_beyond_ascii(names, from_file):
    features, outcomes = table_with(names, names[1::2])
    kind = {"kind": pd.CategoricalDtype(names)}
    model = xgboost.XGBClassifier(**XGB).fit(features.astype(kind), outcomes)
    if from_file:
        explainer = adopt(xgboost_file(model), features.join(outcomes), "granted").explainer
    else:
        explainer = cfx.TabularExplainer(model, features.astype(kind))
    assert_answers_hold(explainer, features, lambda rows: model.predict(rows.astype(kind)))


@pytest.mark.parametrize("as_codes", [True, False])
@pytest.mark.parametrize("good", [[1, 3], [2, 5], [3]], ids=str)
def test_an_xgboost_file_without_names_of_whole_number_categories(good, as_codes):
    features, outcomes = table_with([1, 2, 3, 4, 5], good)
    kind = {"kind": pd.CategoricalDtype(range(1 if as_codes else 0, 6))}
    model = xgboost.XGBClassifier(**XGB).fit(features.astype(kind), outcomes)
    bundle = adopt(xgboost_file(model, with_names=False), features.join(outcomes), "granted")
    assert_answers_hold(bundle.explainer, features, lambda rows: model.predict(rows.astype(kind)))


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5], ["a", "b", "c", "d", "e"]], ids=str)
def test_categories_that_nothing_settles_are_refused_by_name(values):
    features, outcomes = table_with(values, values[2:3])
    model = xgboost.XGBClassifier(**XGB | {"max_depth": 1, "max_cat_to_onehot": 9})
    model.fit(features.astype({"kind": "category"}), outcomes)
    with pytest.raises(cfx.InputError, match=r"does not say.*'kind'"):
        adopt(xgboost_file(model, with_names=False), features)


@pytest.mark.parametrize(
    ("marker", "missing"), [(-999, -999), (-999, np.nan), (0, 0), (0, np.nan), (-1, -1)]
)
def test_an_xgboost_file_whose_model_has_a_marker_for_empty_cells(marker, missing):
    features, outcomes = table_with([marker, 10, 20, 30], [marker, 30])
    model = xgboost.XGBClassifier(**XGB, missing=missing).fit(features, outcomes)
    bundle = adopt(xgboost_file(model), features.join(outcomes), "granted")
    for explainer in (bundle.explainer, cfx.TabularExplainer(model, features)):
        assert_answers_hold(explainer, features, model.predict)


def test_a_marker_that_nothing_settles_is_refused_by_name():
    features, outcomes = table_with([-999, 10, 20, 30], [-999, 30])
    model = xgboost.XGBClassifier(**XGB, missing=-999).fit(features, outcomes)
    with pytest.raises(cfx.InputError, match="whether -999 in 'kind' is a number"):
        adopt(xgboost_file(model), features)
    explainer = cfx.TabularExplainer(model.get_booster(), features, outcomes=outcomes)
    assert_answers_hold(explainer, features, model.predict)


def test_after_early_stopping_a_booster_uses_every_round_and_an_estimator_does_not(tmp_path):
    features, outcomes = table_with(["a", "b", "c"], ["b"])
    features = features.astype({"kind": "category"})
    model = xgboost.XGBClassifier(**XGB | {"n_estimators": 99}, early_stopping_rounds=30)
    noisy = outcomes.where(outcomes.index % 4 > 0, 1 - outcomes)
    model.fit(features[:300], noisy[:300], eval_set=[(features[300:], noisy[300:])], verbose=0)
    booster = model.get_booster()

    def by_booster(rows):
        return 1 * (booster.predict(xgboost.DMatrix(rows, enable_categorical=True)) > 0.5)

    assert (by_booster(features) != model.predict(features)).any()
    model.save_model(tmp_path / "estimator.json")
    booster.save_model(tmp_path / "booster.json")
    for each, predict in [
        (model, model.predict),
        (cfx.load_model(tmp_path / "estimator.json"), model.predict),
        (booster, by_booster),
        (cfx.load_model(tmp_path / "booster.json"), by_booster),
    ]:
        assert_answers_hold(cfx.TabularExplainer(each, features), features, predict, count=25)


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("declared", ["auto", ["branch"]], ids=str)
@pytest.mark.parametrize("order", [["low", "mid", "high"], [10, 20, 30]], ids=str)
def test_lightgbm_with_an_ordered_category(order, declared, from_file):
    features, outcomes = table_with(order, order[2:])
    features.insert(0, "branch", np.resize([10, 20, 30], ROWS))
    kind = {"kind": pd.CategoricalDtype(order, ordered=True)}
    model = lightgbm.LGBMClassifier(**LGBM)
    model.fit(features.astype(kind), outcomes, categorical_feature=declared)
    if from_file:
        saved = opened(model.booster_.model_to_string().encode())
        explainer = adopt(saved, features.join(outcomes), "granted").explainer
    else:
        explainer = cfx.TabularExplainer(model, features.astype(kind))
    assert_answers_hold(explainer, features, lambda rows: model.predict(rows.astype(kind)))


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(**XGB, objective="reg:logistic"),
        lightgbm.LGBMClassifier(**LGBM, objective="cross_entropy"),
    ],
    ids=["xgboost", "lightgbm"],
)
def test_a_classifier_with_an_objective_for_shares(model):
    features, outcomes = table_with([1, 2], [2])
    model.fit(features, outcomes)
    assert_answers_hold(cfx.TabularExplainer(model, features), features, model.predict)


@pytest.mark.parametrize("form", ["other order", "whole numbers", "loaded", "calibrated"])
@pytest.mark.slow
def test_catboost_gets_its_columns_by_name_and_in_their_types(form, tmp_path):
    features, outcomes = table_with([10, 40, 70], [40])
    categories = {} if form == "other order" else {"cat_features": ("kind",)}
    model = CatBoostClassifier(
        20, **categories, verbose=0, allow_writing_files=False, thread_count=1
    )
    model.fit(features, outcomes)
    if form == "loaded":
        model.save_model(tmp_path / "model.cbm")
        model = CatBoostClassifier().load_model(tmp_path / "model.cbm")
    if form == "calibrated":
        model = CalibratedClassifierCV(FrozenEstimator(model)).fit(features, outcomes)
    explainer = cfx.TabularExplainer(model, features.iloc[:, ::-1])
    status = "optimal" if form == "other order" else "best_found"
    changed = assert_answers_hold(explainer, features, model.predict, status, count=4)
    assert form == "other order" or changed.kind.isin([10, 40, 70]).all()


class Service:
    """A wrapper such as teams write for themselves."""

    def __init__(self, model):
        self.parts = {"model": model}

    def fit(self, rows, outcomes):
        self.parts["model"].fit(rows, outcomes)
        return self

    def predict(self, rows):
        return self.parts["model"].predict(rows)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda *steps: CalibratedClassifierCV(make_pipeline(*steps), cv=2),
        lambda *steps: FixedThresholdClassifier(make_pipeline(*steps), threshold=0.6),
        lambda *steps: TunedThresholdClassifierCV(make_pipeline(*steps), cv=2, thresholds=5),
        lambda *steps: VotingClassifier([("only", make_pipeline(*steps))], voting="soft"),
        lambda *steps: make_sampling_pipeline(RandomUnderSampler(random_state=0), *steps),
        lambda *steps: make_pipeline(FunctionTransformer(lambda rows: rows.abs()), *steps),
        lambda *steps: Service(make_pipeline(*steps)),
    ],
    ids=["calibrated", "fixed", "tuned", "voting", "sampler", "function", "own"],
)
def test_an_encoder_inside_a_wrapper_keeps_codes_real(wrap):
    features, outcomes = table_with([10, 40, 70], [40])
    encoder = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((encoder, ["kind"]), remainder=StandardScaler())
    model = wrap(columns, LogisticRegression()).fit(features, outcomes)
    explainer = cfx.TabularExplainer(model, features)
    assert [feature.categories for feature in explainer.features] == [(10, 40, 70), (), ()]
    status = "optimal" if "exact" in explainer.methods else "best_found"
    assert_answers_hold(explainer, features, model.predict, status, count=3)


@pytest.mark.parametrize("names", ["prefixed", "bare", "beside a namesake", "first dropped"])
def test_one_hot_columns_are_joined_without_a_schema(names):
    features, outcomes = table_with(["free", "own", "rent"], ["own"])
    options = {"bare": {"prefix": "", "prefix_sep": ""}, "first dropped": {"drop_first": True}}
    features = pd.get_dummies(features, **options.get(names, {}))
    homes = list(features)[2:]
    if names == "beside a namesake":
        features["kind_of_job"] = features.index % 2
    model = forest().fit(features, outcomes)
    for schema in (None, cfx.Schema(labels={"debt": "what is owed"})):
        explainer = cfx.TabularExplainer(model, features, schema)
        changed = assert_answers_hold(explainer, features, model.predict, count=40)
        assert set(changed[homes].sum(axis=1)) == set(features[homes].sum(axis=1))
        assert (changed[homes] != features[homes].head(len(changed))).any(axis=None)
    apart = cfx.TabularExplainer(model, features, cfx.Schema(one_hot={}))
    assert len(apart.features) == features.shape[1]


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_one_column_of_probabilities_is_the_second_classs(shape):
    class Sigmoid:
        def predict_proba(self, rows):
            return (1 / (1 + np.exp(50 - rows.income.to_numpy()))).reshape(shape)

    features, _ = table_with([1], [])
    result = cfx.TabularExplainer(Sigmoid(), features).explain({**features.iloc[0], "income": 47})
    assert result.prediction.probabilities == pytest.approx({0: 0.9526, 1: 0.0474}, abs=1e-4)
    assert result.tweaks[0].record["income"] == 51


def test_a_record_that_the_model_refuses_spoils_no_other():
    features, outcomes = table_with([1, 2], [2])
    model = make_pipeline(PowerTransformer("box-cox"), LogisticRegression()).fit(features, outcomes)
    explainer, records = cfx.TabularExplainer(model, features), features.head(16).copy()
    records.loc[5, "debt"] = 0
    batch = cfx.explain_batch(explainer, records, 1)
    assert batch.counts().keys() == {"best_found", "already_met", "bad_row"}
    assert [at for at, each in enumerate(batch.results) if isinstance(each, cfx.InputError)] == [5]
    with pytest.raises(cfx.InputError, match=r"cannot score.*strictly positive.*'debt'"):
        explainer.explain(records.iloc[5])


def test_whole_numbers_reach_a_model_as_whole_numbers():
    class ByLastDigit:
        def predict(self, rows):
            return 1 * (rows.income.astype(str).str[-1] > "4")

    features, _ = table_with([1], [])
    explainer = cfx.TabularExplainer(ByLastDigit(), features)
    assert_answers_hold(explainer, features, ByLastDigit().predict, "best_found", count=4)


def test_a_column_that_cfx_cannot_pass_faithfully_is_refused_by_name():
    class ByParity:
        classes_ = (0, 1)

        def predict(self, rows):
            return (rows.account.astype(int) % 2).to_numpy()

    features = table_with([1], [])[0].assign(account=2**60 + np.arange(ROWS))
    with pytest.raises(cfx.InputError, match="cannot pass 'account'"):
        cfx.TabularExplainer(ByParity(), features)


def test_a_model_that_answers_at_random_is_refused():
    class Dice:
        random = np.random.default_rng(0)

        def predict(self, rows):
            return self.random.integers(2, size=len(rows))

    with pytest.raises(cfx.InputError, match="different predictions each time"):
        cfx.TabularExplainer(Dice(), table_with([1], [])[0])


def workbook_with_rates():
    """(A workbook whose `rate` shows as 12%, its features as pandas reads them, its outcomes)."""
    features, outcomes = table_with([1], [])
    features = features.assign(rate=features.pop("debt") / 100).drop(columns="kind")
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        features.join(outcomes).to_excel(writer, index=False)
        writer.sheets["Sheet1"].set_column(1, 1, None, writer.book.add_format({"num_format": "0%"}))
    return cfx.read_table(io.BytesIO(file.getvalue())), features, outcomes


@pytest.mark.parametrize("times", [1, 100], ids=["as 0.12", "as 12"])
@pytest.mark.parametrize(
    ("model", "outcome"),
    [
        (forest(), "granted"),
        (forest(), None),
        (make_pipeline(StandardScaler(), LogisticRegression()), "granted"),
    ],
    ids=["forest", "forest with no outcomes", "logistic"],
)
def test_per_cent_cells_reach_a_model_as_it_learnt_them(model, outcome, times):
    table, features, outcomes = workbook_with_rates()
    features["rate"] = (features.rate * times).round(2)
    saved = opened(skops.io.dumps(model.fit(features, outcomes)))
    bundle = adopt(saved, table if outcome else table.drop(columns="granted"), outcome)
    file = io.BytesIO()
    cfx.save_bundle(bundle, file)
    for each in (bundle, cfx.load_bundle(io.BytesIO(file.getvalue()))):
        typed = "income,rate\n" + "".join(f"{a},{b:g}%\n" for a, b in table.to_numpy()[:30, :2])
        records = cfx.read_table(io.StringIO(typed), like=each.features)
        assert each.features.equals(features.astype(each.features.dtypes))
        results = cfx.explain_batch(each.explainer, records, 1).results
        is_granted = model.predict(features.head(30)) == 1
        assert [result.status == "already_met" for result in results] == list(is_granted)
    accuracy = f"On this table: accuracy {model.score(features, outcomes):.0%} (its 400 rows)"
    assert (accuracy in bundle.in_words) == bool(outcome)


def test_units_that_do_not_fit_or_that_nothing_settles_are_refused_by_name():
    table, features, outcomes = workbook_with_rates()
    trees, linear = (each.fit(features, outcomes) for each in (forest(), LogisticRegression()))
    with pytest.raises(cfx.InputError, match=r"12% in 'rate' as 12 or as 0\.12"):
        adopt(linear, table.drop(columns="granted"))
    with pytest.raises(cfx.InputError, match="learnt 'rate' in other units"):
        adopt(trees, features.assign(rate=features.rate * 100))
    with pytest.raises(cfx.InputError, match="learnt 'rate' in other units"):
        cfx.TabularExplainer(trees, table)


def test_a_table_on_which_the_model_only_guesses_is_refused():
    features, outcomes = table_with([1, 2], [2])
    model = forest().fit(features.to_numpy(), outcomes)
    with pytest.raises(cfx.InputError, match="no better than by chance"):
        adopt(model, features[["kind", "debt", "income"]].join(outcomes), "granted")
    named = features.assign(decision=outcomes.map({1: "accept", 0: "reject"}))
    accuracy = model.score(features.to_numpy(), outcomes)
    assert f"accuracy {accuracy:.0%}" in adopt(model, named, "decision").in_words


@pytest.mark.parametrize(
    ("model", "status"),
    [
        (GridSearchCV(forest(), {"max_depth": [3, 4]}, cv=2), "optimal"),
        (GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="roc_auc", cv=2), "optimal"),
        (make_pipeline(SelectKBest(k=2), forest()), "optimal"),
        (
            make_pipeline(
                make_column_transformer(
                    (StandardScaler(), make_column_selector(dtype_include=np.number)),
                    (OneHotEncoder(), make_column_selector(dtype_include=object)),
                ),
                forest(),
            ),
            "optimal",
        ),
        (CalibratedClassifierCV(forest(), method="isotonic", cv=2), "best_found"),
        (TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=5), "optimal"),
    ],
    ids=["search", "scored search", "best features", "selector", "isotonic", "threshold"],
)
def test_everyday_skops_files_open(model, status):
    features, outcomes = table_with([1, 2], [2])
    saved = opened(skops.io.dumps(model.fit(features, outcomes)))
    explainer = adopt(saved, features.join(outcomes), "granted").explainer
    assert_answers_hold(explainer, features, model.predict, status, count=2)


def test_polars_frames_work_everywhere():
    features, outcomes = table_with(["a", "b"], ["b"])
    table = pl.from_pandas(features.join(outcomes))
    explainer = cfx.train(table, "granted").explainer
    expected = cfx.train(features.join(outcomes), "granted").explainer.explain(features.iloc[0])
    assert explainer.explain(table[0]).tweaks[0].changes == expected.tweaks[0].changes
    assert len(cfx.explain_batch(explainer, table.head(3)).results) == 3
    assert cfx.suggest_schema(table.to_dummies("kind")).one_hot == {"kind": ["kind_a", "kind_b"]}

    net = FunctionTransformer(lambda rows: rows.select(pl.col("income") - pl.col("debt")))
    model = make_pipeline(net, LogisticRegression()).fit(table.drop("granted"), table["granted"])
    explainer = cfx.TabularExplainer(model, table.drop("granted"))
    assert_answers_hold(
        explainer, features, lambda rows: model.predict(pl.from_pandas(rows)), "best_found", count=2
    )


ODD_COLUMNS = {
    "nullable": lambda rows: rows.convert_dtypes().mask(rows.index.to_series() % 9 == 8, axis=0),
    "arrow": lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
    "nullable booleans": lambda rows: rows.assign(
        kind=(rows.kind == "b").astype("boolean").mask(rows.index % 9 == 8)
    ),
    "sparse": lambda rows: pd.get_dummies(rows, sparse=True).astype({"debt": "Sparse[float]"}),
    "bands": lambda rows: rows.assign(income=pd.cut(rows.income, 5)),
    "mixed": lambda rows: rows.assign(kind=rows.kind.astype(object).replace({"a": 1})),
    "numbers as objects": lambda rows: rows.astype(object),
    "tiny": lambda rows: rows.assign(debt=rows.debt * 1e-200),
}


@pytest.mark.parametrize("kind", ["tree", "logistic"])
@pytest.mark.parametrize("form", ODD_COLUMNS)
@pytest.mark.slow
def test_training_takes_every_kind_of_pandas_column(form, kind):
    features, outcomes = table_with(["a", "b"], ["b"])
    table = ODD_COLUMNS[form](features).assign(granted=outcomes.astype("Int64"))
    bundle = cfx.train(table, "granted", kind)
    assert not bundle.left_out and bundle.quality["accuracy"] > 0.8
    results = cfx.explain_batch(bundle.explainer, table.head(4), 1).results
    answers = pd.DataFrame([(each.tweaks or [each])[0].record for each in results])
    assert any(each.tweaks for each in results)
    assert bundle.model.predict(answers[list(bundle.features)].astype(bundle.features.dtypes)).all()
    file = io.BytesIO()
    cfx.save_bundle(bundle, file)
    again = cfx.load_bundle(io.BytesIO(file.getvalue())).explainer
    assert again.predict(table.iloc[0]) == results[0].prediction


def test_a_model_fitted_on_a_nullable_frame():
    features, outcomes = table_with([1, 2], [2])
    features = features.astype({"kind": "Int64", "income": "Int32", "debt": "Float64"})
    features.loc[20:40, "income"] = pd.NA
    for model, status in [(forest(), "optimal"), (Service(forest()), "best_found")]:
        explainer = cfx.TabularExplainer(model.fit(features, outcomes), features)
        assert_answers_hold(explainer, features, model.predict, status, count=3)
