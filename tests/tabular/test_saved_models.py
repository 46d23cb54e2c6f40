"""`.cfx` files: what they keep, what they leave out, and that they need no particular library."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from sklearn.svm import SVC

import cfx_core as cfx
from cfx_core.export import to_zip
from cfx_core.tabular import Bundle, Question
from cfx_core.tabular.portable.values import read_values, write_values
from tests.bad_files import assert_some_damage_is_refused

TESTS = Path(__file__).parents[1]
KINDS = ["forest", "gbdt", "tree", "logistic", "svm", "network"]


def people(outcome="two"):
    """Synthetic, with gaps, and with more towns than get a column of their own."""
    random = np.random.default_rng(0)
    income = random.normal(50, 15, 240).round(1)
    table = pd.DataFrame(
        {
            "income": np.where(random.random(240) < 0.05, np.nan, income),
            "home": random.choice(np.array(["own", "rent", None]), 240),
            "town": [f"town {at}" for at in random.integers(0, 56, 240)],
            "is_member": random.choice(np.array([True, False, np.nan], object), 240),
        }
    ).astype({"home": "str"})
    score = income + 10 * (table.home == "own") + random.normal(0, 4, 240)
    outcomes = {
        "two": np.where(score > 55, "yes", "no"),
        "three": np.digitize(score, [45, 60]),
        "number": score * 1000,
    }
    return table.assign(outcome=outcomes[outcome])


@cache
def trained(kind, outcome="two"):
    return cfx.train(people(outcome), "outcome", kind)


def saved(bundle):
    cfx.save_bundle(bundle, file := io.BytesIO())
    return file.getvalue()


def opened(data):
    return cfx.load_bundle(io.BytesIO(data))


def members(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def scores(model, rows):
    return getattr(model, "predict_proba", model.predict)(rows)


@pytest.mark.parametrize("outcome", ["two", "three", "number"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_trained_model_is_saved_as_plain_arrays_and_predicts_the_same(kind, outcome):
    bundle = trained(kind, outcome)
    data = saved(bundle)
    assert all(name.endswith((".json", ".npy", ".parquet")) for name in members(data))
    assert not any(b"sklearn" in content for content in members(data).values())
    again, rows = opened(data), bundle.features
    assert np.array_equal(scores(again.model, rows), scores(bundle.model, rows))
    assert np.array_equal(again.model.predict(rows), bundle.model.predict(rows))
    assert repr(clone(again.model)) == repr(clone(bundle.model))
    assert members(saved(again)) == members(data)


@pytest.mark.parametrize("kind", ["forest", "gbdt", "tree"])
def test_an_opened_model_gives_the_same_answer_with_the_same_proof(kind):
    bundle = trained(kind)
    before, after = (
        each.explainer.explain(bundle.features.dropna().iloc[0], time_limit=60)
        for each in (bundle, opened(saved(bundle)))
    )
    assert before.status == after.status == "optimal"
    assert before.tweaks[0].cost == after.tweaks[0].cost
    assert before.tweaks[0].record.equals(after.tweaks[0].record)


@pytest.mark.parametrize(
    ("kind", "outcome"), [*((each, "two") for each in KINDS), ("network", "number")]
)
def test_a_clone_of_an_opened_model_learns_as_well_as_the_original(kind, outcome):
    bundle = opened(saved(trained(kind, outcome)))
    refitted = clone(bundle.model).fit(bundle.features, bundle.outcomes)
    own, refit = (each.score(bundle.features, bundle.outcomes) for each in (bundle.model, refitted))
    assert own > 0.7 and refit > own - 0.05


@pytest.mark.parametrize("bands", [pd.cut(people().income, 4), people().home.astype("category")])
def test_ordered_bands_keep_their_order(bands):
    table = people()[["income", "outcome"]].assign(band=bands)
    order = list(bands.cat.categories[::-1])
    ranks = OrdinalEncoder(
        categories=[order], handle_unknown="use_encoded_value", unknown_value=np.nan
    )
    scaled = make_pipeline(ranks, SimpleImputer(), StandardScaler())
    columns = ColumnTransformer([("bands", scaled, [1])], remainder=SimpleImputer())
    rows = table.drop(columns="outcome")
    model = make_pipeline(columns, LogisticRegression()).fit(rows, table.outcome)
    data = saved(Bundle(model, table, "outcome", "Bands"))
    assert "model.json" in members(data)
    assert np.array_equal(scores(opened(data).model, rows), scores(model, rows))


@pytest.mark.parametrize("kind", ["tree", "logistic"])
def test_a_model_that_was_trained_on_bands_is_portable(kind):
    table = people().assign(score=np.resize(["650-654", "660-664", "655-659", None], 240))
    bundle = cfx.train(table, "outcome", kind)
    again, rows = opened(saved(bundle)), bundle.features
    assert again.model_file is None and again.suggestions == bundle.suggestions != ()
    assert np.array_equal(scores(again.model, rows), scores(bundle.model, rows))


@pytest.mark.parametrize(
    "model", [SVC(kernel="poly"), RandomForestClassifier(2, random_state=np.random.RandomState(0))]
)
def test_a_model_with_other_settings_than_the_form_holds_is_saved_by_its_own_library(model):
    table = people().dropna()[["income", "outcome"]]
    rows = table[["income"]]
    data = saved(Bundle(model.fit(rows, table.outcome), table, "outcome", "Mine"))
    assert "model" in members(data)
    assert np.array_equal(scores(opened(data).model, rows), scores(model, rows))


def test_every_setting_of_the_question_survives():
    rules = cfx.Rules(locked=["home"], ranges={"income": (-np.inf, 90)}, min_typicality=0.1)
    question = Question("yes", "search", "l2", rules, 0.7, 3, 9.5, seed=4, epsilon=0.2)
    schema = cfx.Schema(labels={"home": "Home €"}, ordered={"home": ("rent", "own")}, one_hot={})
    again = opened(saved(trained("tree").with_schema(schema).with_question(question)))
    assert (again.question, again.schema) == (question, schema)
    wide = trained("tree", "number").with_question(Question((60_000, None)))
    assert opened(saved(wide)).target == (60_000, None)


def test_the_table_keeps_its_types():
    table = pd.DataFrame(
        {
            "bands": pd.cut([1.5, 7, np.nan], [0, 5, np.inf]),
            "codes": pd.Categorical([3, 1, None], [3, 2, 1], ordered=True),
            "words": pd.Categorical(["b", "a", "b"], ["b", "a", "unused"]),
            "maybe": np.array([True, np.nan, None], object),
            "mixed": np.array([1, "one", 2.5], object),
            7: pd.array([1, None, 3], "Int64"),
            "small": np.float32([0.1, 0.2, 0.3]),
            "day": pd.to_datetime(["2024-01-01", None, "2024-03-01"]),
        }
    ).set_axis([5, 5, 2])
    table.attrs = {"units": {"small": ("€", 2)}, "per_cent": {7}}
    again = opened(saved(Bundle(trained("tree").model, table, None, ""))).table
    pd.testing.assert_frame_equal(again, table)
    assert again.attrs == table.attrs and again.maybe.iloc[2] is None


def test_left_out_columns_are_not_saved():
    table = people().assign(email=[f"person{at}@example.org" for at in range(240)])
    bundle = cfx.train(table, "outcome", "tree")
    data = saved(bundle)
    again = opened(data)
    assert "email" in again.left_out and "email" not in again.table
    assert not any(b"example.org" in content for content in members(data).values())
    assert again.explainer.predict(table.iloc[0]) == bundle.explainer.predict(table.iloc[0])
    assert opened(saved(replace(bundle, also_saved=("email",)))).table.equals(bundle.table)


@dataclass
class Earlier:
    reason: str


@dataclass
class Later:
    reason: str
    rules: cfx.Rules = field(default_factory=cfx.Rules)


def test_a_field_that_a_file_lacks_takes_its_default_and_an_unknown_one_is_refused():
    archive = zipfile.ZipFile(io.BytesIO(), "w")
    write_values(archive, "old.json", {"proposed": [Earlier("age")]})
    write_values(archive, "new.json", {"proposed": [Later("age")]})
    assert read_values(archive, "old.json", {"proposed": list[Later] | None}) == {
        "proposed": [Later("age")]
    }
    with pytest.raises(cfx.InputError, match="newer CFX"):
        read_values(archive, "new.json", {"proposed": list[Earlier]})


@pytest.mark.parametrize("kind", ["tree", "gbdt", "logistic", "svm", "network"])
def test_format_1_is_read_without_building_its_objects(kind, monkeypatch):
    bundle = trained(kind)
    model = bundle.model
    if kind == "network":
        model = make_pipeline(model[0], plain := MLPClassifier())
        vars(plain).update(vars(bundle.model[-1]))
    settings = {"outcome": "outcome", "description": bundle.description, "target": None}
    settings |= {"format": 1, "schema": {}, "rules": asdict(cfx.Rules())}
    files = {"cfx.json": json.dumps(settings), "model": skops.io.dumps(model)}
    monkeypatch.delattr(skops.io, "loads")
    again = opened(to_zip(files | {"table.parquet": bundle.table.to_parquet()}))
    assert type(again.model[-1]) is type(bundle.model[-1])
    assert np.array_equal(scores(again.model, again.features), scores(model, bundle.features))


@pytest.mark.parametrize(
    "file",
    sorted(TESTS.glob("tabular/format-*/*.cfx")),
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_a_stored_model_predicts_what_it_did_when_it_was_saved(file):
    """These files of synthetic data must open in every later release. Never remake them."""
    bundle = cfx.load_bundle(file)
    predicted = scores(bundle.model, bundle.features).reshape(len(bundle.table), -1)[:, 0]
    assert bundle.model_file is None
    assert np.allclose(predicted, bundle.table["first score"], rtol=1e-9, atol=0)
    assert bundle.explainer.predict(bundle.features.iloc[0]).is_defined


def test_a_file_of_format_2_has_its_whole_question():
    bundle = cfx.load_bundle(TESTS / "tabular" / "format-2" / "forest-two.cfx")
    rules = cfx.Rules(locked=["housing"], ranges={"income": (30, None)}, steps={"income": 5})
    assert bundle.question == Question("granted", "exact", "l2", rules, 0.7, 2, 9.0, sturdy=True)
    assert bundle.schema.ordered == {"score": ["650-654", "655-659", "660-664"]}
    assert [each.kind for each in bundle.suggestions] == ["bands"]


def test_the_model_of_a_study_of_version_1_opens():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((TESTS / "study" / "version-1.sql").read_text("utf-8"))
        (file,) = database.execute("SELECT file FROM cfx_models").fetchone()
    bundle = opened(file)
    assert bundle.explainer.explain(bundle.features.iloc[0]).status == "optimal"


@pytest.mark.parametrize(
    ("kind", "name", "damage"),
    [
        *(
            (kind, name, damage)
            for kind in ("tree", "gbdt")
            for name, damage in [
                ("left", lambda left: np.where(left > 0, left + 10**6, left)),
                ("right", np.zeros_like),
                ("column", lambda column: column + 10**4),
                ("sizes", lambda sizes: sizes + 1),
                ("value", lambda values: values[:-1]),
            ]
        ),
        ("logistic", "weights", lambda weights: weights[:, 1:]),
        ("logistic", "weights", lambda weights: weights.astype(object)),
    ],
)
def test_damaged_arrays_are_refused_on_opening(kind, name, damage):
    files = members(saved(trained(kind)))
    member = json.loads(files["model.json"])["learnt"]["steps"][-1][name]["value"]
    np.save(file := io.BytesIO(), damage(np.load(io.BytesIO(files[member]))))
    with pytest.raises(cfx.InputError, match="damaged"):
        opened(to_zip(files | {member: file.getvalue()}))


def test_random_damage_gives_a_model_or_a_message():
    data = to_zip(members(saved(trained("tree"))))
    assert_some_damage_is_refused(data, cfx.load_bundle, times=12)
