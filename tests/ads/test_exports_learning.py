import numpy as np
import pytest

from cfx_core.ads.exports.analysis import analyse
from cfx_core.ads.exports.sample import synthetic_ads
from cfx_core.ads.exports.verdicts import Finding
from cfx_core.ads.exports.worklist import make_worklist
from cfx_core.ads.wording import LEVERS, find_plans, shipped_model
from tests.ads.reports import ads_with_pages, as_file, zipped


def gain(model, title, earlier):
    return np.subtract(*model.score([title, earlier]))


def test_results_without_an_effect_rarely_read_as_improved():
    accounts = (synthetic_ads(40, rule={}, headlines=1, seed=seed) for seed in range(12))
    assert sum(analyse(as_file(ads)).team_model is not None for ads in accounts) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_a_strong_effect_is_learnt_even_against_the_shipped_model(seed):
    titles = "Need New Walking Boots?", "New Walking Boots Are In"
    analysis = analyse(as_file(synthetic_ads(120, rule={r"\?": 0.5}, headlines=1, seed=seed)))
    assert analysis.verdict.finding is Finding.IMPROVED
    assert gain(shipped_model(), *titles) < 0.2
    assert gain(analysis.model, *titles) == pytest.approx(0.5, abs=0.15)
    assert find_plans(analysis.model, titles[1])[0].in_words == "Ask it as a question"


def test_a_small_account_keeps_the_shipped_model():
    analysis = analyse(as_file(synthetic_ads(3)))
    assert analysis.verdict.finding is Finding.TOO_THIN
    assert analysis.model is shipped_model()


def test_a_few_groups_rule_out_no_effect_whatever_their_volume():
    verdict = analyse(as_file(synthetic_ads(12, rule={}, impressions=10**6))).verdict
    assert verdict.finding is Finding.TOO_THIN and "An effect under" not in verdict.reason


def test_ads_are_compared_only_within_their_group():
    ads = synthetic_ads(60, rule={}, headlines=1)
    in_brand_group = ads.index // 4 % 2 == 0
    ads.loc[in_brand_group, "Headline 1"] = "Amazing " + ads["Headline 1"]
    ads.loc[in_brand_group, "Clicks"] *= 3
    assert analyse(as_file(ads)).team_model is None
    assert analyse(as_file(ads), columns={"group": []}).team_model is not None


def test_ads_that_were_hardly_or_never_shown_teach_nothing():
    ads = synthetic_ads(60, rule={}, headlines=1)
    ads.loc[ads["Headline 1"].str.contains("!"), ["Impr.", "Clicks", "Conversions"]] = 0
    ads.loc[ads["Headline 1"].str.contains(r"\?"), ["Impr.", "Clicks"]] = 3, 0
    analysis = analyse(as_file(ads))
    assert analysis.team_model is None
    never = analysis.report.ads["impressions"].eq(0).sum()
    assert f"Left {never} ads out of the comparison: never shown." in analysis.notes


def test_conversions_can_be_the_outcome():
    ads = synthetic_ads(60, headlines=1).drop(columns="Conversions")
    ads = ads.rename(columns={"Clicks": "Conversions", "Impr.": "Clicks"})
    assert make_worklist(analyse(as_file(ads))).gain == "extra conversions"


def test_only_clicks_can_show_that_the_shipped_model_promises_too_much():
    file = as_file(synthetic_ads(100, rule={}, headlines=1))
    assert "expect less" in analyse(file).verdict.reason
    reason = analyse(file, outcome="conversions").verdict.reason
    assert "for clicks, not conversions" in reason and "expect less" not in reason


def test_another_language_is_scored_only_from_the_teams_own_results():
    ads = synthetic_ads(60, headlines=1)
    has_number = ads["Headline 1"].str.contains(r"\d")
    ads["Headline 1"] = np.where(has_number, "Stiefel für 25 Euro ", "Stiefel für jeden Tag ")
    ads["Headline 1"] += ["kaufen", "finden", "bestellen", "sichern"] * 60
    assert make_worklist(analyse(as_file(ads))).ads["score"].notna().all()
    assert make_worklist(analyse(as_file(ads.head(8)))).ads["score"].isna().all()


def test_plans_for_the_page_are_modest_and_within_what_the_ads_show():
    table, files = ads_with_pages()
    analysis = analyse(as_file(table), zipped_pages=zipped(files))
    model = analysis.model
    assert set(model.levers) - set(LEVERS) == {"NUM_IMAGES"}
    assert make_worklist(analysis).ads["plan"].str.contains("Raise the page's images").any()
    moved = {
        now: model.levers[step.lever].levels[step.after]
        for now in (0, *range(2, 10), 60)
        for plan in find_plans(model, "Warm boots in 9 sizes", page={"NUM_IMAGES": now})
        for step in plan.steps
        if step.lever == "NUM_IMAGES"
    }
    assert len(moved) >= 4
    assert all(1.1 * now < after <= min(2.1 * now, 9) for now, after in moved.items())


def test_a_few_pages_are_no_evidence_however_many_ads_share_them():
    table, files = ads_with_pages(pages=6)
    assert set(analyse(as_file(table), zipped_pages=zipped(files)).model.levers) == set(LEVERS)
