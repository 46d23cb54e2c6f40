"""A study of real ads' plans, which come from a model of wording."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from cfx_core.ads.advice import with_words
from cfx_core.ads.wording import Plan, Wishes, WordingModel, first_plans, shipped_model
from cfx_core.errors import InputError
from cfx_core.study.content import About, Advice, BeforeAfterRow, Draft, Item, Suggestion
from cfx_core.tabular import Question, Rules
from cfx_core.text import capital

METHOD = "exact"
_WISHES = "wishes"  # in the setup of these studies, and of no others


@dataclass(frozen=True)
class RealAd:
    """An ad as raters should see it.

    Attributes:
        title, text: Its words.
        address: Its landing page's.
        page: The values of the page's levers, if it was read.
        elements: Lever -> the elements of the page that it counted.
        facts: Sentences about the page.
    """

    title: str
    text: str = ""
    address: str = ""
    page: Mapping[str, float] | None = None
    elements: Mapping[str, list[str]] | None = None
    facts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Headlines:
    """The ads that a study samples, with the model and the wishes that their plans follow."""

    model: WordingModel
    wishes: Wishes
    ads: Sequence[RealAd] = field(default_factory=list)
    own: RealAd | None = None  # is rated whatever the draw
    is_synthetic: bool = False


def draw_headline_study(source: Headlines, size: int) -> Draft:
    """Draw a study of first plans.

    Args:
        source: The ads.
        size: The most to take, at random, from those that have a plan. The own ad comes on top.

    Returns:
        The study, ready to store.
    """
    model, wishes = source.model, source.wishes
    others = [ad for ad in source.ads if not source.own or ad.title != source.own.title]
    ads = [*others, source.own] if source.own else others
    plans = first_plans(model, [ad.title for ad in ads], wishes, [ad.page for ad in ads])
    random = np.random.default_rng(0)
    order = random.permutation(len(others)).tolist()
    drawn = [at for at in order if plans[at]][:size]
    asked = order.index(drawn[-1]) + 1 if len(drawn) == size else len(others)
    items = [
        Item(_suggestion(model, ads[at], plan), at + 1, (METHOD,))
        for at in random.permutation([*drawn, *range(len(others), len(ads))]).tolist()
        if (plan := plans[at])
    ]
    if not items:
        raise InputError("There is nothing to rate: none of these ads has a plan.")

    rules = Rules(locked=wishes.ruled_out, difficulty=dict(wishes.harder))
    setup = {
        "example": None,
        "question": asdict(Question(rules=rules)),
        "features": list(model.levers),
        "ordered": {},
        "derived": {},
        _WISHES: {"keep": wishes.keep, "most_characters": wishes.most_characters},
    }
    about = About(
        subject="ad",
        goal=f"more {model.outcome}",
        is_synthetic=source.is_synthetic,
        methods=[METHOD],
        asked=asked + 1 if source.own else asked,
        setup=setup,
    )
    records = {item.row: _record(ads[item.row - 1]) for item in items}
    is_shipped = model.weights == shipped_model().weights
    return Draft(about, items, records, None if is_shipped else model.to_json().encode())


def is_of_headlines(about: About) -> bool:
    """Whether `draw_headline_study` drew this study."""
    return _WISHES in about.setup


def wishes_under(about: About, rules: Rules) -> Wishes:
    """A study's own wishes, with the locks and the difficulties of `rules`."""
    own = about.setup[_WISHES]
    return Wishes(
        keep=tuple(own["keep"]),
        most_characters=own["most_characters"],
        ruled_out=tuple(map(str, rules.locked)),
        harder=tuple(rules.difficulty.items()),
    )


def advise_again(
    about: About, file: bytes | None, records: Sequence[dict[str, Any]], rules: Rules
) -> list[tuple[Advice, ...]]:
    """Plan for a study's ads again.

    Args:
        about: The study's.
        file: Its stored model, or None for the shipped one.
        records: Its stored ads.
        rules: The new rules.

    Returns:
        The advice for each ad, which is empty where no plan is left.
    """
    model = WordingModel.from_json(file.decode()) if file else shipped_model()
    ads = [RealAd(**record) for record in records]
    titles, pages = [ad.title for ad in ads], [ad.page for ad in ads]
    plans = first_plans(model, titles, wishes_under(about, rules), pages)
    return [_advice(model, ad, plan) if plan else () for ad, plan in zip(ads, plans, strict=True)]


def _record(ad: RealAd) -> dict[str, Any]:
    known = {name: value for name, value in (ad.page or {}).items() if not math.isnan(value)}
    return {"title": ad.title, "page": known}


def _advice(model: WordingModel, ad: RealAd, plan: Plan) -> tuple[Advice, ...]:
    elements = ad.elements or {}
    advice = [
        Advice(
            step.lever,
            model.levers[step.lever].label,
            step.words,
            with_words(step.how, elements.get(step.lever, ())),
        )
        for step in plan.steps
    ]
    if plan.fitting:
        advice[-1] = advice[-1]._replace(how=f"{advice[-1].how} {plan.fitting}.".strip())
    return tuple(advice)


def _suggestion(model: WordingModel, ad: RealAd, plan: Plan) -> Suggestion:
    def shown(name: str, value: float) -> str:
        is_switch = model.levers[name].levels == (0, 1)
        return ("yes" if value else "no") if is_switch else f"{value:,g}"

    after = {step.lever: model.levers[step.lever].levels[step.after] for step in plan.steps}
    rows = [
        BeforeAfterRow(
            capital(model.levers[name].label),
            shown(name, value),
            shown(name, after.get(name, value)),
            "yes" if name in after else "",
        )
        for name, value in model.values(ad.title, ad.page).items()
    ]
    table = tuple(sorted(rows, key=lambda row: not row.changed))
    advice = _advice(model, ad, plan)
    return Suggestion(ad.title, ad.text, advice, table, ad.address, ad.facts)
