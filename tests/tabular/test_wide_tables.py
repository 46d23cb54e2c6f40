"""The plain search on a table too wide to try each feature by itself."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cfx_core as cfx

WIDTH = 1200


@pytest.fixture(scope="module")
def features():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 10, (300, WIDTH))).add_prefix("x")
    table["x700"] = random.choice(["low", "middle", "high"], len(table))
    return table


def ask(features, score, target, **settings):
    """The result for the record that is furthest below, and the most rows in any call."""
    sizes = []

    def predict(rows):
        sizes.append(len(rows))
        return score(rows).astype(float)

    explainer = cfx.TabularExplainer(SimpleNamespace(predict=predict), features)
    record = features.iloc[score(features).argmin()]
    return explainer.explain(record, target(score(features).min()), **settings), max(sizes)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_few_features_that_matter_are_found_without_a_row_for_each(features, sign, clock):
    def score(rows):
        return sign * (rows.x1100 - rows.x400 + 6 * (rows.x700 == "high"))

    result, most_rows = ask(features, score, lambda least: (least + 24, None))
    assert {change.feature for change in result.tweaks[0].changes} == {"x400", "x700", "x1100"}
    assert most_rows < WIDTH


def test_the_rules_hold(features, clock):
    rules = cfx.Rules(locked=["x1100"], max_changes=1)
    result, _ = ask(
        features, lambda rows: 3 * rows.x1100 + rows.x5, lambda least: (4, None), rules=rules
    )
    assert [(each.feature, each.after) for each in result.tweaks[0].changes] == [("x5", 4)]


def test_an_answer_may_need_more_features_than_one_search_looks_at(features, clock):
    levels = np.random.default_rng(1).permutation(np.linspace(0, 90, len(features))).round()
    alike = features.drop(columns="x700").add(levels, axis=0)
    result, _ = ask(alike, lambda rows: rows.mean(axis=1), lambda least: (least + 40, None))
    assert len(result.tweaks[0].changes) > 400
