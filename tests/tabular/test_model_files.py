import io
import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC, SVR, LinearSVC
from xgboost import XGBClassifier

import cfx_core as cfx
from cfx_core import guards
from cfx_core.tabular.training.adoption import adopt
from tests.bad_files import assert_some_damage_is_refused
from tests.tabular.test_brute_force import FAMILIES, one_hot, ordinal, world

RULES = cfx.Rules(locked=["housing"], ranges={"debt": (100, None)}, steps={"income": 500})


@pytest.fixture(scope="module")
def saved(loans):
    """Kind -> (a model, its file's bytes). Its categories are in an order of their own."""
    features = loans.drop(columns="decision").astype({"housing": "category"})
    features["housing"] = features.housing.cat.reorder_categories(["rent", "None", "own"])
    fit = {
        "X": features.rename(columns={"rate": "interest rate"}),
        "y": loans.decision == "granted",
    }
    histogram = HistGradientBoostingClassifier(max_iter=20).fit(**fit)
    xgboost = XGBClassifier(n_estimators=20, enable_categorical=True, n_jobs=1).fit(**fit)
    lightgbm = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(**fit)
    text = lightgbm.booster_.model_to_string()
    return {
        "skops": (histogram, skops.io.dumps(histogram)),
        "xgboost": (xgboost, bytes(xgboost.get_booster().save_raw("json"))),
        "lightgbm": (lightgbm, text.encode()),
        "lightgbm from Windows": (lightgbm, text.replace("\n", "\r\n").encode("utf-8-sig")),
    }


def load(data):
    return cfx.load_model(io.BytesIO(data))


def saved_and_opened(bundle):
    file = io.BytesIO()
    cfx.save_bundle(bundle, file)
    return cfx.load_bundle(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("kind", ["skops", "xgboost", "lightgbm", "lightgbm from Windows"])
def test_a_model_file_with_a_plain_table_answers_as_the_model_does(saved, loans, kind):
    model, data = saved[kind]
    table = loans.rename(columns={"rate": "interest rate"}).assign(id=range(len(loans)))
    bundle = adopt(load(data), table, "decision")
    housing = table.housing.astype("category").cat.reorder_categories(["rent", "None", "own"])
    as_trained = table.assign(housing=housing).iloc[:, :5]
    for explainer in (bundle.explainer, saved_and_opened(bundle).explainer):
        for at in range(5):
            result = explainer.explain(table.iloc[at])
            after = result.tweaks[0].record[list(as_trained)].to_frame().T.astype(as_trained.dtypes)
            assert result.status == "optimal"
            assert model.predict(after) != model.predict(as_trained.iloc[[at]])


@pytest.mark.parametrize(
    "family", [name for name in FAMILIES if name not in ("xgboost", "lightgbm")]
)
def test_every_scikit_learn_family_opens_from_skops(family):
    small = world("str", True)
    for make, wrap, kind in zip(
        FAMILIES[family], (one_hot, ordinal), ("many", "number"), strict=True
    ):
        model = wrap(make()).fit(small.features, small.outcomes(kind, 0))
        opened = load(skops.io.dumps(model))
        assert (opened.predict(small.features) == model.predict(small.features)).all()


@pytest.mark.parametrize(
    ("yes", "no", "encodes"),
    [
        (True, False, False),
        (True, False, True),
        (" yes", " no", True),
        ("01", "02", True),
        ("10%", "20%", True),
        ("None", "Gold", True),
    ],
)
def test_a_table_is_matched_to_the_spellings_that_its_model_was_trained_on(loans, yes, no, encodes):
    owns = loans.housing == "own"
    table = loans[["income"]].assign(
        owner=np.where(owns, yes, no), y=loans.income + 50_000 * owns > 90_000
    )
    text = table.to_csv(index=False)
    features = pd.read_csv(io.StringIO(text)).drop(columns="y")
    encoder = OneHotEncoder(handle_unknown="ignore") if encodes else "passthrough"
    columns = make_column_transformer((encoder, ["owner"]), remainder="passthrough")
    model = make_pipeline(columns, RandomForestClassifier(5, random_state=0)).fit(features, table.y)
    bundle = adopt(model, cfx.read_table(io.StringIO(text)), "y")
    batch = cfx.explain_batch(bundle.explainer, bundle.table.head(40), True)
    assert [each.prediction.outcome for each in batch.results] == list(
        model.predict(features.head(40))
    )
    assert model.predict(batch.table()[list(features)]).all()


def test_a_table_of_other_categories_than_the_models_is_refused(lender, loans):
    with pytest.raises(cfx.InputError, match=r"'housing' holds 'boat'.*knows 'None', 'own'"):
        cfx.TabularExplainer(lender.model, loans.assign(housing="boat"))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("compress", [None, 0, "zlib", "gzip", "xz"])
def test_a_pickle_is_never_opened_and_the_message_says_how_to_convert(tmp_path, compress):
    trap, path = Trap(tmp_path / "sprung"), tmp_path / "model.skops"
    if compress is None:
        path.write_bytes(pickle.dumps(trap))
    else:
        joblib.dump(trap, path, compress=compress)
    with pytest.raises(cfx.InputError, match=r"pickle.*skops\.io\.dump"):
        cfx.load_model(path)
    assert not trap.path.exists()


def as_saved_by(version, model):
    source, file = zipfile.ZipFile(io.BytesIO(skops.io.dumps(model))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            if name == "schema.json":
                content = content.replace(
                    f'"{sklearn.__version__}'.encode(), f'"{version}'.encode()
                )
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("version", ["1.7.2", "2.1.0"])
def test_a_file_of_another_scikit_learn_opens_or_names_both_versions(loans, version):
    rows, outcomes = loans[["income", "debt"]], loans.decision
    common = HistGradientBoostingClassifier(max_iter=2).fit(rows, outcomes)
    rare = GradientBoostingClassifier(n_estimators=2).fit(rows, outcomes)
    assert (load(as_saved_by(version, rare)).predict(rows) == rare.predict(rows)).all()
    expected = common.predict_proba(rows)
    del common._loss, rare._loss  # as if that version had kept it elsewhere
    assert (load(as_saved_by(version, common)).predict_proba(rows) == expected).all()
    with pytest.raises(cfx.InputError, match=f"scikit-learn {version}.* {sklearn.__version__}"):
        load(as_saved_by(version, rare))


@pytest.mark.skipif(
    "categorical_features" not in RandomForestClassifier().get_params(), reason="new in 1.10"
)
def test_a_forest_with_categories_of_its_own_is_never_misread(loans, applicant):
    rows = loans.drop(columns="decision").astype({"housing": "category"})
    forest = RandomForestClassifier(3, categorical_features=["housing"], random_state=0)
    forest.fit(rows, loans.decision)
    result = cfx.TabularExplainer(forest, rows).explain(applicant)
    after = result.tweaks[0].record.to_frame().T.astype(rows.dtypes)
    assert result.question.method == "search" and forest.predict(after) == result.target
    with pytest.raises(cfx.InputError, match="categorical_features"):
        load(skops.io.dumps(forest))


def test_a_skops_file_with_code_in_it_is_refused(loans):
    model = make_pipeline(FunctionTransformer(print), RandomForestClassifier())
    with pytest.raises(cfx.InputError, match=r"builtins\.print"):
        load(skops.io.dumps(model))


@pytest.mark.parametrize(
    ("field", "value"), [("left_child", 10**6), ("right_child", 0), ("feature", 99)]
)
@pytest.mark.parametrize("wrap", [lambda model: model, FrozenEstimator], ids=["bare", "wrapped"])
def test_a_tree_with_bad_indices_is_refused_before_it_predicts(loans, field, value, wrap):
    model = RandomForestClassifier(2).fit(loans[["income", "debt"]], loans.decision)
    tree = model.estimators_[1].tree_
    state = tree.__getstate__()
    state["nodes"] = state["nodes"].copy()
    state["nodes"][field][0] = value
    tree.__setstate__(state)
    with pytest.raises(cfx.InputError, match="damaged"):
        load(skops.io.dumps(wrap(model)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "sparse"),
    [
        (LogisticRegression(), False),
        (MLPClassifier((8,), max_iter=20, random_state=0), False),
        (LinearSVC(), True),
        (SVC(), False),
        (SVC(), True),
        (SVR(), True),
    ],
    ids=str,
)
def test_models_without_trees_open_from_skops(model, sparse):
    small, is_number = world("str", True), isinstance(model, SVR)
    outcomes = small.outcomes("number" if is_number else "many", 0)
    model = one_hot(model, sparse).fit(small.features, outcomes)
    predicted = model.predict(small.features)
    assert (load(skops.io.dumps(model)).predict(small.features) == predicted).all()


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        ("_n_support", lambda counts: counts + np.array([10**6, -(10**6)], counts.dtype)),
        ("_n_support", lambda counts: np.append(counts, counts[:1] * 0)),
        ("_dual_coef_", lambda weights: weights[:, :-1]),
        ("_intercept_", lambda intercepts: intercepts[:0]),
        ("support_", lambda positions: np.tile(positions, 2)),
        ("support_vectors_", lambda vectors: vectors[:, :1]),
        ("_probA", lambda _: np.zeros(5)),
        ("kernel", lambda _: "precomputed"),
    ],
)
def test_an_svm_whose_arrays_disagree_is_refused_before_it_predicts(loans, part, damage):
    model = CalibratedClassifierCV(SVC(), cv=2, ensemble=False)
    svm = model.fit(loans[["missed", "rate"]], loans.decision).calibrated_classifiers_[0].estimator
    setattr(svm, part, damage(getattr(svm, part)))
    with pytest.raises(cfx.InputError, match=r"SVM"):
        load(skops.io.dumps(model))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            KNeighborsClassifier(algorithm="brute"),
            "'KNeighborsClassifier', which CFX does not open",
        ),
        (GradientBoostingClassifier(init=LogisticRegression()), "cannot be checked"),
    ],
)
def test_a_model_whose_indices_cannot_be_checked_is_refused(loans, model, message):
    with pytest.raises(cfx.InputError, match=message):
        load(skops.io.dumps(model.fit(loans[["missed", "rate"]], loans.decision)))


@pytest.mark.parametrize("kind", ["skops", "xgboost", "lightgbm"])
def test_files_cut_short_are_refused(saved, kind):
    data = saved[kind][1]
    for length in (0, 3, len(data) // 10, len(data) // 2):
        with pytest.raises(cfx.InputError):
            load(data[:length])


@pytest.mark.parametrize("field", ["left_children", "split_indices", "parents"])
def test_xgboost_never_gets_a_bad_index(saved, field):
    model = json.loads(saved["xgboost"][1])
    model["learner"]["gradient_booster"]["model"]["trees"][0][field][1] = 10**7
    with pytest.raises(cfx.InputError, match="damaged"):
        load(json.dumps(model).encode())


def test_a_file_that_unzips_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(guards.UNZIPPED_MODEL, "most", 10**6)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("schema.json", " " * 2 * 10**6)
    with pytest.raises(cfx.InputError, match="over the limit"):
        load(file.getvalue())


@pytest.mark.parametrize("kind", ["forest", "gbdt", "tree", "logistic", "svm", "network"])
def test_a_saved_bundle_opens_whole(loans, applicant, kind):
    schema = cfx.Schema(ordered={"housing": ["None", "rent", "own"]}, labels={"rate": "Zinssatz €"})
    bundle = replace(
        cfx.train(loans, "decision", kind), rules=RULES, schema=schema, target="granted"
    )
    opened = saved_and_opened(bundle)
    assert opened.table.equals(loans)
    assert (opened.target, opened.in_words) == ("granted", bundle.in_words)
    assert (opened.schema.ordered, opened.schema.labels) == (schema.ordered, schema.labels)
    answers = [each.explainer.explain(applicant, rules=each.rules) for each in (bundle, opened)]
    assert answers[0].tweaks[0].record.equals(answers[1].tweaks[0].record)


def model_inside(bundle):
    cfx.save_bundle(bundle, file := io.BytesIO())
    return zipfile.ZipFile(file).read("model")


def test_a_model_from_a_file_is_saved_as_it_came_until_it_changes(loans):
    rows, outcomes = loans[["income", "debt"]], loans.decision
    data = skops.io.dumps(RandomForestClassifier(3).fit(rows, outcomes))
    adopted = adopt(load(data), rows.join(outcomes), "decision", model_file=data)
    opened = saved_and_opened(adopted)
    in_a_worker = pickle.loads(pickle.dumps(opened))
    opened.explainer.explain(rows.dropna().iloc[0])
    for bundle in (adopted, opened.with_rules(cfx.Rules(max_changes=1)), in_a_worker):
        assert model_inside(bundle) == data

    other = RandomForestClassifier(2).fit(rows, outcomes)
    assert len(saved_and_opened(replace(opened, model=other)).model.estimators_) == 2
    opened.model.fit(rows, outcomes.str.upper())
    assert "GRANTED" in saved_and_opened(opened).model.classes_


def test_a_file_of_format_1_opens(applicant):
    """The file must open in every later release: migrate it on reading, and never remake it."""
    bundle = cfx.load_bundle(Path(__file__).with_name("format-1.cfx"))
    assert (len(bundle.table), bundle.outcome, bundle.target) == (120, "decision", "granted")
    assert (bundle.rules.ranges, bundle.rules.steps) == (RULES.ranges, RULES.steps)
    result = bundle.explainer.explain(applicant, bundle.target, rules=bundle.rules)
    assert result.status == "optimal" and result.tweaks[0].record["housing"] == "rent"


def test_lightgbm_never_gets_a_damaged_training_setting(saved):
    model, data = saved["lightgbm"]
    opened = load(data.replace(b"[objective: ", b"[objective"))
    assert opened.pandas_categorical == model.booster_.pandas_categorical
    assert opened.num_trees() == 20 and "[categorical_feature: " in opened.model_to_string()


@pytest.mark.parametrize("kind", ["skops", "xgboost", "lightgbm"])
@pytest.mark.slow
def test_a_file_with_random_damage_gives_a_model_or_a_message(saved, loans, kind):
    table = loans.head(50).rename(columns={"rate": "interest rate"})

    def open_and_predict(file):
        return adopt(cfx.load_model(file), table, "decision").explainer

    assert_some_damage_is_refused(saved[kind][1], open_and_predict, times=12)
