from itertools import product

import numpy as np
import pytest

from cfx_core.tabular import candidate_table, paths_looked_up
from cfx_core.tabular.question.costs import TALK_COSTS
from pages.parts.learn.lessons import loans, tweaking


def laid_open(bundle, income, savings, epsilon=0.1):
    result = tweaking.tweak(bundle, {"income": income, "savings": savings}, epsilon)
    return result, candidate_table(bundle.explainer, result)


def test_the_three_trees_decide_by_majority():
    forest, table = loans.three_trees().model, loans.everyone()
    votes = [forest.classes_[tree.predict(table.to_numpy())] for tree in forest.estimators_]
    majority = (np.array(votes) == loans.APPROVED).sum(axis=0) >= 2
    assert 0.2 < majority.mean() < 0.5
    assert ((forest.predict(table) == loans.APPROVED) == majority).all()


def test_each_positive_path_gives_a_candidate_just_past_its_thresholds():
    _, found = laid_open(loans.three_trees(), 40, 25)
    # ε is 0.1 of a standard deviation of 29.2, and thresholds lie between whole numbers.
    assert found[["tree", "income", "savings", "flips"]].to_numpy().tolist() == [
        [0, 53, 43, False],
        [0, 40, 83, True],
        [1, 40, 53, False],
        [1, 83, 25, True],
        [2, 68, 25, False],
    ]


@pytest.mark.parametrize("epsilon", [0.01, 0.5])
def test_the_candidates_agree_with_the_model_and_with_the_method(epsilon):
    bundle = loans.three_trees()
    for income, savings in product((5, 30, 48), (10, 45, 50)):
        result, found = laid_open(bundle, income, savings, epsilon)
        approves = bundle.model.predict(found[loans.FEATURES]) == loans.APPROVED
        assert (found["flips"] == approves).all()
        for cost in TALK_COSTS:
            tweaks = tweaking.tweak(bundle, result.record, epsilon, cost).tweaks
            cheapest = found[cost][approves].nsmallest(1).tolist()
            assert [tweak.cost for tweak in tweaks] == pytest.approx(cheapest)


def test_the_method_can_find_nothing_where_there_is_an_answer():
    bundle = loans.three_trees()
    result, found = laid_open(bundle, 10, 10)
    assert result.status == "not_found" and len(found) == 5
    best = tweaking.optimum(bundle, result.record)
    assert best.status == "optimal" and best.tweaks[0].record.tolist() == [51, 51]
    assert laid_open(bundle, 10, 10, epsilon=0.5)[0].tweaks


@pytest.mark.parametrize("record", [(30, 30), (5, 90), (70, 10)])
def test_the_index_skips_many_paths_and_none_that_could_win(record):
    bundle = loans.grown_forest(30)
    result, found = laid_open(bundle, *record)
    skipped = found.drop(paths_looked_up(bundle.explainer, result), errors="ignore")
    assert len(found) / 2 < len(skipped) < len(found)
    assert skipped["euclidean"].min() >= result.tweaks[0].cost


@pytest.mark.parametrize("trees", [3, 30])
@pytest.mark.parametrize("record", [(30, 30), (5, 90), (70, 10)])
def test_the_marks_inside_the_ring_are_just_those_that_the_index_checks(trees, record):
    bundle = loans.grown_forest(trees)
    result, found = laid_open(bundle, *record)
    spreads = [feature.spread for feature in bundle.explainer.features]
    moves = (tweaking.nearest_points(bundle, result, found) - result.record.astype(float)) / spreads
    is_inside = np.linalg.norm(moves, axis=1) < result.tweaks[0].cost
    assert (is_inside == found.index.isin(paths_looked_up(bundle.explainer, result))).all()
