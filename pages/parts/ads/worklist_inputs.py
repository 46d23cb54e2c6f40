"""A team's report as the visitor set it up: its files, its columns and its outcome."""

from dataclasses import dataclass, replace
from functools import cache, partial

import streamlit as st

from cfx_core.ads.exports.analysis import Analysis, analyse
from cfx_core.ads.exports.columns import SEVERAL, guess_columns
from cfx_core.ads.exports.outcomes import OUTCOMES
from cfx_core.ads.exports.report import read_headers
from cfx_core.ads.exports.sample import SAMPLE_NAME, sample_report
from cfx_core.ads.synthetic import sample_files
from cfx_core.jobs import Work
from cfx_core.text import capital
from pages.parts.checks import list_of, one_of
from pages.parts.controls import Choice, Control, fingerprint
from pages.parts.memory import remembered
from pages.parts.uploads import Upload, kept_upload, uploaded

_REPORT, _PAGES = "ads_report", "ads_report_pages"
_LABELS = {
    "title": "Headlines",
    "group": "Ad group",
    "address": "Page's address",
    "page": "Page's file in the zip",
    "click rate": "Click rate, if there are no clicks",
}
_sample_files = cache(sample_files)


@dataclass(frozen=True)
class Setup:
    """The report, the zip of its pages if there is one, and the report's column names."""

    report: Upload
    pages: Upload | None
    headers: list[str]

    @property
    def scope(self) -> str:
        return fingerprint(self.report.id)

    @property
    def outcome(self) -> Choice:
        return Choice("ads", "outcome", OUTCOMES, None, scope=self.scope, in_link=False)

    @property
    def columns(self) -> dict[str, Control]:
        """A control for each role, which starts from the guess."""
        controls: dict[str, Control] = {}
        for role, guess in guess_columns(self.headers).items():
            name = f"column_{role}"
            if role in SEVERAL:
                check = list_of(one_of(self.headers))
                controls[role] = Control("ads", name, guess, check, scope=self.scope)
            else:
                first = next(iter(guess), None)
                controls[role] = Choice(
                    "ads", name, self.headers, first, may_be_empty=True, scope=self.scope
                )
        return controls

    @property
    def inputs(self) -> str:
        """All that the analysis depends on."""
        return repr((self.report.id, self.pages and self.pages.id, self.outcome.value, self._names))

    @property
    def work(self) -> Work[Analysis]:
        """The analysis, as a job."""
        run = partial(
            analyse,
            self.report.open(),
            columns=self._names,
            outcome=self.outcome.value,
            zipped_pages=self.pages.data if self.pages else None,
        )
        return lambda progress: run(progress=progress)

    @property
    def _names(self) -> dict[str, list[str]]:
        return {
            role: control.value if role in SEVERAL else list(filter(None, [control.value]))
            for role, control in self.columns.items()
        }


def kept_setup() -> Setup | None:
    """The visitor's setup, whether or not its boxes are drawn."""
    file = uploaded(_REPORT)
    if file is None:
        return None
    name = _name_with_sheet(file).value
    report = replace(file, id=f"{file.id}#{name}", name=name)
    headers = remembered("ads_report_headers", report.id, lambda: read_headers(report.open()))
    return Setup(report, uploaded(_PAGES), headers)


def draw_setup() -> Setup | None:
    """Draw the box for the report, and then either the samples or the ways to correct it."""
    report = kept_upload(
        "A Google Ads, Meta or Taboola report as it was downloaded, or any table of headlines",
        key=_REPORT,
        is_main=True,
        help="With impressions and clicks, conversions or dwell times, CFX learns from them too.",
    )
    file = uploaded(_REPORT)
    if report is None or file is None:
        _offer_samples()
        return None
    _name_with_sheet(file).set(report.name)
    setup = kept_setup()
    if setup:
        lacks_titles = not guess_columns(setup.headers)["title"]
        with st.expander("Columns, outcome and landing pages", expanded=lacks_titles):
            _draw_columns(setup)
            kept_upload(
                "A zip of the landing pages (optional)",
                key=_PAGES,
                types=["zip"],
                help="HTML files, named as in the report or like the end of each page's address.",
            )
    return kept_setup()


def _name_with_sheet(file: Upload) -> Control[str]:
    """The file's name ends in the sheet that was chosen when its box was last drawn."""
    return Control("ads", "report_name", file.name, str, scope=file.id, in_link=False)


def _draw_columns(setup: Setup) -> None:
    boxes = st.container(horizontal=True)
    for role, control in setup.columns.items():
        label = _LABELS.get(role, capital(role))
        if isinstance(control, Choice):
            control.draw(boxes.selectbox, label, index=None, placeholder="None", width=240)
        else:
            boxes.multiselect(label, setup.headers, width=496, **control.widget())
    setup.outcome.draw(
        boxes.selectbox,
        "Judge the ads by",
        index=None,
        placeholder="Automatic",
        format_func=lambda name: capital(OUTCOMES[name].label),
        width=240,
    )


def _offer_samples() -> None:
    st.markdown("You get every ad ranked by the extra clicks to be had, each with a plan.")
    download = partial(st.download_button, on_click="ignore", icon=":material/download:")
    download("A synthetic report to try", sample_report, SAMPLE_NAME)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Or synthetic dwell times, with their pages:", width="content")
        for at, name in enumerate(["synthetic-ads.csv", "synthetic-pages.zip"]):
            download(name, partial(lambda at: _sample_files()[at], at), name, type="tertiary")
