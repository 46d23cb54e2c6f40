from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import cfx_core as cfx
from cfx_core.tabular import Question, traits_in_words

LOCKS = cfx.Rules(locked=["sex", "age"])


@pytest.fixture(scope="module")
def people():
    """Synthetic. A man needs an income of 40 and a woman 60; past 59 nobody gets a loan."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "sex": random.choice(["female", "male"], 600),
            "age": random.integers(20, 80, 600),
            "income": random.integers(2, 9, 600) * 10,
            "pets": random.integers(0, 3, 600),
        }
    )
    return table, (table.income >= np.where(table.sex == "male", 40, 60)) & (table.age < 60)


@pytest.fixture(scope="module")
def explainer(people):

    table, granted = people
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0))
    model.fit(table, np.where(granted, "granted", "refused"))
    return cfx.TabularExplainer(model, table, cfx.Schema(personal=["sex", "age"]))


def traits(explainer, sex, age, income, rules=LOCKS):
    record = {"sex": sex, "age": age, "income": income, "pets": 0}
    result = explainer.explain(record, "granted", rules=rules)
    return traits_in_words(cfx.deciding_traits(explainer, result))


def test_a_trait_that_alone_decides_is_named_with_its_nearest_value(explainer):
    assert traits(explainer, "female", 30, 50) == (
        "If sex were male instead of female, and nothing else changed, "
        "the model would predict “granted”."
    )
    assert "age were 59 instead of 70" in traits(explainer, "male", 70, 80)
    assert traits(explainer, "female", 70, 50) == ""  # it takes both


def test_a_trait_that_an_outcome_is_owed_to_is_named_too(explainer):
    said = traits(explainer, "male", 30, 50)
    assert "sex were female" in said and "age were 60" in said and said.endswith("“refused”.")


def test_only_features_that_are_both_personal_and_locked_are_tried(explainer):
    assert traits(explainer, "female", 30, 50, cfx.Rules(locked=["income"])) == ""


@pytest.fixture(scope="module")
def batch(people, explainer):
    records = people[0].head(80).assign(branch=np.arange(80) % 20).astype({"income": object})
    records.loc[79, "income"] = "lots"
    return cfx.explain_batch(explainer, records, "granted", rules=LOCKS, n_jobs=1)


def test_groups_are_counted_from_the_proofs(people, batch):
    table, granted = (each.head(79) for each in people)
    groups, said = cfx.compare_groups(batch, "SEX"), []
    for sex, row in groups.table.iterrows():
        needing = table[(table.sex == sex) & ~granted]
        stuck = (needing.age >= 60).sum()
        assert 0 < stuck < len(needing) and row.records == (table.sex == sex).sum()
        assert (row.need_change, row.impossible, row.not_found) == (len(needing), stuck, 0)
        wilson = stats.binomtest(len(needing) - stuck, len(needing)).proportion_ci(method="wilson")
        assert (row.share_low, row.share_high) == pytest.approx(tuple(wilson))
        assert row.cost_low <= row.cost <= row.cost_high
        said.append(f"{stuck} of {len(needing)} with sex {sex}")
    assert groups.sentence.endswith(f"no allowed change works for {said[0]} and {said[1]}.")
    assert groups.table.cost["female"] > groups.table.cost["male"]


def test_not_found_is_never_counted_as_impossible(batch):
    unproven = [
        replace(each, status=cfx.Status.NOT_FOUND)
        if getattr(each, "status", "") == "impossible"
        else each
        for each in batch.results
    ]
    groups = cfx.compare_groups(replace(batch, results=unproven), "sex")
    assert not groups.table.impossible.any() and groups.table.not_found.all()
    assert "one may exist" in groups.sentence and "no allowed change" not in groups.sentence


def test_numbers_are_banded_and_any_column_can_group(people, batch):
    ages, bands = people[0].age.head(79), cfx.compare_groups(batch, "age").table
    assert len(bands) == 4 and bands.records.sum() == 79
    for band, size in bands.records.items():
        assert ages.between(*map(int, band.split(" to "))).sum() == size
    assert bands.share.iloc[0] == 1 and bands.share.iloc[-1] == 0
    assert list(cfx.compare_groups(batch, "pets").table.index) == ["0", "1", "2"]
    assert cfx.compare_groups(batch, "branch").table.records.sum() == 79
    with pytest.raises(cfx.InputError, match="no column 'height'"):
        cfx.compare_groups(batch, "height")


def test_the_features_in_use_are_those_that_answers_change(people, explainer):
    assert cfx.features_in_use(explainer, people[0], Question("granted", rules=LOCKS)) == ["income"]
    assert set(cfx.features_in_use(explainer, people[0], Question("granted"))) == {
        "income",
        "age",
        "sex",
    }
