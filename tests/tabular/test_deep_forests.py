"""Questions whose answers need many changes, against trying every record of a synthetic table."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

import cfx_core as cfx
from cfx_core.tabular.methods.exact import proof
from cfx_core.tabular.methods.exact.problem import Problem
from cfx_core.tabular.methods.exact.workspace import new_workspace, start_at
from cfx_core.tabular.trees.forest import NODE

SIZES = [3, 3, 3, 4, 4, 5, 6]
CODES = np.indices(SIZES).reshape(len(SIZES), -1).T
MODELS = {
    "forest": RandomForestClassifier(15, random_state=0),
    "extra trees": ExtraTreesClassifier(15, random_state=0),
    "sets of categories": LGBMClassifier(
        n_estimators=6,
        min_child_samples=3,
        min_data_per_group=3,
        cat_smooth=1,
        verbose=-1,
        n_jobs=1,
    ),
}


@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize("name", MODELS)
def test_the_cost_is_the_least_of_all_records(name, classes):
    random = np.random.default_rng(classes)
    is_category = (np.array(SIZES) > 4) & (name == "sets of categories")
    records = pd.DataFrame(CODES).add_prefix("x")
    records = records.astype(dict.fromkeys(records.columns[is_category], "category"))
    seen = records.sample(500, random_state=0)
    signal = sum(random.normal(size=(6, classes))[column] for column in CODES[seen.index].T)
    model = MODELS[name].fit(seen, (signal + random.normal(size=signal.shape)).argmax(axis=1))
    explainer, chances = cfx.TabularExplainer(model, seen), model.predict_proba(records)
    spread = np.where(is_category, 1, CODES[seen.index].std(axis=0))

    for _ in range(40):
        target = random.integers(classes)
        at = random.choice(np.argsort(chances[:, target])[:1000])
        is_met = chances.argmax(axis=1) == target
        least = None
        if classes == 2:
            least = np.quantile(chances[is_met, target], 0.9) - 1e-6
            is_met &= chances[:, target] >= least
        changed = CODES[at] != CODES
        sizes = np.where(is_category, changed, np.abs(CODES - CODES[at]) / spread)
        costs = {"l1": sizes, "effort": sizes + 0.5 * changed, "count": changed}
        cost, most = random.choice(list(costs)), random.choice([3, 7, 7])
        is_met &= changed.sum(axis=1) <= most
        result = explainer.explain(
            records.iloc[[at]],
            target,
            cost=cost,
            min_probability=least,
            rules=cfx.Rules(max_changes=most),
        )
        assert result.status == ("optimal" if is_met.any() else "impossible")
        if is_met.any():
            assert result.tweaks[0].cost == pytest.approx(costs[cost].sum(axis=1)[is_met].min())


FIRST = np.array([0, 7, 14, 18, 22, 26], np.int32)
HOME = np.array([0, 7, 15, 18, 24], np.int32)  # the first two features are split by sets
POINTS = np.indices(np.diff(FIRST)).reshape(len(HOME), -1).T + FIRST[:-1]


def random_trees(random, scores):
    """(A problem with no need yet, each point's scores)"""
    nodes, left_bins = [], random.random(1000) < 0.5
    values, sums = random.normal(size=(20, scores)), np.zeros((len(POINTS), scores))

    def grow(depth, arrives):
        if depth == 0:
            leaf = random.integers(len(values))
            sums[arrives] += values[leaf]
            return ~leaf
        feature = random.integers(len(HOME))
        options = POINTS[:, feature]
        test = ~random.integers(900) if feature < 2 else random.choice(options)
        left = left_bins[~test + options] if test < 0 else options <= test
        nodes.append((feature, test, *(grow(depth - 1, arrives & side) for side in (left, ~left))))
        return len(nodes) - 1

    roots = np.array([grow(3, np.ones(len(POINTS), bool)) for _ in range(4)], np.int32)
    feature, options = np.repeat(np.arange(len(HOME)), np.diff(FIRST)), np.arange(FIRST[-1])
    distance = np.abs(options - HOME[feature])
    cost = np.where(feature < 2, distance > 0, distance) * random.uniform(0.5, 2, 5)[feature]
    trees = (np.array(nodes, NODE), roots, left_bins, options, np.ascontiguousarray(values.T))
    no_sets = np.zeros((0, len(HOME)), bool)
    return Problem(*trees, None, cost, 0.0, FIRST, HOME, HOME, len(HOME), no_sets), sums


def least_cost(problem, below):
    space, best, no_alarm = new_workspace(problem), problem.home.copy(), np.zeros(1, bool)
    top = start_at(problem, space, problem.first[:-1], problem.first[1:] - 1)
    return proof.search(problem, space, top, problem.max_changes, below, best, 10**9, no_alarm)[1]


@pytest.mark.parametrize("scores", [1, 3])
def test_no_bound_rules_out_a_point_that_only_just_passes(scores):
    """With no first answer to fall back on, and neither score nor budget to spare."""
    random = np.random.default_rng(scores)
    changes = (POINTS != HOME).sum(axis=1)
    for _ in range(100):
        problem, sums = random_trees(random, scores)
        costs = problem.cost[POINTS].sum(axis=1)
        for at in random.choice(np.argsort(-sums.sum(axis=1))[:300], 15):
            need, most = sums[at] - 1e-9, int(changes[at])
            least = costs[(sums >= need).all(axis=1) & (changes <= most)].min()
            found = least_cost(problem._replace(need=need, max_changes=most), below=least + 1e-6)
            assert found == pytest.approx(least, abs=1e-9)


def test_a_move_that_gains_nothing_in_a_tree_may_still_spare_it_a_loss():
    """In the deep tree, feature 0 gains, and feature 2 then loses unless feature 1 moves too."""
    values = np.array([[0.0, 1.0, -1.0, 1.1, -3.0]])
    zero, gain, loss, lure, ruin = ~np.arange(5)
    deep = [(0, 0, zero, 1), (1, 2, 2, gain), (2, 4, gain, 3), (3, 6, loss, lure)]
    stumps = [(1, 2, zero, gain), (2, 4, zero, gain), (3, 6, zero, ruin)]
    roots, first = np.array([0, 4, 5, 6], np.int32), np.arange(0, 9, 2, dtype=np.int32)
    trees = (np.array(deep + stumps, NODE), roots, np.zeros(1, bool), np.arange(8), values)
    home, cost, no_sets = first[:-1], np.tile([0.0, 1.0], 4), np.zeros((0, 4), bool)
    problem = Problem(*trees, np.array([2.99]), cost, 0.0, first, home, home, 4, no_sets)
    assert least_cost(problem, below=3.001) == 3
