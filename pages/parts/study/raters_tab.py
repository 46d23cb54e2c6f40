"""A study's raters: how far each has got, their personal links, and whose ratings count."""

from collections import Counter

import streamlit as st

from cfx_core.study import links
from cfx_core.study.results import Results
from cfx_core.study.store import Store
from pages.parts.study.findings import draw_table
from pages.parts.study.site import draw_link, site


def draw_raters(store: Store, results: Results) -> None:
    """Draw the list of raters, beside what the owner can do for one of them."""
    for_list, for_one = st.columns([3, 2], gap="medium")
    rated = Counter(vote.rater for vote in results.votes + results.set_aside)
    raters = results.raters
    with for_list:
        columns = {
            "Rater": [rater.label for rater in raters],
            "Rated": [f"{rated[rater]:,} of {len(results.items):,}" for rater in raters],
            "Joined": [f"{rater.joined:%Y-%m-%d}" for rater in raters],
            "Ratings": ["Set aside" if rater.is_set_aside else "Counted" for rater in raters],
        }
        draw_table("Raters", columns)
    with for_one:
        by_label = {rater.label: rater for rater in raters}
        label = st.selectbox(
            "Get a personal link, or set ratings aside",
            by_label,
            index=None,
            placeholder="Choose a rater",
            key=f"studies_rater_{results.study.rate_key}",
        )
        if label is None:
            return
        rater = by_label[label]
        st.caption("Send this link to them alone: whoever has it rates in their name.")
        draw_link(links.personal_link(site(), rater.key))
        action = "Count their ratings again" if rater.is_set_aside else "Set their ratings aside"
        if st.button(action):
            store.set_aside(results.study.results_key, rater.key, not rater.is_set_aside)
            st.rerun()
        st.caption("Ratings that are set aside are kept, but left out of results, files and rules.")
