"""The case study: the talk's method on a few poor synthetic ads, and real tests of headlines."""

from functools import cache

import pandas as pd

from cfx_core.ads.example import example_model
from cfx_core.ads.model import POOR
from cfx_core.experiments.examples import FOLDER
from cfx_core.experiments.published import COVERAGE
from cfx_core.experiments.report import Report
from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular import Result

COUNT = 4
_LOOKED_AT = 40


def advise_all(progress: Progress = no_progress) -> list[dict[float, Result]]:
    """For each of the first poor ads, the result at each of the talk's values of ε."""
    progress(0.0, "Loading the model of ads")
    results = []
    for at in range(COUNT):
        results.append({epsilon: _advise(at, epsilon) for epsilon in COVERAGE})
        progress(len(results) / COUNT, "Tweaking the ads")
    return results


@cache
def real_tests() -> tuple[pd.DataFrame, str]:
    """What real headlines gained by no, some and every step of a plan; and the data's credit."""
    report = Report.load(FOLDER / "headlines")
    return report.tables["plans"].query("stories == 'all'"), report.settings["credit"]


@cache
def _poor_ads() -> pd.DataFrame:
    bundle = example_model().bundle
    return bundle.table[:_LOOKED_AT][bundle.model.predict(bundle.features[:_LOOKED_AT]) == POOR]


@cache
def _advise(at: int, epsilon: float) -> Result:
    model = example_model()
    rules = model.question().rules
    return model.bundle.explainer.explain(
        _poor_ads().iloc[at],
        method="epsilon",
        cost="euclidean",
        epsilon=epsilon,
        rules=rules,
        time_limit=10,
    )
