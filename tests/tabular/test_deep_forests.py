"""Questions whose answers need many changes, against trying every record of a synthetic table.

The first answer is seldom the best here, so a bound that rules out too much gives a wrong cost.
"""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

import cfx_core as cfx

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
