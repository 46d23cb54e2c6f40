"""From a report's file to what was learnt from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cfx_core.ads.exports.columns import Columns
from cfx_core.ads.exports.learning import learn
from cfx_core.ads.exports.outcomes import CLICKS, choose_outcome
from cfx_core.ads.exports.report import MeasuredPage, Report, read_report
from cfx_core.ads.exports.verdicts import Verdict
from cfx_core.ads.wording import Wishes, WordingModel, shipped_model
from cfx_core.jobs import Progress, no_progress, part_of
from cfx_core.tables.reader import TableFile

_READING_SHARE = 0.8  # of the progress bar


@dataclass(frozen=True, eq=False)
class Analysis:
    """A report, and what was learnt from it.

    Attributes:
        report: Its ads.
        pages: Each ad's landing page, where it is known.
        verdict: Whether its results improved on the shipped model.
        team_model: The better model, if they did.
        notes: Sentences on all that was left out or assumed.
    """

    report: Report
    pages: Sequence[MeasuredPage | None]
    verdict: Verdict
    team_model: WordingModel | None
    notes: tuple[str, ...]

    @property
    def model(self) -> WordingModel:
        """The model that scores and plans."""
        return self.team_model or shipped_model()

    def within_limit(self, wishes: Wishes) -> Wishes:
        """`wishes`, with the platform's limit on characters unless they have their own."""
        limit = wishes.most_characters or self.report.most_characters
        return replace(wishes, most_characters=limit)


def analyse(
    file: TableFile,
    *,
    columns: Columns | None = None,
    outcome: str | None = None,
    zipped_pages: bytes | None = None,
    progress: Progress = no_progress,
) -> Analysis:
    """Read a report and learn from its results.

    Args:
        file: A platform's report, or any table with a column of titles.
        columns: What the columns hold. Any role that is left out is guessed.
        outcome: "clicks", "conversions" or "dwell time". By default, one that the report has.
        zipped_pages: A zip file of the ads' landing pages.
        progress: Called with the share done and a description.

    Returns:
        The analysis, from which `make_worklist` goes on.
    """
    progress(0.0, "Reading the report")
    report = read_report(file, columns)
    chosen = choose_outcome(report.ads, outcome, has_pages=zipped_pages is not None)
    pages: list[MeasuredPage | None] = [None] * len(report.ads)
    page_notes: list[str] = []
    if zipped_pages is not None:
        from cfx_core.ads.exports.landing_pages import read_pages  # its parsers are slow to load

        pages, page_notes = read_pages(report, zipped_pages, part_of(progress, 0, _READING_SHARE))
    done = _READING_SHARE if any(pages) else 0
    learnt = learn(report.ads, chosen, pages, part_of(progress, done, 1))
    if any(pages):
        page_notes += _notes_on_page_plans(learnt.model)
    notes = (*learnt.verdict.notes, *report.notes, *page_notes)
    return Analysis(report, pages, learnt.verdict, learnt.model, notes)


def _notes_on_page_plans(model: WordingModel | None) -> list[str]:
    if model is None or set(model.levers) <= set(shipped_model().levers):
        return ["Nothing about the pages clearly went with results, so plans leave them alone."]
    if model.outcome == CLICKS.name:
        return ["A page is seen only after the click. Conversions or dwell time judge it better."]
    return []
