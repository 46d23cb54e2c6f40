"""The view "Your report": a team's ads, ranked by what there is to gain, each with its plan."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from cfx_core.ads.exports.analysis import Analysis
from cfx_core.ads.exports.stored import STORED_ANALYSIS
from cfx_core.ads.exports.verdicts import Finding
from cfx_core.ads.exports.worklist import Worklist, make_worklist
from cfx_core.ads.wording import Wishes, WordingModel
from cfx_core.errors import InputError
from cfx_core.jobs import no_progress
from cfx_core.workers import here_if_quick
from pages.parts.ads.worklist_inputs import Setup, draw_setup, kept_setup
from pages.parts.controls import Choice, fingerprint
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.projects import project_of
from pages.parts.text import input_errors, plain, synthetic_badge

Edit = Callable[[str, str, str], None]
"""Opens an ad in the editor, from its title, text and address."""

_ANALYSIS, _WORKLIST = "ads_analysis", "ads_worklist"
_ADS_SHOWN = 10


def draw_worklist(wishes: Wishes, edit: Edit) -> None:
    """Draw the whole view, with plans that respect `wishes`."""
    with input_errors():
        if (setup := draw_setup()) and (worklist := _when_ready(setup, wishes)):
            _draw_answer(worklist)
            _draw_ads(worklist, setup.scope, edit)


def has_report() -> bool:
    """Whether the visitor has uploaded a report that can be read."""
    return _kept_analysis() is not None


def team_model() -> WordingModel | None:
    """The visitor's own model, if their results improved on the shipped one."""
    analysis = _kept_analysis()
    return analysis.team_model if analysis else None


def team_wishes(wishes: Wishes) -> Wishes:
    """`wishes`, with the limit on characters of the platform that the report is from."""
    analysis = _kept_analysis()
    return analysis.within_limit(wishes) if analysis else wishes


def team_ads(wishes: Wishes) -> pd.DataFrame | None:
    """The visitor's worklist as in `Worklist.to_edit`, or None if they have none."""
    if (analysis := _kept_analysis()) is None:
        return None
    with st.spinner("Planning your ads"):
        make = partial(make_worklist, analysis, wishes)
        return remembered(_WORKLIST, (analysis, wishes), make).to_edit


def _kept_analysis() -> Analysis | None:
    """That of the view. Another view waits for it, so as never to show the wrong model."""

    def analysed(setup: Setup) -> Analysis | None:
        with st.spinner("Reading your report"), suppress(InputError):
            label = fingerprint(repr(setup.inputs))
            kept = project_of("ads").job(_ANALYSIS, STORED_ANALYSIS, label)
            if kept and kept.job and not kept.job.cancelled:
                return kept.job.future.result()
            return setup.work(no_progress)
        return None

    with suppress(InputError):  # the view says what is wrong
        if setup := kept_setup():
            return remembered(_ANALYSIS, setup.inputs, partial(analysed, setup))
    return None


def _when_ready(setup: Setup, wishes: Wishes) -> Worklist | None:
    analysed = job_result(_ANALYSIS, setup.inputs, here_if_quick(setup.work), keep=STORED_ANALYSIS)
    analysis = analysed and remembered(_ANALYSIS, setup.inputs, lambda: analysed)
    if analysis is None:
        return None
    work = here_if_quick(partial(make_worklist, analysis, wishes))
    worklist = job_result(_WORKLIST, (setup.inputs, wishes), work)
    return worklist and remembered(_WORKLIST, (analysis, wishes), lambda: worklist)


def _draw_answer(worklist: Worklist) -> None:
    verdict = worklist.analysis.verdict
    if worklist.analysis.report.is_synthetic:
        synthetic_badge()
    st.markdown(f"#### {plain(worklist.summary)}")
    is_better = verdict.finding is Finding.IMPROVED
    (st.success if is_better else st.info)(
        f"**{verdict.finding}** {plain(verdict.reason)}",
        icon=":material/trending_up:" if is_better else ":material/info:",
    )
    st.caption(plain(" ".join(worklist.analysis.notes)))
    with st.container(horizontal=True, vertical_alignment="center"):
        download = partial(st.download_button, on_click="ignore", icon=":material/download:")
        download("Excel", worklist.to_excel, "worklist.xlsx")
        download("Brief", worklist.to_brief, "worklist-brief.html")


def _draw_ads(worklist: Worklist, scope: str, edit: Edit) -> None:
    count = len(worklist.ads)
    starts = [_ADS_SHOWN * page for page in range(math.ceil(count / _ADS_SHOWN))]
    first = Choice("ads", "first_shown", starts, scope=scope, in_link=False)
    start = first.value if first.value in starts else 0
    for place, ad in enumerate(worklist.entries(start, start + _ADS_SHOWN), start + 1):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.markdown(f"**{place}\\. {plain(ad.title.strip() or 'No title')}**")
                st.markdown(plain(ad.advice))
                st.caption(plain(ad.figures))
            st.button("Edit", key=f"ads_edit_{place}", on_click=edit, args=ad.to_edit)
    if len(starts) > 1:
        first.draw(
            st.selectbox,
            "Show ads",
            format_func=lambda at: f"{at + 1:,} to {min(at + _ADS_SHOWN, count):,} of {count:,}",
            width=240,
        )
    st.caption(plain(" ".join(worklist.notes)))
