from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import cfx_core as cfx
from cfx_core.experiments.tables import run_table
from cfx_core.experiments.tweaking import EPSILONS
from cfx_core.tabular import compare_models
from cfx_core.tabular.question.costs import TALK_COSTS
from cfx_core.tabular.training import train as training
from cfx_core.tabular.training.bundle import Bundle


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 4)).round(3), columns=list("abcd"))
    return table.assign(y=np.where(table.sum(axis=1) + random.normal(size=200) > 1, "yes", "no"))


@pytest.fixture(scope="module")
def bundle(table):
    """With no outcome column, so that no time goes on comparing models."""
    features = table.drop(columns="y")
    forest = RandomForestClassifier(7, max_depth=3, random_state=0).fit(features, table.y)
    return Bundle(forest, features, None, "Forest", rules=cfx.Rules(locked=["a"]), target="yes")


@pytest.fixture(scope="module")
def report(bundle):
    return run_table(bundle, most_records=12)


def test_each_records_costs_are_those_of_the_engines_own_answers(bundle, report):
    records = report.tables["records"]
    talks = records[records.epsilon.isin([0.05, 1])]
    assert 0 < talks.covered.mean() < 1
    for row in talks.itertuples():
        for cost in TALK_COSTS:
            result = bundle.explainer.explain(
                bundle.table.iloc[row.row - 1],
                "yes",
                method="epsilon",
                epsilon=row.epsilon,
                cost=cost,
                rules=bundle.rules,
            )
            assert result.prediction.outcome == "no"
            assert row.covered == bool(result.tweaks) == (row.tweaks > 0)
            if row.covered:
                assert getattr(row, cost) == pytest.approx(result.tweaks[0].cost)


def test_the_exact_search_covers_more_for_less_on_the_same_records(report):
    coverage, costs = report.tables["coverage"], report.tables["costs"]
    assert list(coverage.epsilon.dropna()) == EPSILONS and set(coverage.records) == {12}
    assert coverage.coverage.iloc[-1] > coverage.coverage.iloc[:-1].min()
    euclidean = costs[costs.cost == "euclidean"]
    assert list(euclidean.records) == list((12 * coverage.coverage.iloc[:-1]).round())
    assert (euclidean.exact < euclidean["feature tweaking"]).all()
    assert "no outcome column" in report.settings["models not compared"]


def test_tweaks_are_counted_once_each():
    features = pd.DataFrame({"x": range(40)})
    wanted = features.x.between(10, 19) | (features.x >= 30)
    twins = RandomForestClassifier(3, bootstrap=False).fit(features, wanted)
    records = run_table(Bundle(twins, features, None, "", target=True)).tables["records"]
    assert set(records.tweaks.dropna()) == {2} and records.row.nunique() == 20


def test_rules_that_no_record_can_keep_cover_none(bundle):
    rules = cfx.Rules(locked=["a"], ranges={"a": (50, 60)})
    tables = run_table(bundle.with_rules(rules), most_records=2).tables
    assert not tables["coverage"].coverage.any() and not tables["costs"].records.any()


def test_a_model_that_always_gives_the_wanted_outcome_is_refused(bundle):
    good = bundle.table[bundle.model.predict(bundle.table) == "yes"]
    with pytest.raises(cfx.InputError, match="none to tweak"):
        run_table(replace(bundle, table=good))


def test_a_model_without_trees_is_refused(table):
    with pytest.raises(cfx.InputError, match="needs a decision tree"):
        run_table(cfx.train(table, "y", "logistic"))


def test_a_run_reports_progress_and_stops_when_cancelled(bundle):
    shares = []

    def cancel_midway(share, doing):
        shares.append(share)
        if doing == "Tweaking record 3 of 5":
            raise CancelledError

    with pytest.raises(CancelledError):
        run_table(bundle, most_records=5, progress=cancel_midway)
    assert shares == sorted(shares) and 0 < shares[-1] < 0.5


def test_the_models_scores_are_those_that_training_reports(table, monkeypatch):
    monkeypatch.setattr(training, "TREES", 3)
    monkeypatch.setattr(training, "FOLDS", 3)
    best = cfx.train(table, "y", "best")
    models = compare_models(best)
    assert list(models["cross-validated"]) == list(best.trials.values())
    assert models["held out"].notna().groupby(models.model).sum().tolist() == [1, 1, 1]
    assert models["held out"][models["cross-validated"].idxmax()] == best.quality["AUC"]
