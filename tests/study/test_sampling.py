"""From a model to a study, and from its ratings back to the model."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from cfx_core.ads.example import example_model
from cfx_core.ads.features import Ad, read_ad
from cfx_core.ads.synthetic import synthetic_ad
from cfx_core.errors import InputError
from cfx_core.export import to_csv_file
from cfx_core.study import feedback, sampling, stored_model
from cfx_core.study.content import Verdict
from cfx_core.study.population import EXAMPLE_ADS, Population
from cfx_core.study.results import Results
from cfx_core.study.sampling import draw_study
from cfx_core.study.store import Store
from cfx_core.tables import read_table
from cfx_core.tabular.batch import explain_batch
from cfx_core.tabular.question import rules_table
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.tabular.training.examples import diabetes
from cfx_core.tabular.training.saving import load_bundle
from tests.study.helpers import HELPFUL, NON_HELPFUL, blocked, rate_all
from tests.study.test_migration import DUMPS, restore


@pytest.fixture(scope="module")
def source():
    bundle = diabetes("tree")
    records = bundle.table.head(120).assign(patient="a private name")
    return Population(bundle, records, Question(bundle.target, rules=bundle.rules))


@pytest.fixture(scope="module")
def drawn(source):
    return draw_study(source, ["exact", "epsilon"], 20)


def features_of(advice):
    return [each.feature for each in advice]


def test_every_suggestion_is_for_a_low_scoring_row_and_works_as_shown(source, drawn):
    assert len(drawn.records) == len({item.row for item in drawn.items}) == 20
    assert max(drawn.records) > 100  # not just the first rows
    predict = source.bundle.explainer.predict
    for item in drawn.items:
        before = {row.feature: row.before for row in item.suggestion.table}
        after = {row.feature: row.after for row in item.suggestion.table}
        assert before["age"] == str(source.records["age"].iloc[item.row - 1]) == after["age"]
        assert (predict(before).outcome, predict(after).outcome) == ("diabetes", "no diabetes")


def test_methods_are_hidden_mixed_and_share_the_same_suggestion(source, drawn):
    suggestions = [item.suggestion for item in drawn.items]
    assert len(set(suggestions)) == len(suggestions)
    assert any(item.methods == ("exact", "epsilon") for item in drawn.items)
    assert not {"exact", "epsilon"} & set(repr(suggestions).replace("'", " ").split())
    rows = [item.row for item in drawn.items]
    assert rows != [row for row in drawn.records for _ in range(rows.count(row))]
    assert draw_study(source, ["exact", "epsilon"], 20).items == drawn.items


def test_a_batchs_own_method_is_offered_first_and_only_those_that_take_its_cost(source):
    def offered(**settings):
        return replace(source, question=replace(source.question, **settings)).methods

    assert offered()[:2] == ["exact", "epsilon"]
    assert offered(method="epsilon")[:2] == ["epsilon", "exact"]
    assert "exact" not in offered(method="epsilon", cost="cosine")


def test_a_short_batch_gives_what_it_has_and_bad_rows_are_left_out(source, drawn):
    records = source.records.iloc[[row - 1 for row in drawn.records][:3]].copy()
    records.iloc[1, records.columns.get_loc("smoker")] = "Perhaps"
    assert sorted(draw_study(replace(source, records=records), ["exact"]).records) == [1, 3]


def test_what_cannot_make_a_study_is_refused(source):
    stuck = replace(source, question=replace(source.question, rules=Rules(max_changes=0)))
    well = source.records[
        source.bundle.model.predict(source.bundle.features.head(120)) != "diabetes"
    ]
    refusals = {
        "at least one method": (source, [], 5),
        "1 to 1,000 records": (source, ["exact"], 1001),
        "Unknown method": (source, ["magic"], 5),
        "No suggestion was found for the 30 low-scoring records": (stuck, ["exact"], 5),
        "nothing to rate": (replace(source, records=well), ["exact"], 5),
    }
    for message, arguments in refusals.items():
        with pytest.raises(InputError, match=message):
            draw_study(*arguments)


def test_ratings_become_rules_that_change_the_advice_after_a_restart(source, drawn, store, url):
    study = store.create("Study", drawn)
    changed = [features_of(item.suggestion.advice) for item in drawn.items]
    ratings = [
        blocked("fat level")
        if "fat level" in each
        else NON_HELPFUL
        if "exercise level" in each
        else HELPFUL
        for each in changed
    ]
    rate_all(store, study, "Ann", ratings)
    store.database.close()

    store = Store(url)
    results = Results.read(store, study.results_key)
    rules = feedback.learnt_rules(results, feedback.features_to_lock(results))
    assert rules.locked == ("age", "gender", "fat level")
    assert rules.difficulty["exercise level"] > 1
    assert rules.increase_only == source.question.rules.increase_only
    retrials = feedback.retry(store, results, rules)
    counts = feedback.feature_counts(retrials)
    assert counts.at["fat level", "before"] > 0 == counts.at["fat level", "after"]
    assert counts["after"].sum() > 0
    assert all(each.is_same for each in feedback.retry(store, results, source.question.rules))
    store.database.close()

    saved = read_table(io.BytesIO(to_csv_file(feedback.rules_file(results, rules))))
    table = rules_table.from_file_table(saved, source.bundle.explainer.features)
    read, schema = rules_table.from_table(table, Rules(), source.bundle.schema)
    assert (set(read.locked), read.difficulty) == (set(rules.locked), rules.difficulty)
    assert schema == source.bundle.schema


def test_a_study_keeps_no_left_out_column_even_if_a_saved_model_would():
    table = pd.DataFrame(
        {"size": np.arange(40.0), "email": [f"{n}@example.org" for n in range(40)]}
    )
    model = DecisionTreeRegressor(random_state=0).fit(table[["size"]], table["size"])
    bundle = Bundle(model, table, None, "A tree", {"email": "an id"}, also_saved=("email",))
    file = stored_model.model_file(Population(bundle, table, Question((30.0, None))))
    assert list(load_bundle(io.BytesIO(file)).table) == ["size"]


def test_a_range_of_a_regressor_and_empty_cells_are_kept(own_store):
    table = pd.DataFrame({"size": np.arange(40.0), "rooms": [np.nan, 1, 2, 3] * 10})
    model = DecisionTreeRegressor(random_state=0).fit(table, table["size"])
    question = Question((30.0, np.inf), rules=Rules(ranges={"size": (None, 35)}))
    source = Population(Bundle(model, table, None, "A tree"), table, question)
    study = own_store.create("Study", draw_study(source, ["exact"], 12))
    results = Results.read(own_store, study.results_key)
    assert stored_model.kept_question(results.study.about) == question
    assert [each.is_same for each in feedback.retry(own_store, results, question.rules)] == [
        True
    ] * 12


def test_a_model_with_no_trees_and_no_probabilities_gives_a_study(own_store):
    table = pd.DataFrame({"size": np.arange(40.0), "rooms": [1, 2, 3, 4] * 10})
    model = SVC().fit(table, np.where(table["size"] > 20, "good", "bad"))
    source = Population(Bundle(model, table, None, "An SVM"), table, Question("good"))
    study = own_store.create("Study", draw_study(source, ["search"], 3))
    retrials = feedback.retry(own_store, Results.read(own_store, study.results_key), Rules())
    assert [each.is_same for each in retrials] == [True] * 3
    batch = explain_batch(source.bundle.explainer, table.head(1), "good")
    first = batch.summary().iloc[0]
    assert (first["predicted_before"], first["predicted_after"]) == ("bad", "good")


def test_a_method_gets_no_credit_for_what_the_search_found_in_its_place(source, monkeypatch):
    def answer(*arguments, **settings):
        batch = explain_batch(*arguments, **settings)
        fell_back = settings["method"] == "epsilon"
        return replace(
            batch, results=[replace(each, fell_back=fell_back) for each in batch.results]
        )

    monkeypatch.setattr(sampling, "explain_batch", answer)
    items = draw_study(source, ["exact", "epsilon"], 3).items
    assert [item.methods for item in items] == [("exact",)] * 3


def with_own(ad):
    model = example_model()
    source = Population.of_ads(model, EXAMPLE_ADS, question=replace(model.question(), time_limit=5))
    one_easy_ad = replace(source, records=source.records.iloc[[212]], ads=source.ads.iloc[[212]])
    return draw_study(one_easy_ad.with_own_ad(ad, read_ad(ad).features), ["exact"], 5)


def test_an_own_ad_is_rated_once_and_can_be_asked_about_again(own_store):
    ad = synthetic_ad(121)
    drawn = with_own(ad)
    assert (sorted(item.row for item in drawn.items), drawn.about.asked) == ([1, 2], 2)
    (own,) = [item for item in drawn.items if item.row == 2]
    assert (own.suggestion.title, own.methods) == (ad.title, ("exact",))
    assert any("Found: Free gift, Hurry" in each.how for each in own.suggestion.advice)
    results = Results.read(own_store, own_store.create("Study", drawn).results_key)
    retrials = feedback.retry(own_store, results, example_model().question().rules)
    assert [each.is_same for each in retrials] == [True, True]


def test_a_hopeless_own_ad_shows_its_first_stage_and_a_good_one_is_refused():
    html = "<nav>" + "<a href=/a>x</a>" * 80 + "</nav><p>Notwithstanding.</p>" + "<input>" * 12
    ad = Ad("WIN CASH", "Click here, idiot! Hurry! Act now! Shocking, sexy deals!", html)
    (own,) = [item for item in with_own(ad).items if item.row == 2]
    assert (own.suggestion.title, len(own.suggestion.advice), own.methods) == ("WIN CASH", 3, ())
    with pytest.raises(InputError, match="your own ad"):
        with_own(synthetic_ad(39))


def test_a_model_that_is_not_kept_still_gives_a_study_and_rules(source, own_store, monkeypatch):
    monkeypatch.setattr(stored_model, "LARGEST_MODEL", 10)
    study = own_store.create("Study", draw_study(source, ["exact"], 2))
    rate_all(own_store, study, "Ann", [NON_HELPFUL])
    results = Results.read(own_store, study.results_key)
    rules = feedback.learnt_rules(results, [])
    assert set(feedback.rules_file(results, rules)["difficulty"].dropna()) == {2.0}
    with pytest.raises(InputError, match="too large to keep"):
        feedback.retry(own_store, results, rules)


def test_no_record_or_suggestion_holds_a_column_that_the_model_does_not_read(drawn):
    assert drawn.records and drawn.items
    assert "a private name" not in repr((drawn.about, drawn.items, drawn.records))


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_study_from_an_earlier_release_still_gives_rules(url, dump):
    restore(url, dump)
    store = Store(url)
    (study,) = store.all_studies()
    results = Results.read(store, study.results_key)
    assert [vote.rating.verdict for vote in results.votes] == [
        Verdict.NON_ACTIONABLE,
        Verdict.NEUTRAL,
    ]
    assert results.votes[1].rating.comment == "Café"
    assert results.items[1].suggestion.in_words == "Raise a from 0 to 2"
    rules = feedback.learnt_rules(results, feedback.features_to_lock(results))
    assert rules.locked == ("a",)
    assert features_of(feedback.retry(store, results, rules)[0].advice) == ["b"]
    store.rate(store.raters(study.results_key)[0].key, 1, HELPFUL)
    assert store.votes(study.results_key)[0].rating == HELPFUL
    store.database.close()
