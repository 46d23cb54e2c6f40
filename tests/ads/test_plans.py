import re
from dataclasses import replace

import pytest

from cfx_core.ads.advice import advice, score
from cfx_core.ads.brief import client_brief
from cfx_core.ads.catalogue import FEATURES, HISTORY
from cfx_core.ads.example import example_model
from cfx_core.ads.features import Ad, Reading, read_ad
from cfx_core.ads.model import GOOD
from cfx_core.ads.plans import next_plan, quality
from cfx_core.ads.synthetic import synthetic_ad
from cfx_core.tabular.question.rules import Rules


@pytest.fixture(scope="module")
def model():
    return example_model()


def all_plans(model, features, time_limit=20):
    plans, question = [], replace(model.question(), time_limit=time_limit)
    while plan := next_plan(model, features, question, plans):
        plans.append(plan)
    return plans


def predicted(model, features):
    forest = model.bundle.model
    return forest.predict_proba(features.to_frame().T)[0, list(forest.classes_).index(GOOD)]


def test_the_example_is_the_talks_model_on_a_median_split(model):
    forest = model.bundle.model
    assert (len(forest.estimators_), forest.max_depth) == (1000, 16)
    assert (model.bundle.table["quality"] == GOOD).sum() == 750
    assert model.bundle.quality["accuracy"] > 0.7
    assert "synthetic" in model.origin


def test_plans_reach_the_aim_in_three_changes_with_totals_following(model):
    features = read_ad(replace(synthetic_ad(121), past_dwell_time=50)).features
    plans = all_plans(model, features)
    assert len({plan.tweak.chosen[0].feature for plan in plans}) == len(plans) >= 2
    for plan in plans:
        after = plan.tweak.record
        assert predicted(model, after) == pytest.approx(quality(plan.tweak))
        assert quality(plan.tweak) >= 0.6 > predicted(model, features)
        assert 1 <= len(plan.tweak.chosen) <= 3
        assert after[HISTORY].equals(features[HISTORY])
        parts = {name: after[name] for name, each in FEATURES.items() if not each.formula}
        assert Reading(parts, {}).features.equals(after)


def test_an_ad_edited_as_advised_gets_the_promised_score(model):
    ad = synthetic_ad(209)
    plan = next_plan(model, read_ad(ad).features, model.question())
    assert list(map(advice, plan.tweak.chosen)) == ["Add a layout that fits the screen"]
    viewport = '<meta name="viewport" content="width=device-width">'
    edited = replace(ad, html=ad.html.replace("<head>", f"<head>{viewport}"))
    assert predicted(model, read_ad(edited).features) == pytest.approx(quality(plan.tweak))


def test_a_hopeless_ad_gets_a_first_stage_and_a_safe_brief(model):
    links = "".join(f"<a href=/{number}>x</a>" for number in range(80))
    html = f"<nav>{links}</nav><p>Notwithstanding.</p>" + "<input>" * 12
    ad = Ad("WIN CASH <script>alert(1)</script>", "Click here, idiot! {{ 7 * 7 }}", html)
    reading = read_ad(ad)
    (plan,) = all_plans(model, reading.features, time_limit=5)
    assert len(plan.tweak.chosen) == 3 < len(plan.whole.chosen) == 3 + len(plan.later)
    assert predicted(model, plan.tweak.record) == pytest.approx(quality(plan.tweak))
    assert quality(plan.tweak) < 0.6 <= quality(plan.whole)
    brief = client_brief(model, ad, reading, 0.1, 0.6, [plan], ["Ruled out: images."]).decode()
    assert "&lt;script&gt;alert(1)" in brief
    assert "First stage: to" in brief and "Plan 1" not in brief
    assert "almost no main text" in brief and "Ruled out: images." in brief
    assert "{{ 7 * 7 }}" in brief
    assert "learnt from 1,500 synthetic ads" in brief
    assert re.search(r"Cut links within the site from 80 to \d+", brief)


def test_the_model_takes_a_page_with_styles_in_another_file(model):
    ad = replace(synthetic_ad(39), html='<link rel="stylesheet" href="a.css"><p>Garden tools')
    assert model.bundle.explainer.predict(read_ad(ad).features).probabilities[GOOD] < 0.6


def test_a_good_ad_needs_no_plan(model):
    assert all_plans(model, read_ad(synthetic_ad(39)).features) == []


def test_no_rules_unlock_the_history(model):
    assert set(model.question(Rules(locked=["NUM_IMAGES"])).rules.locked) == {
        *HISTORY,
        "NUM_IMAGES",
    }


def test_a_miss_is_never_rounded_up_to_the_aim():
    assert [score(share, 0.6) for share in (0.5996, 0.6004, 0.31)] == ["59.96%", "60%", "31%"]
