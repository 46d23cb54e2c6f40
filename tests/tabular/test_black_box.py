"""The methods that only call the model, on every kind of model and against brute force."""

import pickle
from concurrent.futures import CancelledError
from itertools import combinations, pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import cfx_core as cfx
from cfx_core.tabular import METHODS
from tests.tabular.small_world import world
from tests.tabular.test_brute_force import one_hot

BLACK_BOX_METHODS = [name for name, method in METHODS.items() if not method.reads_trees]
LEARNT_METHODS = [name for name, method in METHODS.items() if method.is_learnt]
any_method = pytest.mark.parametrize("method", BLACK_BOX_METHODS)
learnt_method = pytest.mark.parametrize("method", LEARNT_METHODS)


def merit(rows):
    return rows.income / 12_000 - rows.debt / 9_000 - 0.7 * rows.missed + (rows.housing == "own")


class Clerk:
    """A rule written by hand, which gives only a class and counts what it is asked."""

    calls = rows = 0

    def predict(self, rows):
        self.calls, self.rows = self.calls + 1, self.rows + len(rows)
        return ["granted" if each > 2.7 else "refused" for each in merit(rows)]


def scaled(*steps):
    columns = make_column_transformer((OneHotEncoder(), ["housing"]), remainder=StandardScaler())
    return make_pipeline(columns, *steps)


def frame(*records):
    return pd.DataFrame(records).infer_objects()


@pytest.fixture(scope="module")
def features(loans):
    return loans.drop(columns="decision")


@pytest.fixture(scope="module")
def bank(loans):
    """With both learnt methods trained in full."""
    bundle = cfx.train(loans, "decision", "network")
    for method in LEARNT_METHODS:
        bundle.explainer.prepare(method, "granted")
    return bundle


@pytest.fixture(scope="module")
def refused(bank):
    return bank.features[bank.model.predict(bank.features) == "refused"].head(10)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (SVC(C=10), "many"),
        (LogisticRegression(), "two"),
        (RandomForestClassifier(8, random_state=0), "many"),
        (SVR(), "number"),
    ],
    ids=["only classes", "linear", "forest", "regressor"],
)
@pytest.mark.slow
def test_the_search_keeps_random_rules_and_is_near_brute_force(model, kind):
    small, random = world("str", True), np.random.default_rng(0)
    model = one_hot(model).fit(small.features, small.outcomes(kind, 0))
    predicted = model.predict(small.all_records)
    target = tuple(np.quantile(predicted, [0.7, 0.85])) if kind == "number" else 1
    works = (
        (target[0] <= predicted) & (predicted <= target[1]) if kind == "number" else predicted == 1
    )
    explainer, ratios, misses = cfx.TabularExplainer(model, small.features, small.schema), [], 0
    for turn, at in enumerate(random.choice(np.flatnonzero(~works), 16)):
        rules, cost = small.random_rules(random), ["effort", "l1", "l2", "count"][turn % 4]
        costs = np.where(works, small.brute_force(at, rules, cost)[0], np.inf)
        result = explainer.explain(
            small.all_records.iloc[at],
            target,
            method="search",
            cost=cost,
            rules=rules,
            time_limit=60,
        )
        assert result.status == ("best_found" if result.tweaks else "not_found")
        assert result.lower_bound is None
        for tweak in result.tweaks:
            assert tweak.cost == pytest.approx(costs[small.position_of(tweak.record)])
            ratios.append(tweak.cost / costs.min())
        misses += not result.tweaks and costs.min() < np.inf
    assert misses == 0 and len(ratios) >= 8
    assert np.mean(ratios) < 1.1


@pytest.mark.parametrize(
    "model",
    [
        scaled(PCA(3), KNeighborsClassifier(1)),
        FixedThresholdClassifier(
            scaled(PCA(), LogisticRegression()), threshold=0.9, pos_label="granted"
        ),
        scaled(SVC()),
    ],
    ids=["neighbours", "own threshold", "only classes"],
)
def test_the_search_is_the_default_without_trees(loans, features, applicant, model):
    explainer = cfx.TabularExplainer(model.fit(features, loans.decision), features)
    result = explainer.explain(applicant)
    assert (result.question.method, result.status) == ("search", "best_found")
    assert list(model.predict(frame(result.record, result.tweaks[0].record))) == [
        "refused",
        "granted",
    ]


def test_trees_keep_the_exact_search_as_their_default(lender, applicant):
    assert lender.explainer.methods == ["exact", "epsilon", "search", "rl", "generative"]
    result = lender.explainer.explain(applicant)
    assert (result.question.method, result.model_calls, result.model_rows) == ("exact", 1, 2)


@pytest.mark.usefixtures("short_training")
@any_method
def test_an_object_with_only_predict_and_the_count_of_its_calls(features, applicant, method):
    explainer = cfx.TabularExplainer(clerk := Clerk(), features)
    explainer.prepare(method, "granted")
    clerk.calls = clerk.rows = 0
    result = explainer.explain(applicant, method=method)
    assert (result.model_calls, result.model_rows) == (clerk.calls, clerk.rows)
    assert merit(result.tweaks[0].record) > 2.7 and not result.fell_back
    assert result.prediction.probabilities == {}
    with pytest.raises(cfx.InputError, match="only a class"):
        explainer.explain(applicant, min_probability=0.8)


@pytest.mark.usefixtures("short_training")
@any_method
def test_an_object_that_predicts_a_number(features, applicant, method):
    explainer = cfx.TabularExplainer(SimpleNamespace(predict=merit), features)
    result = explainer.explain(applicant, (3, 4), method=method)
    assert 3 <= merit(result.tweaks[0].record) <= 4 and not result.fell_back


def test_an_object_with_only_probabilities(features, applicant):
    def predict_proba(rows):
        odds = np.exp(np.outer(merit(rows), [0, 1, 2]) - [0, 1, 5])
        return odds / odds.sum(axis=1, keepdims=True)

    explainer = cfx.TabularExplainer(SimpleNamespace(predict_proba=predict_proba), features)
    (tweak,) = explainer.explain(applicant, 2, min_probability=0.7).tweaks
    assert explainer.classes == [0, 1, 2]
    assert 0.7 <= predict_proba(frame(tweak.record))[0, 2] < 0.72


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("model.pkl", "no `predict`"),
        (SVC(), "not been trained"),
        (SimpleNamespace(predict=lambda rows: np.zeros((len(rows), 2))), "several outcomes"),
        (SimpleNamespace(predict=lambda rows: rows["salary"]), "does not fit this table"),
        (SimpleNamespace(predict=lambda rows: ["no"] * len(rows)), "only ever predicts 'no'"),
    ],
)
def test_what_is_no_usable_model_says_so(features, model, message):
    with pytest.raises(cfx.InputError, match=message):
        cfx.TabularExplainer(model, features)


def test_a_table_too_wide_to_learn_is_refused_at_once(features, applicant):
    wide = features.head(20).join(pd.DataFrame(2.0, range(20), range(996)))
    explainer = cfx.TabularExplainer(Clerk(), wide)
    assert explainer.methods == ["search"]
    with pytest.raises(cfx.InputError, match="at most 1,000 features"):
        explainer.explain(wide.iloc[0], method="rl")


def test_a_model_that_answers_an_empty_cell_with_nan_names_the_cell(features, applicant):
    explainer = cfx.TabularExplainer(SimpleNamespace(predict=merit), features)
    with pytest.raises(cfx.InputError, match="no value for 'debt'"):
        explainer.explain(applicant | {"debt": None}, (3, None))


@learnt_method
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rules": cfx.Rules(max_changes=2, increase_only=["missed"])},
        {"min_probability": 0.9, "cost": "l2"},
    ],
    ids=["freely", "rules", "probability"],
)
def test_a_learnt_method_answers_by_itself(bank, refused, method, settings):
    batch = cfx.explain_batch(bank.explainer, refused, "granted", method=method, **settings)
    assert (batch.summary()["found_by"] == method).all()
    answers = frame(*(each.tweaks[0].record for each in batch.results))
    assert bank.model.predict_proba(answers)[:, 0].min() >= settings.get("min_probability", 0.5)


def test_the_agent_asks_little_and_the_generator_is_typical(bank, refused):
    results = {
        method: cfx.explain_batch(bank.explainer, refused, "granted", method=method).results
        for method in BLACK_BOX_METHODS
    }

    def mean(method, measure):
        return np.mean([measure(each) for each in results[method]])

    def typicality(result):
        return bank.explainer.typicality(result.tweaks[0].record, "granted")

    assert 5 * mean("rl", lambda r: r.model_rows) < mean("search", lambda r: r.model_rows)
    assert mean("rl", lambda r: r.tweaks[0].cost) < 1.3 * mean("search", lambda r: r.tweaks[0].cost)
    assert mean("generative", typicality) > mean("search", typicality)


def test_the_agents_moves_lead_one_feature_at_a_time_to_its_answer(bank, refused):
    rules = cfx.Rules(locked=["income"])
    batch = cfx.explain_batch(bank.explainer, refused, "granted", method="rl", rules=rules)
    results = [each for each in batch.results if each.tweaks and not each.fell_back]
    assert max(len(result.moves) for result in results) > 1
    for result in results:
        records = [result.record, *(move.record for move in result.moves)]
        assert all((before != after).sum() == 1 for before, after in pairwise(records))
        outcomes = [move.prediction.outcome for move in result.moves]
        assert outcomes == list(bank.model.predict(frame(*records[1:])))
        assert outcomes == ["refused"] * (len(outcomes) - 1) + ["granted"]
        assert result.moves[-1] is result.tweaks[0]


@any_method
def test_alternatives_differ_in_their_features(bank, applicant, method):
    tweaks = bank.explainer.explain(applicant, method=method, alternatives=3).tweaks
    sets = [frozenset(change.feature for change in tweak.chosen) for tweak in tweaks]
    assert len(set(sets)) == len(sets) >= 2
    assert not any(earlier <= later for earlier, later in combinations(sets, 2))


@any_method
def test_a_typical_answer_can_be_required(bank, applicant, method):
    explain = bank.explainer.explain
    (tweak,) = explain(applicant, method=method, rules=cfx.Rules(min_typicality=0.6)).tweaks
    usual = explain(applicant, method="search").tweaks[0]
    shares = [bank.explainer.typicality(each.record, "granted") for each in (usual, tweak)]
    assert shares[0] < 0.6 <= shares[1]


@learnt_method
def test_falling_back_on_the_search_is_said(loans, applicant, method, monkeypatch):
    monkeypatch.setattr(METHODS[method], "train", lambda *_: lambda moves: [])
    bank = cfx.train(loans, "decision", "logistic")
    result, searched = (bank.explainer.explain(applicant, method=m) for m in (method, "search"))
    assert result.fell_back and not searched.fell_back and result.moves == []
    assert result.tweaks[0].record.equals(searched.tweaks[0].record)


def test_follow_up_questions_work_without_trees(bank, applicant):
    explainer, rules = bank.explainer, cfx.Rules(locked=["debt", "missed", "rate", "housing"])
    result = explainer.explain(applicant, rules=rules)
    ((low, high),) = cfx.working_values(explainer, result).values()
    assert high == bank.features.income.max()
    ends = frame(*(applicant | {"income": income} for income in (low - 50, low, high)))
    assert list(bank.model.predict(ends)) == ["refused", "granted", "granted"]
    curve = cfx.effort_curve(explainer, result, [0.7, 0.9])
    assert len(curve) == 3 and curve["cost"].is_monotonic_increasing
    stuck = explainer.explain(applicant, rules=cfx.Rules(max_changes=0))
    assert [way.words for way in cfx.rules_to_relax(explainer, stuck)] == ["allow more changes"]


def test_a_slow_model_is_stopped_at_the_time_limit(features, applicant, clock):
    def predict(rows):
        clock.now += 0.02 * len(rows)
        return merit(rows)

    explainer = cfx.TabularExplainer(SimpleNamespace(predict=predict), features)
    explainer.prepare("search", (3, None))
    started, result = clock.now, explainer.explain(applicant, (3, None), time_limit=1.5)
    assert result.tweaks and result.timed_out and not result.is_finished
    assert 0.5 < clock.now - started <= 1.5


def test_the_calls_before_the_search_count_towards_the_limit(features, applicant, clock):
    def predict(rows):
        clock.now += 0.25
        return (merit(rows) > 3).astype(int)

    explainer = cfx.TabularExplainer(SimpleNamespace(predict=predict), features)
    started, result = clock.now, explainer.explain(applicant, alternatives=5, time_limit=2)
    assert result.tweaks and not result.is_finished
    assert clock.now - started <= 2


@any_method
@pytest.mark.usefixtures("short_training")
def test_no_call_of_a_slow_model_starts_that_would_end_too_late(features, applicant, method, clock):
    model = SimpleNamespace(seconds=0.0)

    def predict(rows):
        clock.now += model.seconds
        return merit(rows)

    explainer = cfx.TabularExplainer(SimpleNamespace(predict=predict), features)
    explainer.prepare(method, (3, None))
    model.seconds = 1.0
    result = explainer.explain(applicant, (3, None), method=method, alternatives=5, time_limit=4.5)
    checks = 1 + (len(result.moves) > 1)
    assert result.tweaks and not result.is_finished
    assert clock.now - checks == 4


@pytest.mark.usefixtures("short_training")
@any_method
def test_rows_that_the_model_refuses_are_left_out(features, applicant, method):
    def predict(rows):
        if (rows.income > features.income.max()).any():
            raise ValueError("Nobody earns that much.")
        return merit(rows)

    explainer = cfx.TabularExplainer(SimpleNamespace(predict=predict), features)
    rules = cfx.Rules(ranges={"income": (0, 10 * features.income.max())})
    result = explainer.explain(applicant, (3, None), method=method, rules=rules, time_limit=60)
    assert predict(frame(result.tweaks[0].record))[0] >= 3 and not result.fell_back
    with pytest.raises(cfx.InputError, match="Nobody earns"):
        explainer.explain(applicant | {"income": 1e9}, (3, None), method=method)


def test_work_is_counted_and_ends_the_search(bank, applicant, clock):
    whole, cut = (bank.explainer.explain(applicant, time_limit=limit) for limit in (2, 0.005))
    assert whole.is_finished and not cut.is_finished and not cut.timed_out
    assert cut.tweaks and cut.model_rows < whole.model_rows


@pytest.mark.usefixtures("short_training")
@learnt_method
def test_training_is_reused_can_be_cancelled_and_leaves_global_state_alone(features, method):
    import torch

    def state():
        return torch.get_num_threads(), torch.get_rng_state().tolist(), np.random.get_state()[2]  # noqa: NPY002

    def cancel(share, doing):
        if share > 0.3:
            raise CancelledError

    explainer, shares, before = cfx.TabularExplainer(Clerk(), features), [], state()
    with pytest.raises(CancelledError):
        explainer.prepare(method, "granted", progress=cancel)
    with torch.no_grad():
        explainer.prepare(method, "granted", progress=lambda share, doing: shares.append(share))
    assert shares == sorted(shares) and shares[-1] > 0.5 and state() == before
    for each in (explainer, pickle.loads(pickle.dumps(explainer))):
        each.prepare(method, "granted", progress=lambda *_: pytest.fail("trained again"))
