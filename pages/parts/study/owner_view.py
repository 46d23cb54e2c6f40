"""A study as its owner sees it: the links, the results, and closing or deleting it."""

import streamlit as st

from cfx_core.export import to_csv_file, to_excel
from cfx_core.study import links
from cfx_core.study.content import Study
from cfx_core.study.results import Results
from cfx_core.study.store import Store, open_store
from cfx_core.text import counted
from pages.parts.controls import Choice
from pages.parts.study import findings
from pages.parts.study.download import draw_download
from pages.parts.study.known_studies import go_to, note_opened
from pages.parts.study.raters_tab import draw_raters
from pages.parts.study.rules_tab import draw_rules
from pages.parts.study.site import draw_link, draw_qr_code, is_shared, note_if_unshared, site
from pages.parts.text import input_errors, plain, synthetic_badge


def draw_study(results_key: str) -> None:
    """Draw the study whose results link has this key."""
    store = open_store()
    results = Results.read(store, results_key)
    note_opened(results.study)
    _draw_heading(results)
    if not results.votes:
        if results.set_aside:
            st.markdown("No ratings count: all that were given are set aside.")
        else:
            st.markdown("No ratings yet. Send your team the link for raters.")
        if results.raters:
            draw_raters(store, results)
        _draw_links(store, results.study)
        return
    findings.draw_overview(results)
    tabs = {
        "Features": lambda: findings.draw_features(results),
        "Methods": lambda: findings.draw_methods(results),
        "Disputed": lambda: findings.draw_disputed(results),
        "Comments": lambda: findings.draw_comments(results),
        "Raters": lambda: draw_raters(store, results),
        "Rules": lambda: draw_rules(results),
        "Links and closing": lambda: _draw_links(store, results.study),
    }
    places = Choice("studies", "tab", tabs, in_link=False).draw_tabs()
    for tab, draw in zip(places, tabs.values(), strict=True):
        if tab.open:
            with tab, input_errors():
                draw()


def _draw_heading(results: Results) -> None:
    study, about = results.study, results.study.about
    for_title, for_buttons = st.columns([5, 4], vertical_alignment="center")
    for_title.subheader(plain(study.title), anchor=False)
    with for_buttons.container(horizontal=True, horizontal_alignment="right", gap="xxsmall"):
        st.button("Refresh", icon=":material/refresh:")
        files = {
            "CSV": ("csv", lambda: to_csv_file(results.sheets()["Ratings"])),
            "Excel": ("xlsx", lambda: to_excel(results.sheets())),
        }
        for label, (ending, make) in files.items() if results.votes else ():
            draw_download(label, make, f"ratings.{ending}")
        st.button(
            "New", icon=":material/add:", help="Make another study", on_click=go_to, args=[None]
        )
    subjects = counted(len({item.row for item in results.items.values()}), about.subject)
    suggestions = counted(len(results.items), "suggestion")
    facts = f"{suggestions} for {subjects}, made on {study.created:%Y-%m-%d}."
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if study.is_closed:
            st.badge("Closed", color="gray", icon=":material/lock:")
        if results.set_aside:
            st.badge(f"{counted(len(results.set_aside), 'rating')} set aside", color="gray")
        if about.is_synthetic:
            synthetic_badge()
            facts += f" The model learnt from synthetic {about.subject}s."
        st.caption(facts, width="content")


def _draw_links(store: Store, study: Study) -> None:
    for_raters = links.rating_link(site(), study)
    with st.container(horizontal=True, gap="medium"):
        with st.container(gap="xsmall"):
            st.markdown("**For raters.** Everyone gets the same link.")
            draw_link(for_raters)
            st.markdown("**For results.** Keep it, and keep it private: it can delete the study.")
            draw_link(links.results_link(site(), study))
        if is_shared():
            draw_qr_code(for_raters)
    note_if_unshared()
    with st.container(horizontal=True):
        both = links.both_links(site(), study)
        draw_download("Download both links", both.encode, "study-links.txt", type="primary")
        st.link_button("Rate it yourself", for_raters, icon=":material/open_in_new:")
        label, icon = ("Reopen", "lock_open") if study.is_closed else ("Close", "lock")
        is_switching = st.button(f"{label} the study", icon=f":material/{icon}:")
        with st.popover("Delete", icon=":material/delete:"):
            st.markdown("This deletes the study and all its ratings, for good.")
            is_deleting = st.button("Delete the study", type="primary")
    if is_switching:
        store.set_closed(study.results_key, not study.is_closed)
        st.rerun()
    if is_deleting:
        store.delete(study.results_key)
        go_to(None)
        st.rerun()
