import io
import re
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cfx_core.export import to_csv, to_excel
from cfx_core.study import statistics
from cfx_core.study.results import Results
from cfx_core.tables import read_table
from tests.study.helpers import (
    FORMULA,
    HELPFUL,
    MARKUP,
    NEUTRAL,
    NON_HELPFUL,
    blocked,
    draft,
    item,
    rate_all,
)


@pytest.fixture
def results(own_store):
    items = [
        item(1, ["links"], ("exact",)),
        item(1, ["links", "images"], ("epsilon",)),
        item(2, ["images"], ("exact", "epsilon")),
        item(3, ["words"], ("exact",)),
    ]
    study = own_store.create("Study", draft(items))
    rate_all(own_store, study, "Ann", [HELPFUL, NEUTRAL, HELPFUL])
    rate_all(own_store, study, "Bo", [HELPFUL, NON_HELPFUL, blocked("images")])
    rate_all(own_store, study, "Cy", [HELPFUL, blocked("images")])
    return Results.read(own_store, study.results_key)


def test_shares_count_neutral_among_the_non_helpful(results):
    assert results.shares[["count", "of"]].to_numpy().tolist() == [[4, 8], [2, 8], [2, 8], [1, 2]]
    assert results.shares["share"].tolist() == [0.5, 0.25, 0.25, 0.5]
    assert results.shares["talk"].tolist() == [0.573, 0.423, 0.004, 0.25]


def test_helpfulness_is_over_all_ratings_of_suggestions_that_change_the_feature(results):
    table = results.features[["feature", "helpfulness", "ratings", "non_actionable"]]
    assert table.to_numpy().tolist() == [["links", 3 / 6, 6, 0], ["images", 1 / 5, 5, 2]]


def test_agreement_and_disputes(results):
    assert results.agreement.to_dict() == {1: 1, 2: pytest.approx(1 / 3), 3: 0}
    assert results.disputed["item"].tolist() == [3, 2]


def test_a_shared_suggestion_counts_for_both_methods(results):
    table = results.methods[["method", "answered", "ratings", "helpful"]]
    assert table.to_numpy().tolist() == [["exact", 3, 5, 4 / 5], ["epsilon", 2, 5, 1 / 5]]
    (pair,) = results.pairs.itertuples()
    assert (pair.compared, pair.same_suggestion, pair.difference) == (2, 1, 0.5)
    assert pair.low < 0


def test_one_rating_gives_results_and_no_false_precision(own_store):
    study = own_store.create("Study", draft([item(1), item(2, methods=("epsilon",))]))
    rate_all(own_store, study, "Ann", [HELPFUL])
    results = Results.read(own_store, study.results_key)
    assert results.shares.loc[0, ["share", "low", "high"]].tolist() == [1, 0, 1]
    assert results.agreement.empty and results.disputed.empty and np.isnan(results.alpha)
    assert results.pairs["compared"].tolist() == [0]
    assert to_excel(results.sheets())


def test_alpha_is_krippendorffs_own_for_his_example_with_gaps():
    """Example C of "Computing Krippendorff's Alpha-Reliability" (2011): 0.743."""
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [(c, at, v) for c, row in enumerate(coders) for at, v in enumerate(row) if v != "."]
    ratings = pd.DataFrame(rows, columns=["rater", "item", "kind"])
    assert statistics.krippendorff_alpha(ratings) == pytest.approx(0.743, abs=5e-4)
    assert np.isnan(statistics.krippendorff_alpha(ratings.assign(kind="helpful")))


def test_independent_ratings_get_wilsons_interval_and_copies_of_them_add_nothing():
    hits = pd.Series(np.arange(400) < 100)
    once = statistics.share(hits, hits.index.to_series())
    wilson = stats.binomtest(100, 400).proportion_ci(method="wilson")
    assert once == pytest.approx((0.25, *wilson), abs=5e-4)
    copies = hits.repeat(10).reset_index()
    assert statistics.share(copies[0], copies["index"]) == pytest.approx(once)


def test_the_interval_covers_the_truth_when_ratings_cluster():
    random, ads = np.random.default_rng(0), pd.Series(np.repeat(np.arange(30), 10))
    covered = []
    for _ in range(400):
        hits = pd.Series(random.random(300) < random.beta(0.6, 0.4, 30)[ads])
        _, low, high = statistics.share(hits, ads)
        covered.append(low <= 0.6 <= high)
    assert 0.93 <= np.mean(covered) <= 0.99


def test_a_difference_needs_more_than_a_few_ads_to_be_clear():
    assert statistics.mean_difference(pd.Series([1.0] * 3)).low < 0
    assert statistics.mean_difference(pd.Series([1.0] * 12)).low > 0


@pytest.mark.parametrize("text", [FORMULA, MARKUP, "{=1+1}", "@SUM(1)"])
def test_typed_text_stays_text_in_both_exports(own_store, text):
    study = own_store.create(text, draft([item(1, title=text, body=text)]))
    rate_all(own_store, study, text, [replace(HELPFUL, comment=text)])
    sheets = Results.read(own_store, study.results_key).sheets()
    typed = ["title", "text", "name", "comment"]

    in_csv = pd.read_csv(io.StringIO(to_csv(sheets["Ratings"])))
    assert set(in_csv.loc[0, typed]) == {f"'{text}" if text[0] in "=@" else text}
    assert "synthetic" in in_csv.at[0, "cfx_note"]
    in_excel = read_table(io.BytesIO(to_excel({"Ratings": sheets["Ratings"]})))
    assert set(in_excel.loc[0, typed]) == {text}
    with ZipFile(io.BytesIO(to_excel(sheets))) as book:
        assert not [name for name in book.namelist() if re.search(b"<f[ >]", book.read(name))]
