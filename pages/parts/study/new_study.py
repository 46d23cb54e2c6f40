"""The Studies page without a link: make a study, or open one's own."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from secrets import token_hex
from textwrap import shorten

import streamlit as st

from cfx_core.ads.example import example_model
from cfx_core.ads.model import GOOD
from cfx_core.errors import InputError
from cfx_core.jobs import Progress, Work
from cfx_core.study import links
from cfx_core.study.content import LONGEST_TITLE, Draft, Study, one_line
from cfx_core.study.headlines import Headlines, draw_headline_study
from cfx_core.study.population import EXAMPLE_ADS, Population
from cfx_core.study.sampling import LARGEST_SIZE, USUAL_SIZE, draw_study
from cfx_core.study.store import open_store
from cfx_core.tabular import wording
from cfx_core.text import counted
from cfx_core.workers import in_worker
from pages.parts.ads.for_study import visitors_headlines
from pages.parts.ads.talk.inputs import own_ad, reading_of
from pages.parts.ads.talk.models import teams_model
from pages.parts.ads.talk.rules import draw_rules_in_force, visitors_question
from pages.parts.ads.wishes import draw_wishes_in_force
from pages.parts.batch_for_study import offered_batch
from pages.parts.browser import browser_id
from pages.parts.controls import Choice
from pages.parts.jobs import job_result, ready_a_worker
from pages.parts.study.known_studies import go_to, known_studies
from pages.parts.study.site import note_if_unshared
from pages.parts.text import input_errors, plain, synthetic_badge

_EXAMPLE, _SAVED, _OWN = "Example ads", "Your saved model's ads", "Your ads"
_BATCH = "Your batch of records"
_REQUEST = "studies_order"


@dataclass
class _StudyRequest:
    title: str
    draw: Work[Draft]
    id: str = field(default_factory=token_hex)


def draw_start() -> None:
    """Draw the form for a new study, beside the visitor's own studies."""
    st.markdown(
        "Have your team judge the model's advice. Make a study and send out its link; then read "
        "the results, and turn them into rules."
    )
    for_new, for_own = st.columns([3, 2], gap="large")
    with for_own, input_errors():
        _draw_own()
    with for_new.container(border=True), input_errors():
        st.subheader("Make a study", anchor=False)
        source = _choose_source()
        if isinstance(source, Headlines):
            _draw_headlines_form(source)
        else:
            _draw_form(source)
        if _REQUEST in st.session_state:
            _make_study(st.session_state[_REQUEST])


def _choose_source() -> Population | Headlines:
    team, batch = None, offered_batch()
    with suppress(InputError):  # "Improve an ad" says what is wrong with it
        team = teams_model()
    own = visitors_headlines()
    at_hand = {_EXAMPLE: True, _SAVED: team, _OWN: own, _BATCH: batch}
    offers = [name for name, there in at_hand.items() if there]
    source = Choice("studies", "source", offers, offers[-1], in_link=False)
    source.reset_on_change((id(team), id(batch), bool(own)))  # a new source undoes an old choice
    choice = source.draw(st.segmented_control, "Suggestions for", required=True, wrap=True)
    if choice == _BATCH and batch:
        return batch
    if choice == _OWN and own:
        return own
    if choice == _SAVED and team:
        return Population.of_ads(team, question=visitors_question(team))
    with st.spinner("Preparing the example's model"):
        model = example_model()
    return Population.of_ads(model, EXAMPLE_ADS, question=visitors_question(model))


def _draw_form(source: Population) -> None:
    things, is_of_ads, offered = f"{source.subject}s", source.subject == "ad", source.methods
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if source.bundle.is_synthetic:
            synthetic_badge()
        learnt = f" The model learnt from synthetic {things}." if source.bundle.is_synthetic else ""
        aim = f" Plans aim at {source.question.min_probability:.0%}." if is_of_ads else ""
        st.caption(f"{counted(len(source.records), source.subject)}.{learnt}{aim}", width="content")
    with st.container():
        if is_of_ads:
            draw_rules_in_force()
    with st.form("studies_form", border=False, enter_to_submit=False):
        title, size = _title_and_size(things, f"Low-scoring {things}")
        if is_of_ads and not source.bundle.is_synthetic:
            source = _offer_own_ad(source)
        methods = st.pills(
            "Methods",
            offered,
            default=offered[:1],
            selection_mode="multi",
            format_func=wording.method_name,
        )
        st.caption("Pick several to compare them. Raters are never told which made a suggestion.")
        ready_a_worker("cfx_core.study.sampling")
        _submit(title, lambda progress: draw_study(source, methods, size, progress=progress))


def _draw_headlines_form(source: Headlines) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if source.is_synthetic:
            synthetic_badge()
        in_report = f"{counted(len(source.ads), 'ad')} in your report. " if source.ads else ""
        st.caption(plain(in_report + source.model.origin))
    draw_wishes_in_force(source.model, source.wishes)
    with st.form("studies_form", border=False, enter_to_submit=False):
        title, size = _title_and_size("ads", "Ads from your report" if source.ads else "")
        if source.own:
            label = f"Include your own ad, {_quoted(source.own.title)}"
            if not st.checkbox(label, value=True, disabled=not source.ads):
                source = replace(source, own=None)
        ready_a_worker("cfx_core.study.headlines")
        _submit(title, lambda progress: draw_headline_study(source, size))


def _title_and_size(things: str, size_label: str) -> tuple[str, int]:
    """Without a `size_label`, there is nothing to draw from and no size to ask for."""
    for_title, for_size = st.columns([2, 1])
    title = for_title.text_input("Title", f"Advice for our {things}", max_chars=LONGEST_TITLE)
    if not size_label:
        return title, 1
    about = f"Drawn at random. If fewer {things} have a suggestion, the study takes them all."
    return title, for_size.number_input(size_label, 1, LARGEST_SIZE, USUAL_SIZE, help=about)


def _submit(title: str, draw: Work[Draft]) -> None:
    if st.form_submit_button("Make the study", type="primary"):
        open_store()  # fail now, rather than after the search
        st.session_state[_REQUEST] = _StudyRequest(one_line(title, "A title", LONGEST_TITLE), draw)


def _quoted(title: str) -> str:
    return f"“{plain(shorten(title, 60, placeholder='…'))}”"


def _offer_own_ad(source: Population) -> Population:
    with suppress(InputError):  # "Improve an ad" says what is wrong with it
        if ad := own_ad():
            features = reading_of(ad).features
            now = source.bundle.explainer.predict(features).probabilities[GOOD]
            name = _quoted(ad.title.strip() or ad.body)
            if now >= (source.question.min_probability or 0):
                st.caption(f"Your own ad, {name}, meets the aim, so it has no plan to rate.")
            elif st.checkbox(f"Also include your own ad, {name}", value=True):
                return source.with_own_ad(ad, features)
    return source


def _make_study(request: _StudyRequest) -> None:
    search = in_worker(request.draw)
    store, browser = open_store(), browser_id()

    # The job itself stores the study, which then waits for a visitor who has gone meanwhile.
    def make(progress: Progress) -> Study:
        return store.create(request.title, search(progress), browser)

    if study := job_result("studies_draft", request.id, make):
        del st.session_state[_REQUEST]
        go_to(study.results_key)
        st.rerun()


def _draw_own() -> None:
    st.subheader("Your studies", anchor=False)
    for study in known_studies():
        st.button(
            plain(study.title),
            key=f"studies_open_{study.results_key}",
            icon=":material/bar_chart:",
            on_click=go_to,
            args=[study.results_key],
        )
    link = st.text_input("Open one by its results link", placeholder="Paste the link")
    st.caption("Lost it? On the computer that runs CFX, `cfx studies` prints every study's links.")
    note_if_unshared()
    st.page_link("pages/rate.py", label="Try a practice study", icon=":material/thumbs_up_down:")
    st.page_link(
        "pages/ads.py",
        label="Start from your own ad or report",
        icon=":material/campaign:",
    )
    st.page_link("pages/record.py", label="Start from a batch of records", icon=":material/tune:")
    if link:
        go_to(open_store().study(links.results_key_in(link)).results_key)
        st.rerun()
