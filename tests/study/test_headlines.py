import math

import pytest

from cfx_core.ads.example import example_model
from cfx_core.ads.wording import Lever, Wishes, shipped_model
from cfx_core.errors import InputError
from cfx_core.study import feedback
from cfx_core.study.headlines import Headlines, RealAd, draw_headline_study
from cfx_core.study.population import EXAMPLE_ADS, Population
from cfx_core.study.results import Results
from cfx_core.study.sampling import draw_study
from tests.study.helpers import blocked, rate_all

OWN = RealAd("Our boots are dry", "All year.", "shop.example/a", facts=("Phones: No viewport.",))
ADS = [RealAd(title) for title in ("Need new socks?", "Stiefel für dich", "Shop warm hats today!")]


def stored(store, draft):
    return Results.read(store, store.create("Study", draft).results_key)


def test_raters_get_the_words_the_link_and_the_facts_and_their_ratings_rule_steps_out(own_store):
    draft = draw_headline_study(
        Headlines(shipped_model(), Wishes(ruled_out=("length", "number")), ADS, OWN), 5
    )
    results = stored(own_store, draft)
    seen = {item.suggestion.title: item.suggestion for item in results.items.values()}
    assert set(seen) == {OWN.title, ADS[0].title, ADS[2].title} and draft.model is None
    assert (seen[OWN.title].address, seen[OWN.title].page) == (OWN.address, OWN.facts)
    assert "It has “Our”." in [each.how for each in seen[OWN.title].advice]

    firsts = [item.suggestion.advice[0].feature for item in draft.items]
    rate_all(own_store, results.study, "Ann", [blocked(name) for name in firsts])
    results = Results.read(own_store, results.study.results_key)
    rules = feedback.learnt_rules(results, feedback.features_to_lock(results))
    again = feedback.retry(own_store, results, rules)
    assert all(trial.advice for trial in again)
    assert not {each.feature for trial in again for each in trial.advice} & set(firsts)
    assert set(firsts) <= set(feedback.rules_file(results, rules)["feature"])


def test_a_teams_model_is_kept_and_a_step_names_the_pages_elements(own_store):
    fields = Lever("fields", less="Cut fields to {value}", levels=(1, 3))
    team = shipped_model().adjusted({"fields>=3": -0.3}, trust=0, levers={"fields": fields})
    page, elements = {"fields": 3, "links": math.nan}, {"fields": ["Name", "Fax"]}
    ad = RealAd("Dry walking boots", page=page, elements=elements)
    results = stored(own_store, draw_headline_study(Headlines(team, Wishes(), [ad]), 1))
    assert results.items[1].suggestion.advice[0][2:] == ("Cut fields to 1", "Found: Name, Fax.")
    assert feedback.retry(own_store, results, feedback.learnt_rules(results, []))[0].is_same


def test_ads_without_plans_make_no_study():
    with pytest.raises(InputError, match="nothing to rate"):
        draw_headline_study(Headlines(shipped_model(), Wishes(), ADS[1:2]), 5)


def test_raters_of_a_synthetic_ad_see_its_pages_text():
    (item,) = draw_study(Population.of_ads(example_model(), EXAMPLE_ADS), ["exact"], 1).items
    assert len(" ".join(item.suggestion.page)) > 100
