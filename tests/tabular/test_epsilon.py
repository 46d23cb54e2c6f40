"""The talk's method against a plain reading of the paper that scores every candidate."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import distance
from sklearn.ensemble import RandomForestClassifier

import cfx_core as cfx
from cfx_core.tabular.methods.epsilon import method as tweaking
from cfx_core.tabular.methods.epsilon.index import LeafIndex

DEFINITIONS = {
    "feature_rate": lambda old, new: np.mean(old != new),
    "euclidean": distance.euclidean,
    "cosine": distance.cosine,
    "jaccard": lambda old, new: 1 - len(set(old) & set(new)) / len(set(old) | set(new)),
    "pearson": distance.correlation,
    "l1": distance.cityblock,
}
UNBOUNDED = cfx.Rules(round_values=False, ranges=dict.fromkeys(range(4), (-1e6, 1e6)))


@pytest.fixture(scope="module")
def forest():
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.normal([0, 5, -3, 40], [1, 10, 0.1, 3], size=(3000, 4)))
    z = ((features - features.mean()) / features.std()).to_numpy()
    outcomes = (z[:, 0] + z[:, 1] * z[:, 2] + z[:, 3] / 2 + random.normal(size=3000) > 0).astype(
        int
    )
    model = RandomForestClassifier(25, random_state=0).fit(features, outcomes)
    queries = features[model.predict_proba(features)[:, 1] < 0.3].head(5)
    return model, features, queries


def positive_boxes(tree):
    pending = [(0, np.full(4, -np.inf), np.full(4, np.inf))]
    while pending:
        node, low, high = pending.pop()
        if tree.children_left[node] >= 0:
            cut = np.where(np.arange(4) == tree.feature[node], tree.threshold[node], np.nan)
            pending.append((tree.children_left[node], low, np.fmin(high, cut)))
            pending.append((tree.children_right[node], np.fmax(low, cut), high))
        elif tree.value[node, 0, 1] > 0.5:
            yield low, high


def flipping_candidates(model, features, record, epsilon):
    past, found = epsilon * features.std(ddof=0).to_numpy(), []
    for tree in (tree for tree in model.estimators_ if tree.predict([record]) == 0):
        low, high = np.transpose(list(positive_boxes(tree.tree_)), (1, 0, 2))
        inside = np.where(past < high - low, past, (high - low) / 2)
        found.extend(
            np.select([record <= low, record > high], [low + inside, high - inside], record)
        )
    return np.array(found)[model.predict(found) == 1]


@pytest.mark.parametrize("epsilon", [0.05, 0.5])
def test_stopping_early_gives_the_cost_of_a_full_scan(forest, epsilon, monkeypatch):
    model, features, queries = forest
    explainer = cfx.TabularExplainer(model, features)
    mean, spread = features.mean().to_numpy(), features.std(ddof=0).to_numpy()
    lookups, nearest = [], LeafIndex.nearest
    monkeypatch.setattr(LeafIndex, "nearest", lambda *given: lookups.append(1) or nearest(*given))
    for _, record in queries.iterrows():
        before = (record.to_numpy() - mean) / spread
        valid = (flipping_candidates(model, features, record.to_numpy(), epsilon) - mean) / spread
        for cost, indexed in [*((cost, False) for cost in DEFINITIONS), ("euclidean", True)]:
            monkeypatch.setattr(tweaking, "index_pays", lambda *_, indexed=indexed: indexed)
            result = explainer.explain(
                record, method="epsilon", cost=cost, epsilon=epsilon, rules=UNBOUNDED
            )
            cheapest = min(DEFINITIONS[cost](before, after) for after in valid)
            assert result.status == "best_found"
            assert result.tweaks[0].cost == pytest.approx(cheapest, abs=1e-4)
    assert len(lookups) >= len(queries)


def test_it_never_beats_the_exact_search_under_the_same_rules(lender):
    rules = cfx.Rules(
        locked=["housing"], increase_only=["income"], steps={"debt": 500}, max_changes=2
    )
    pairs = [
        [
            lender.explainer.explain(record, method=each, rules=rules).tweaks
            for each in ("exact", "epsilon")
        ]
        for record in lender.features.head(15).to_dict("records")
    ]
    answered = [(exact[0], talks[0]) for exact, talks in pairs if talks]
    assert len(answered) >= 8
    assert all(exact.cost <= talks.cost + 1e-12 for exact, talks in answered)
    assert any(exact.cost < talks.cost for exact, talks in answered)
