import math
import random
from itertools import combinations, product

import numpy as np
import pytest

from cfx_core.ads.brief import headline_brief
from cfx_core.ads.wording import (
    LEVERS,
    Lever,
    Wishes,
    WordingModel,
    find_plans,
    first_plans,
    impressions_needed,
    rank_variants,
    shipped_model,
)
from cfx_core.ads.wording.plans import AIMS
from cfx_core.ads.wording.review import review_headline
from cfx_core.errors import InputError

BOOTS = "Our waterproof walking boots are on sale!"
ADS = [
    BOOTS,
    "Free shipping",
    "Weed killer that works in 24 hours",
    "Nude lipstick for every skin tone",
    "IKEA sofas",
    "Running Shoes Sale - Official Nike Store",
    "Compare Car Insurance Quotes Online",
    "Personal injury lawyers - no win no fee",
    "Women's Winter Coats Up To 50% Off",
    "Los Angeles dentist",
    "Why pay more for home internet?",
]
MODEL = shipped_model()


def levers_of(plans):
    return [step.lever for plan in plans for step in plan.steps]


def test_ordinary_ads_are_scored_whole_and_get_plans():
    assert not np.isnan(MODEL.score(ADS)).any()
    assert not any(map(MODEL.padding, ADS))
    assert all(first_plans(MODEL, ADS))


@pytest.mark.parametrize(
    ("title", "cause"),
    [
        ("", "no words"),
        ("$1.80?", "no words"),
        ("https://shop.example/boots", "no words"),
        ("Boots", "One word"),
        ("Wanderschuhe für nasse Wege jetzt kaufen", "English"),
        ("Chaussures de marche pas chères", "English"),
        ("防水ウォーキングブーツ", "English"),
        ("Lorem ipsum dolor sit amet", "English"),
        ("asdf qwer zxcv", "English"),
        ("the of and to in a", "list of words"),
        ("shocking pictures secret trick surprised girl reaction", "list of words"),
        ("Dry boots. " * 20, "over 200"),
    ],
)
def test_what_is_not_english_prose_gets_no_score_and_no_plan(title, cause):
    assert cause in MODEL.why_declined(title)
    assert math.isnan(MODEL.score([title])[0]) and find_plans(MODEL, title) == []


def test_the_models_best_words_and_repeats_gain_nothing():
    words = {
        t[5:]: w for t, w in MODEL.weights.items() if t.startswith("word:") and t[5:].isalpha()
    }
    best, draw = sorted(words, key=words.get)[-40:], random.Random(0)
    for title, count in product(ADS[2:], (4, 8)):
        stuffed = f"{title} {' '.join(draw.sample(best, count))}"
        assert sum(MODEL.weights.get(term, 0) for term in MODEL.terms(stuffed)) > 0.1
        before, *after = MODEL.score([title, stuffed, f"{title} {title}"])
        assert not (np.array(after) > before + 0.02).any(), stuffed


def test_spelling_of_spaces_quotes_and_case_changes_nothing():
    same = [
        "Here's why dogs love it",
        " Here’s  why\u00a0dogs lo\u200bve it\n",
        "HERE'S WHY DOGS LOVE IT",
    ]
    assert len(set(MODEL.score(same))) == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_first_plan_is_the_least_effort_that_brute_force_finds(seed):
    draw = random.Random(seed)
    switches = [name for name, lever in LEVERS.items() if lever.levels == (0, 1)]
    model = MODEL.adjusted(
        {f"{name}>=1": draw.choice([-0.06, 0.02, 0.06, 0.06]) for name in switches}, trust=0
    )
    for title in ADS:
        levels = model.levels(title)
        gains = {
            name: model.effect(name, 1) * (-1 if levels[name] else 1)
            for name in switches
            if (LEVERS[name].less if levels[name] else LEVERS[name].more)
        }
        enough = [
            sum(LEVERS[name].difficulty for name in pair)
            for pair in combinations(gains, 2)
            if sum(gains[name] for name in pair) >= math.log1p(AIMS[0])
        ]
        plan = find_plans(model, title)[0]
        assert sum(LEVERS[name].difficulty for name in levers_of([plan])) == pytest.approx(
            min(enough)
        )
        assert plan.lift == pytest.approx(math.expm1(0.12))


def test_plans_differ_and_keep_the_brand_the_limit_and_what_is_ruled_out():
    title = "Yahoo! has all the news"
    plans = find_plans(MODEL, title)
    assert len(plans) == 3 and len(set(levers_of(plans))) == len(levers_of(plans))
    assert {"exclamation", "number", "length"} <= set(levers_of(plans))
    plans = find_plans(MODEL, title, Wishes(("yahoo!",), 25, ("number",)))
    assert plans and not {"exclamation", "number", "length", "moment"} & set(levers_of(plans))
    assert all("to stay within 25" in plan.in_words for plan in plans)


def test_a_teams_levers_move_one_level_and_only_where_they_are_known():
    images = Lever("images", more="Go from {now} to about {value} images", levels=(0, 2, 4, 8))
    team = MODEL.adjusted({"images>=4": 0.2, "images>=8": 0.5}, trust=0, levers={"images": images})
    team = WordingModel.from_json(team.to_json())
    (plan,) = find_plans(team, BOOTS, page={"images": 2})
    assert (plan.in_words, plan.lift) == ("Go from 2 to about 4 images", math.expm1(0.2))
    assert find_plans(team, BOOTS, page={"images": math.nan}) == []


def test_a_plan_ticks_itself_off_and_the_brief_says_the_same():
    wishes = Wishes(("Acme",), 40, ("moment",))
    title, rewrite = (
        "Do Acme boots keep <b> feet dry?",
        "These boots keep hikers dry for 12 long hours",
    )
    assert not any(any(each.done) for each in review_headline(MODEL, title).checklists)
    review = review_headline(MODEL, title, rewrite, wishes)
    assert levers_of([review.checklists[0].plan])[0] == "question" and review.checklists[0].done[0]
    assert review.verdict.startswith("Expected clicks: +") and "12" in dict(review.helping)
    assert review.warnings == (
        "It has lost “Acme”, which must stay.",
        "It is 5 characters over the limit of 40.",
    )
    brief = headline_brief(review).decode()
    for sentence in (review.verdict, *review.notes, *review.warnings, *review.rules, review.origin):
        assert sentence in brief
    assert "✓ Done" in brief and "&lt;b&gt;" in brief and "Ruled out: a moment." in brief


def test_only_words_that_can_go_are_said_to_hurt():
    assert MODEL.word_effects(BOOTS)["boots"] < -0.05
    assert set(dict(review_headline(MODEL, BOOTS).hurting)) == {"Our", "!"}
    branded = review_headline(MODEL, "Yahoo! has all the news", wishes=Wishes(("yahoo!",)))
    assert branded.hurting == ()


def test_variants_are_ranked_and_near_ties_are_not_called():
    good = "See how these boots kept a hiker dry for 12 hours"
    near = good.replace("kept", "keep")
    *ranked, declined = rank_variants(MODEL, ["Stiefel für dich", BOOTS, "", good, near, good])
    assert {each.title for each in ranked[:2]} == {good, near} and ranked[2].title == BOOTS
    assert [each.is_close for each in ranked] == [False, True, False]
    assert ranked[2].lift < -0.1 and "English" in declined.why_declined


def test_the_size_of_a_test_is_the_textbooks():
    assert impressions_needed(0.1, 0.2) == 3900  # 10% against 12% takes 3,839
    assert impressions_needed(0.1, 0.0) is None
    with pytest.raises(InputError, match="above 0%"):
        impressions_needed(0, 0.1)
