"""The Rules tab: ratings become rules, and the model is asked again under them."""

import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.study import feedback, headlines
from cfx_core.study.content import About
from cfx_core.study.feedback import Retrial
from cfx_core.study.results import Results
from cfx_core.study.store import open_store
from cfx_core.tabular import Rules, wording
from cfx_core.text import counted
from cfx_core.workers import in_worker
from pages.parts.ads.talk.rules import use_rules
from pages.parts.ads.views import ONE_AD, TALK, VIEW
from pages.parts.ads.wishes import use_wishes
from pages.parts.checks import list_of, one_of
from pages.parts.controls import Control, fingerprint
from pages.parts.jobs import job_result, ready_a_worker
from pages.parts.study.download import draw_download
from pages.parts.study.findings import draw_table
from pages.parts.text import plain

_STARTED = "studies_rules"


def draw_rules(results: Results) -> None:
    """Draw the rules that the ratings call for, and how the advice changes under them."""
    ready_a_worker("cfx_core.study.feedback")
    key = results.study.results_key
    st.markdown(
        "Lock what raters found non-actionable, make harder what they mostly found non-helpful, "
        "and see how the advice changes."
    )
    # Ratings that arrive later wait for the next click, or they would keep restarting the search.
    if st.button("Turn the ratings into rules", type="primary", icon=":material/rule:"):
        st.session_state[_STARTED] = results
    used = st.session_state.get(_STARTED)
    if used is None or used.study.results_key != key:
        return
    if used.raters_set_aside != results.raters_set_aside:
        used = st.session_state[_STARTED] = results
    if used.votes != results.votes:
        st.caption("Ratings have come in since. Click again to use them.")
    locked = _choose_locks(used)
    harder = feedback.harder(used, locked)
    if not locked and not harder:
        st.info(
            "These ratings call for no new rule: nothing is locked, and every feature was helpful "
            "at least half of the time."
        )
        return
    _draw_reasons(used, locked, harder)
    rules = feedback.learnt_rules(used, locked)
    _offer(used, rules)
    # A connection cannot be copied, so the worker opens the store itself.
    work = in_worker(lambda progress: feedback.retry(open_store(), used, rules, progress))
    retrials = job_result("studies_retry", (key, repr(rules)), work)
    if retrials is not None:
        _draw_retrials(used, retrials)


def _choose_locks(results: Results) -> list[str]:
    table = results.features.set_index("feature")
    ticked = table[table["non_actionable"] > 0]
    if ticked.empty:
        return []
    locks = Control(
        "studies",
        "locks",
        feedback.features_to_lock(results),
        list_of(one_of(ticked.index)),
        scope=fingerprint(results.study.results_key),  # the key itself is a secret
        in_link=False,
    )
    locks.reset_on_change(tuple(results.votes))
    return st.pills(
        "Locked (click a feature to lock or free it)",
        list(ticked.index),
        selection_mode="multi",
        format_func=lambda name: plain(ticked.at[name, "label"]),
        **locks.widget(),
    )


def _draw_reasons(results: Results, locked: list[str], harder: dict[str, float]) -> None:
    table = results.features.set_index("feature")
    made = dict.fromkeys(locked, "Locked")
    made |= {name: f"{harder[name]:g} times as hard" for name in reversed(harder)}
    rows = table.loc[list(made)]
    reasons = [
        f"Non-actionable in {row.non_actionable:,} of {counted(row.ratings, 'rating')}"
        if row.Index in locked
        else f"Helpful in {row.helpful:,} of {counted(row.ratings, 'rating')}"
        for row in rows.itertuples()
    ]
    draw_table("New rules", {"Feature": rows["label"], "Rule": [*made.values()], "Why": reasons})


def _offer(results: Results, rules: Rules) -> None:
    with st.container(horizontal=True):
        draw_download(
            "Download the rules",
            lambda: to_csv_file(feedback.rules_file(results, rules)),
            "rules.csv",
            help="The study's rules with these added, as a table that `cfx tweak --rules` reads.",
        )
        is_of_ads = results.study.about.subject == "ad"
        if is_of_ads and st.button("Use them in Improve an ad", icon=":material/campaign:"):
            _use_on_ads_page(results.study.about, rules)
            VIEW.set(TALK)  # the view whose plans they steer
            st.switch_page("pages/ads.py")


def _use_on_ads_page(about: About, rules: Rules) -> None:
    if headlines.is_of_headlines(about):
        use_wishes(headlines.wishes_under(about, rules))
        VIEW.set(ONE_AD if VIEW.value == TALK else VIEW.value)
    else:
        use_rules(rules)
        VIEW.set(TALK)


def _draw_retrials(results: Results, retrials: list[Retrial]) -> None:
    subject = results.study.about.subject
    changed = [each for each in retrials if not each.is_same]
    lost = sum(not each.advice for each in changed)
    st.markdown(
        f"#### The advice changes for {len(changed):,} of {counted(len(retrials), subject)}",
        anchors=False,
    )
    without = f" For {lost:,}, no advice is left." if lost else ""
    method = wording.method_name(feedback.retried_method(results))
    st.caption(f"The study's first {subject}s, asked again. Method: {method}.{without}")
    if not changed:
        return
    for_advice, for_counts = st.columns([5, 2])
    with for_advice:
        columns = {
            subject.capitalize(): [each.item.suggestion.title for each in changed],
            "Before": ["\n".join(a.words for a in each.item.suggestion.advice) for each in changed],
            "After": ["\n".join(a.words for a in each.advice) or each.why_none for each in changed],
        }
        draw_table("Advice before and after", columns, is_wide=True)
    with for_counts:
        counts = feedback.feature_counts(retrials)
        draw_table(
            "Suggestions that change each feature",
            {"Times advised": counts.index, "Before": counts["before"], "After": counts["after"]},
        )
