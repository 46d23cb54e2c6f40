"""An analysis as bytes, so that a project opens without reading its pages and learning again."""

from cfx_core.ads.exports.analysis import Analysis
from cfx_core.ads.exports.report import MeasuredPage, Report
from cfx_core.ads.exports.verdicts import Finding, Verdict
from cfx_core.ads.wording import WordingModel
from cfx_core.projects.codecs import Codec, as_data

_DATA = as_data(Report)


def _dump(analysis: Analysis) -> bytes:
    distinct = {id(page): page for page in analysis.pages if page}
    places = {key: at for at, key in enumerate(distinct)}
    verdict = analysis.verdict
    return _DATA.dump(
        {
            "report": analysis.report,
            "pages": [(dict(page), page.elements) for page in distinct.values()],
            "page of each ad": [places.get(id(page)) for page in analysis.pages],
            "verdict": (verdict.finding.name, verdict.reason, verdict.notes),
            "model": analysis.team_model and analysis.team_model.to_json(),
            "notes": analysis.notes,
        }
    )


def _load(content: bytes) -> Analysis:
    stored = _DATA.load(content)
    pages = [MeasuredPage(*page) for page in stored["pages"]]
    finding, reason, notes = stored["verdict"]
    return Analysis(
        report=stored["report"],
        pages=[None if at is None else pages[at] for at in stored["page of each ad"]],
        verdict=Verdict(Finding[finding], reason, notes),
        team_model=stored["model"] and WordingModel.from_json(stored["model"]),
        notes=stored["notes"],
    )


STORED_ANALYSIS = Codec(_dump, _load)
