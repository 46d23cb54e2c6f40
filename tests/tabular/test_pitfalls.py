"""Ways in which counterfactual tools are known to fail their users, for every method."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cfx_core as cfx
from cfx_core.export import to_csv_file
from cfx_core.tabular import METHODS, wording


@pytest.fixture(params=list(METHODS))
def method(request):
    if METHODS[request.param].is_learnt:
        request.getfixturevalue("short_training")
    return request.param


@pytest.fixture(scope="module")
def small_lender(loans):
    return cfx.train(loans, "decision", "logistic")


@pytest.fixture
def lender(lender, small_lender, method):
    """The forest for the methods that read trees, and a model without trees for the others."""
    return lender if METHODS[method].reads_trees else small_lender


@pytest.fixture
def explain(lender, method):
    return partial(lender.explainer.explain, target="granted", method=method)


def no_way(method):
    """Only the methods that read the trees can prove that nothing works."""
    return "impossible" if METHODS[method].reads_trees else "not_found"


def forest():
    return RandomForestClassifier(9, random_state=0)


def answers(model, features, outcomes, method, schema=None, count=8):
    """(Record, result) for the first few rows that get an answer."""
    explainer = cfx.TabularExplainer(model.fit(features, outcomes), features, schema)
    records = [features.iloc[[at]] for at in range(count)]
    found = [(record.iloc[0], explainer.explain(record, method=method)) for record in records]
    found = [(record, result) for record, result in found if result.tweaks]
    assert len(found) >= count / 2
    return found


@pytest.mark.parametrize("round_values", [True, False])
def test_values_as_shown_and_as_exported_flip_the_model(lender, method, round_values):
    features, rules = lender.features, cfx.Rules(round_values=round_values)
    batch = cfx.explain_batch(
        lender.explainer, features.head(16), "granted", method=method, rules=rules
    )
    answered = batch.table()["status"].isin(["optimal", "best_found"])
    assert answered.sum() >= 6
    shown = batch.table()[list(features)].map(wording.show)
    for exported in (
        shown.astype(dict.fromkeys(features.select_dtypes("number"), float)),
        cfx.read_table(io.BytesIO(to_csv_file(batch.table())), like=features),
        cfx.read_table(io.BytesIO(cfx.workbook(batch)), like=features, sheet="Answers"),
        pd.read_csv(io.BytesIO(to_csv_file(batch.table())), keep_default_na=False),
    ):
        assert set(lender.model.predict(exported[list(features)][answered])) == {"granted"}


@pytest.mark.parametrize("target", ["granted", None])
def test_good_rows_of_a_batch_are_not_pushed_the_other_way(lender, method, target):
    records = lender.features.head(8)
    batch = cfx.explain_batch(lender.explainer, records, target, method=method)
    is_good = lender.model.predict(records) == batch.target
    assert 0 < is_good.sum() < 8
    assert [result.status == "already_met" for result in batch.results] == list(is_good)


def test_the_most_important_feature_stays_when_locked(explain, applicant):
    applicant |= {"income": 45_000, "debt": 9000}
    assert explain(applicant).tweaks[0].record["income"] != 45_000
    assert (
        explain(applicant, rules=cfx.Rules(locked=["income"])).tweaks[0].record["income"] == 45_000
    )


def test_a_range_that_excludes_the_value_is_paid_for(explain, applicant, loans):
    (tweak,) = explain(applicant, cost="l1", rules=cfx.Rules(ranges={"rate": (3, 4)})).tweaks
    assert 3 <= tweak.record["rate"] <= 4
    numbers = loans.select_dtypes("number")
    moved = (tweak.record[list(numbers)] - pd.Series(applicant)[list(numbers)]).abs()
    expected = (moved / numbers.std(ddof=0)).sum() + (tweak.record["housing"] != "rent")
    assert tweak.cost == pytest.approx(expected)


def test_locking_everything_is_impossible(explain, applicant, method):
    result = explain(applicant, rules=cfx.Rules(locked=list(applicant)))
    assert result.status == no_way(method) and result.model_calls <= 4


@pytest.mark.parametrize("classes", [2, 4])
def test_an_unreachable_probability_is_impossible_with_next_to_no_work(method, classes, clock):
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.normal(size=(600, 30)))
    model = RandomForestClassifier(30, min_samples_leaf=30, random_state=0)
    model.fit(features, random.integers(classes, size=600))
    explainer = cfx.TabularExplainer(model, features)
    result = explainer.explain(
        features.iloc[0], 1, min_probability=0.9, method=method, time_limit=0.11
    )
    assert result.status == no_way(method) and result.model_calls < 30


@pytest.mark.parametrize(
    "columns",
    [["income", "debt"], ["housing"], ["income"], ["income", "constant", "same"]],
    ids=str,
)
def test_unusual_sets_of_columns(loans, method, columns):
    table = loans.assign(constant=7, same="always")[[*columns, "decision"]]
    bundle = cfx.train(table, "decision", "tree")
    result = bundle.explainer.explain(table.iloc[0], method=method)
    changed = result.tweaks[0].record.to_frame().T[columns].infer_objects()
    assert bundle.model.predict(changed)[0] != bundle.model.predict(table[columns].head(1))[0]


@pytest.mark.parametrize("declared_by", ["model", "schema"])
def test_coded_categories_stay_categories(method, declared_by):
    random = np.random.default_rng(0)
    features = pd.DataFrame(
        {"code": random.choice([1, 4, 9], 200), "flag": random.random(200) < 0.5}
    )
    outcomes = (features.code == 4) | features.flag
    model, schema = forest(), cfx.Schema(categories=["code"])
    if declared_by == "model":
        encoder = make_column_transformer((OneHotEncoder(), ["code"]), remainder="passthrough")
        model, schema = make_pipeline(encoder, model), None
    explainer = cfx.TabularExplainer(model.fit(features, outcomes), features, schema)
    for code, flag in [(9, False), (9.0, 0), ("9", "no"), ("9.0", "FALSE")]:
        result = explainer.explain(
            {"code": code, "flag": flag}, True, method=method, alternatives=2
        )
        assert {tuple(tweak.record) for tweak in result.tweaks} == {(4, False), (9, True)}
        assert [tweak.cost for tweak in result.tweaks] == [1.5, 1.5]


@pytest.mark.parametrize("dtype", [int, bool, float])
def test_one_hot_groups_keep_exactly_one_on(loans, method, dtype):
    features = pd.get_dummies(loans[["income", "housing"]], dtype=dtype)
    schema = cfx.suggest_schema(features)
    assert schema.one_hot == {"housing": list(features)[1:]}
    outcomes = (loans.housing == "own") | (loans.income > 110_000)
    found = answers(forest(), features, outcomes, method, schema)
    assert all(result.tweaks[0].record.iloc[1:].sum() == 1 for _, result in found)
    assert any(result.tweaks[0].changes[0].feature == "housing" for _, result in found)


def test_counts_stay_whole_and_never_go_below_zero(loans, method):
    explainer = cfx.train(loans.assign(decision=loans.missed == 0), "decision", "tree").explainer
    result = explainer.explain(loans[loans.missed == 3].iloc[0], True, method=method, epsilon=1)
    assert result.tweaks[0].record["missed"] == 0


@pytest.mark.parametrize("formula", ["debt / income", lambda rows: rows["debt"] / rows["income"]])
def test_a_derived_feature_follows_and_never_moves_alone(loans, method, formula):
    features = loans[["income", "debt", "missed"]].assign(burden=loans.debt / loans.income)
    schema = cfx.Schema(derived={"burden": formula})
    for _, result in answers(forest(), features, features.burden < 0.3, method, schema):
        tweak = result.tweaks[0]
        is_provable = method == "exact" and isinstance(formula, str)
        assert result.status == ("optimal" if is_provable else "best_found")
        assert tweak.record["burden"] == tweak.record["debt"] / tweak.record["income"]
        assert {change.feature for change in tweak.chosen} & {"debt", "income"}


@pytest.mark.parametrize("declared", [False, True])
def test_an_empty_cell_stays_empty(lender, applicant, method, declared):
    features = lender.features if declared else lender.features.replace({"rate": {0.1: np.nan}})
    explainer = cfx.TabularExplainer(
        lender.model, features, cfx.Schema(may_be_empty=["rate"] * declared)
    )
    (tweak,) = explainer.explain(applicant | {"rate": None}, method=method).tweaks
    assert tweak.record["rate"] is None
    assert "rate" not in [change.feature for change in tweak.changes]


def test_an_empty_cell_is_named_if_the_model_needs_it(loans, applicant, method):
    features = loans[["income", "debt"]]
    model = GradientBoostingClassifier(n_estimators=5).fit(features, loans.decision)
    with pytest.raises(cfx.InputError, match="no value for 'debt'"):
        cfx.TabularExplainer(model, features).explain(applicant | {"debt": np.nan}, method=method)


def test_an_unknown_category_is_named_with_the_known_ones(explain, applicant):
    with pytest.raises(cfx.InputError, match=r"'housing' is 'boat'.*'None', 'own', 'rent'"):
        explain(applicant | {"housing": "boat"})


@pytest.mark.parametrize("rate", [0.1, 0.1 + 0.2, np.float32(0.1)])
def test_a_value_left_alone_comes_back_bit_for_bit(explain, applicant, rate):
    (tweak,) = explain(applicant | {"rate": rate}, rules=cfx.Rules(difficulty={"rate": 100})).tweaks
    assert float(tweak.record["rate"]) == float(rate)
    assert "rate" not in [change.feature for change in tweak.changes]


def test_other_order_other_spelling_and_extra_columns(explain, applicant):
    messy = {"id": 2**60 + 1} | {name.upper(): applicant[name] for name in reversed(applicant)}
    messy |= {"HOUSING": " Rent", "DEBT": "21000"}
    clean, record = (
        explain(applicant).tweaks[0].record,
        explain(pd.DataFrame([messy])).tweaks[0].record,
    )
    assert record.to_dict() == {"id": 2**60 + 1, **clean}


def test_a_pipeline_answers_in_the_original_units(loans, method):
    features = loans.drop(columns="decision")
    columns = make_column_transformer((OneHotEncoder(), ["housing"]), remainder=StandardScaler())
    model = make_pipeline(columns, forest())
    for before, result in answers(model, features, loans.decision, method):
        after = result.tweaks[0].record
        assert after["housing"] in ("own", "rent", "None")
        assert 15_000 <= after["income"] < 120_000
        assert len(set(model.predict(pd.DataFrame([before, after])))) == 2


def test_the_prediction_is_explained_where_the_label_disagrees(lender, applicant, method):
    result = lender.explainer.explain(applicant | {"decision": "granted"}, method=method)
    assert (result.record["decision"], result.prediction.outcome) == ("granted", "refused")
    assert result.tweaks[0].prediction.outcome == "granted"


def test_the_same_answer_again_from_many_threads_and_after_a_restart(lender, loans, method):
    def all_answers(explainer):
        explain = partial(explainer.explain, method=method, alternatives=2)
        with ThreadPoolExecutor(4) as pool:
            results = pool.map(explain, loans.head(4).to_dict("records"))
        return [[tweak.record.tolist() for tweak in result.tweaks] for result in results]

    first = all_answers(lender.explainer)
    assert all_answers(lender.explainer) == first
    kind = "forest" if METHODS[method].reads_trees else "logistic"
    assert all_answers(cfx.train(loans, "decision", kind).explainer) == first
    assert all_answers(pickle.loads(pickle.dumps(lender.explainer))) == first


def test_an_answer_in_32_bits_flips_the_model_in_64_too():
    random = np.random.default_rng(0)

    def rows():
        values = random.normal(20, 4, (200, 4)).round(1)
        return pd.DataFrame(values, columns=[*"abcd"], dtype="float32")

    seen, noise, asked = rows(), random.normal(0, 2, 200), rows()
    forest = RandomForestClassifier(15, max_depth=4, random_state=0)
    model = make_pipeline(StandardScaler(), forest)
    model.fit(seen, seen.a + seen.b - seen.c + noise > 20)
    batch = cfx.explain_batch(cfx.TabularExplainer(model, seen), asked[~model.predict(asked)], True)
    assert set(batch.counts()) == {"optimal", "best_found"}  # some had to leave a split's edge
    exported = cfx.read_table(io.BytesIO(to_csv_file(batch.table())))[[*"abcd"]]
    for answers in (exported, exported.round(1), exported.astype("float32")):
        assert model.predict(answers).all()
