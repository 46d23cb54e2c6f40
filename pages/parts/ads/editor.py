"""One ad: its headline, the writer's rewrite, and plans that tick themselves off."""

from dataclasses import replace
from functools import partial

import streamlit as st

from cfx_core.ads.brief import headline_brief
from cfx_core.ads.features import LONGEST_BODY
from cfx_core.ads.landing.features import PAGE_FEATURES, page_features
from cfx_core.ads.wording.review import Checklist, Review, review_headline
from cfx_core.study.headlines import RealAd
from cfx_core.text import counted
from pages.parts.ads.adviser import adviser_for
from pages.parts.ads.handover import draw_handover
from pages.parts.ads.landing import draw_landing, kept_landing
from pages.parts.ads.views import ONE_AD, VIEW
from pages.parts.ads.wishes import draw_wishes_in_force, rule_out, visitors_rate
from pages.parts.controls import Control
from pages.parts.links import Address
from pages.parts.projects import keep_work
from pages.parts.text import plain, synthetic_badge

EXAMPLE = "Our waterproof walking boots are on sale!"
_ABOUT_WORDS = "How each did in news headlines."
_PAUSE = "100ms"  # in typing, after which the page redraws


def _text_control(name: str, default: str = "") -> Control[str]:
    return Control("ads", name, default, str, in_link=False)


_TITLE, _REWRITE = _text_control("headline", EXAMPLE), _text_control("rewrite", EXAMPLE)
_TEXT, _ADDRESS = _text_control("text"), _text_control("address")


def load_ad(title: str, text: str = "", address: str = "") -> None:
    """Open an ad in the editor, in a callback."""
    for control, value in ((_TITLE, title), (_REWRITE, title), (_TEXT, text), (_ADDRESS, address)):
        control.set(value)
    VIEW.set(ONE_AD)


def edited_ad() -> RealAd | None:
    """The visitor's own ad for a study, or None while the editor has only the example."""
    title, text = _TITLE.value.strip(), _TEXT.value
    if title in ("", EXAMPLE):
        return None
    if (landing := kept_landing(title, text, _ADDRESS.value)) is None:
        return RealAd(title, text, _ADDRESS.value)
    facts = tuple(f"{fact.topic}: {fact.in_words}" for fact in landing.facts)
    page = landing.page
    return RealAd(title, text, landing.address, page_features(page), page.elements, facts)


def draw_editor(address: Address) -> None:
    """Draw the two versions of the headline, their review, and the landing page."""
    title, rewrite = _draw_boxes()
    if title.strip() not in ("", EXAMPLE) or rewrite.strip() not in ("", EXAMPLE):
        address.is_private = True
        keep_work("ads", name=title or rewrite)
    for_answer = st.container()
    with st.expander("Landing page and ad text (optional)", icon=":material/web:"):
        text = st.text_area(
            "The ad's text",
            max_chars=LONGEST_BODY,
            height=68,
            help="It is not scored. It goes into the brief, and is looked for on the page.",
            **_TEXT.widget(),
        )
        landing = draw_landing(rewrite or title, text, _ADDRESS.value)
    with for_answer:
        if not title.strip():
            st.info("Type a headline, in English.", icon=":material/edit:")
            return
        adviser = adviser_for(title)
        model, wishes, page = adviser.model, adviser.wishes, adviser.page
        if landing and not model.levers.keys().isdisjoint(PAGE_FEATURES):
            page = page_features(landing.page)
        review = review_headline(model, title, rewrite, wishes, page=page, rate=visitors_rate())
        if adviser.is_synthetic:
            synthetic_badge()
            review = replace(
                review, origin=f"{review.origin} The report and this ad are synthetic."
            )
        _draw_review(review)
        draw_wishes_in_force(model, wishes)
        st.caption(plain(review.origin))
    about_page = (landing.address, landing.facts) if landing else ()
    draw_handover(partial(headline_brief, review, text, *about_page))


def _draw_boxes() -> tuple[str, str]:
    for_title, for_rewrite = st.columns(2)
    title = for_title.text_input(
        "Your headline",
        live=_PAUSE,
        on_change=lambda: _REWRITE.set(_TITLE.value),
        **_TITLE.widget(),
    )
    rewrite = for_rewrite.text_input("Your rewrite", live=_PAUSE, **_REWRITE.widget())
    if title == EXAMPLE:
        for_title.caption("This one is an example. Type yours over it.")
    if rewrite.strip() in ("", title.strip()):
        for_rewrite.caption("Edit this copy, and the plans tick themselves off.")
    else:
        with for_rewrite.container(horizontal=True, vertical_alignment="center"):
            st.caption(counted(len(rewrite.strip()), "character"), width="content")
            adopt = partial(_TITLE.set, rewrite)
            st.button("Plan from this version", type="tertiary", size="small", on_click=adopt)
    return title, rewrite


def _draw_review(review: Review) -> None:
    st.subheader(plain(review.verdict), anchor=False)
    with st.container(gap="xsmall"):
        if review.notes:
            st.markdown(plain(" ".join(review.notes)))
        for warning in review.warnings:
            st.warning(plain(warning), icon=":material/warning:")
        for name, words, colour in (
            ("help", review.helping, "green"),
            ("hurt", review.hurting, "orange"),
        ):
            if words:
                badges = " ".join(f":{colour}-badge[“{plain(w)}” {lift}]" for w, lift in words)
                st.markdown(f"Words that {name}: {badges}", help=_ABOUT_WORDS)
    if review.checklists:
        for column, checklist in zip(st.columns(3), review.checklists, strict=False):
            with column.container(border=True, gap="xsmall", height="stretch"):
                _draw_checklist(checklist)


def _draw_checklist(checklist: Checklist) -> None:
    badge = ":material/check: Done" if all(checklist.done) else checklist.promise
    st.markdown(f"##### {checklist.name} :green-badge[{badge}]", anchors=False)
    for step, is_done in zip(checklist.plan.steps, checklist.done, strict=True):
        if is_done:
            st.markdown(f":green[:material/check_box:] ~~{plain(step.words)}.~~")
            continue
        how = f"  \n:small[{plain(step.how)}]" if step.how else ""
        st.markdown(f":material/check_box_outline_blank: **{plain(step.words)}.**{how}")
        st.button(
            "I can't do that",
            key=f"ads_rule_out_{step.lever}",
            icon=":material/lock:",
            size="small",
            on_click=rule_out,
            args=[step.lever],
        )
    if checklist.plan.fitting:
        st.caption(f"{checklist.plan.fitting}.")
