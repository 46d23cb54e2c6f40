"""Derived features: nothing is proven, so brute force judges how good the answers are."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import cfx_core as cfx

PARTS = ["links", "words", "images"]


@pytest.fixture(scope="module")
def pages():
    grid = pd.DataFrame(itertools.product(range(1, 21), range(1, 21), range(6)), columns=PARTS)
    grid = grid.assign(density=(grid.words / grid.links).round(2), total=grid.links + grid.images)
    features = grid.sample(600, random_state=0)
    noise = np.random.default_rng(0).normal(0, 0.3, 600)
    outcomes = np.log(features.density) - abs(features.total - 9) / 6 + noise > -0.3
    model = RandomForestClassifier(15, random_state=0).fit(features, outcomes)
    schema = cfx.Schema(derived={"density": "round(words / links, 2)", "total": "`links` + images"})
    return grid, features, model.predict(grid), cfx.TabularExplainer(model, features, schema)


@pytest.mark.parametrize("locked", [[], ["links"], ["total"]], ids=str)
@pytest.mark.parametrize("method", ["exact", "search"])
def test_answers_are_consistent_and_near_the_optimum(pages, locked, method):
    grid, features, is_good, explainer = pages
    ratios = []
    for _, record in grid[~is_good].sample(10, random_state=1).iterrows():
        sizes = (grid[PARTS] - record[PARTS]).abs() / features[PARTS].std(ddof=0)
        is_open = is_good & (grid[locked] == record[locked]).all(axis=1)
        costs = (sizes + 0.5 * (sizes > 0)).sum(axis=1).where(is_open, np.inf)
        result = explainer.explain(record, True, method=method, rules=cfx.Rules(locked=locked))
        if result.tweaks:
            (at,) = np.flatnonzero((grid == result.tweaks[0].record).all(axis=1))
            assert result.tweaks[0].cost == pytest.approx(costs[at])
            assert method == "search" or result.lower_bound <= costs.min() + 1e-9
            ratios.append(costs[at] / costs.min())
        else:
            assert costs.min() == np.inf or (locked and result.status == "not_found")
    assert len(ratios) >= 4
    assert np.mean(ratios) < 1.1


def test_with_its_parts_locked_a_derived_feature_cannot_help(pages):
    grid, _, is_good, explainer = pages
    assert (
        explainer.explain(grid[~is_good].iloc[0], rules=cfx.Rules(locked=PARTS)).status
        == "impossible"
    )
