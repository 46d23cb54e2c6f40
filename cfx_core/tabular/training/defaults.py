"""Where a visitor starts with a new model: a wanted outcome, and a row that lacks it."""

from typing import Any

import numpy as np

from cfx_core.errors import InputError
from cfx_core.tabular.question.goal import likely_wanted
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.training.bundle import Bundle

_ROWS_TO_LOOK_AT = 500


def usual_target(bundle: Bundle) -> Any:
    """The bundle's own; else the likeliest class to want; else the top quarter of predictions."""
    explainer = bundle.explainer
    if bundle.target is not None:
        return explainer.checked(Question(bundle.target)).target
    if explainer.classes:
        return likely_wanted(explainer.classes, bundle.outcome)
    predictions = explainer.predict_each(bundle.table.head(_ROWS_TO_LOOK_AT))
    amounts = [each.outcome for each in predictions if not isinstance(each, InputError)]
    places = 1 - int(np.floor(np.log10(np.ptp(amounts) or 1.0)))
    return round(float(np.quantile(amounts, 0.75)), places), np.inf


def first_row_to_fix(bundle: Bundle, target: Any) -> int:
    """The position of the table's first row that lacks `target`, or else 0."""
    return next(iter(bundle.explainer.rows_lacking(bundle.table.head(_ROWS_TO_LOOK_AT), target)), 0)
