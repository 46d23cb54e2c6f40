"""Advice that outlives retraining."""

import pickle
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

import cfx_core as cfx
from tests.tabular.small_world import world

FITTED = []


class Watched(RandomForestClassifier):
    """Lets a test see the refits, in the order in which they are made."""

    def fit(self, rows, outcomes):
        FITTED.append(self)
        return super().fit(rows, outcomes)


@pytest.fixture(scope="module")
def watched():
    small = world(None, False)
    outcomes = small.outcomes("two", 0)
    model = Watched(6, max_depth=5, random_state=0).fit(small.features, outcomes)
    explainer = cfx.TabularExplainer(model, small.features, small.schema, outcomes=outcomes)
    FITTED.clear()
    assert explainer.explain(small.features.iloc[0]).tweaks and not FITTED, (
        "a first answer waits for none"
    )
    explainer.refit()
    return small, model, explainer, FITTED[:8], FITTED[8:]


def test_a_sturdy_answer_is_the_cheapest_that_does_what_it_says(watched):
    small, model, explainer, committee, _ = watched
    is_good = model.predict(small.all_records) == 1
    mean = np.mean([each.predict_proba(small.all_records)[:, 1] for each in committee], axis=0)
    random, answered = np.random.default_rng(0), 0
    for at in random.choice(np.flatnonzero(~is_good), 15):
        rules = small.random_rules(random)
        result = explainer.explain(small.all_records.iloc[at], 1, rules=rules, sturdy=True)
        least = (
            float(re.fullmatch(r"the mean of 8 .* at least ([\d.]+)%", result.sturdiness)[1]) / 100
        )
        costs, _ = small.brute_force(at, rules, "effort")
        # The words round the probability to a tenth of a per cent.
        low, high = (
            np.where(is_good & (mean >= least + way * 5e-4), costs, np.inf).min() for way in (-1, 1)
        )
        assert result.status == ("optimal" if result.tweaks else "impossible")
        assert low - 1e-9 <= (result.tweaks[0].cost if result.tweaks else np.inf) <= high + 1e-9
        answered += bool(result.tweaks)
    assert answered >= 8


def test_the_count_comes_from_ten_refits_that_no_search_asks(watched):
    small, _, explainer, _, witnesses = watched
    records = small.all_records.iloc[::9]
    counts = np.sum([each.predict(records) == 1 for each in witnesses], axis=0)
    holds = pickle.loads(pickle.dumps(explainer)).holds(records.to_dict("records"), 1)
    assert holds == [(count, 10) for count in counts] and len(set(counts)) > 5
    assert str(holds[0]) == f"holds in {counts[0]} of 10 retrained models"
    assert len(FITTED) == 18, "they are fitted once"


@pytest.mark.parametrize(
    ("model", "status"),
    [
        (HistGradientBoostingClassifier(max_iter=20, max_depth=3, learning_rate=0.3), "optimal"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "optimal"),
        (make_pipeline(PowerTransformer(), LogisticRegression()), "best_found"),
        (RandomForestRegressor(6, max_depth=5), "optimal"),
    ],
    ids=["boosting", "logistic", "black box", "regressor"],
)
def test_sturdy_answers_survive_models_that_cfx_never_saw(loans, model, status):
    features, outcomes, target = loans[["income", "debt", "missed"]], loans.decision, "granted"
    if is_number := isinstance(model, RandomForestRegressor):
        outcomes, target = 1.0 * (outcomes == "granted"), (0.5, None)
        model.set_params(random_state=0)

    def accepts(each, rows):
        return each.predict(rows) >= 0.5 if is_number else each.predict(rows) == target

    explainer = cfx.TabularExplainer(model.fit(features, outcomes), features, outcomes=outcomes)
    draws = [features.sample(frac=0.8, random_state=seed) for seed in range(6)]
    judges = [clone(model).fit(rows, outcomes[rows.index]) for rows in draws]
    survival = {}
    for sturdy in (False, True):
        batch = cfx.explain_batch(
            explainer,
            features[~accepts(model, features)].head(12 if status == "optimal" else 4),
            target,
            sturdy=sturdy,
        )
        answers = pd.DataFrame([each.tweaks[0].record for each in batch.results])
        assert set(batch.counts()) == {status} and accepts(model, answers).all()
        survival[sturdy] = np.mean([accepts(each, answers) for each in judges])
    assert survival[False] < 0.8 and survival[True] >= 0.9


def test_what_cannot_be_retrained_says_why(lender, applicant):
    no_outcomes = cfx.TabularExplainer(lender.model, lender.features)
    with pytest.raises(cfx.InputError, match="true outcomes"):
        no_outcomes.explain(applicant, sturdy=True)
    rule = SimpleNamespace(predict=lambda rows: rows.income > 60_000)
    with pytest.raises(cfx.InputError, match="no training settings"):
        cfx.TabularExplainer(rule, lender.features, outcomes=lender.outcomes).holds(
            [applicant], True
        )
    frozen = cfx.TabularExplainer(
        FrozenEstimator(lender.model), lender.features, outcomes=lender.outcomes
    )
    assert "frozen" in frozen.why_no_refits
    with pytest.raises(cfx.InputError, match="exact method only"):
        lender.explainer.explain(applicant, sturdy=True, method="epsilon")
