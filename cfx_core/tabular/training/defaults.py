"""Where a visitor starts with a new model: a wanted outcome, and a row that lacks it."""

from typing import Any

import numpy as np

from cfx_core.errors import InputError
from cfx_core.tabular.question.aims import likely_wanted
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.training.bundle import Bundle

_ROWS_TO_LOOK_AT = 500


def usual_target(bundle: Bundle) -> Any:
    """The bundle's own target; else the class that is clearly the good one; else None: ask."""
    if bundle.target is not None:
        return bundle.explainer.checked(Question(bundle.target)).target
    return likely_wanted(bundle.explainer.classes, bundle.outcome)


def starting_range(bundle: Bundle) -> tuple[float, float]:
    """The top quarter of a regressor's predictions, as an example of a range to ask for."""
    predictions = bundle.explainer.predict_each(bundle.table.head(_ROWS_TO_LOOK_AT))
    amounts = [each.outcome for each in predictions if not isinstance(each, InputError)]
    places = 1 - int(np.floor(np.log10(np.ptp(amounts) or 1.0)))
    return round(float(np.quantile(amounts, 0.75)), places), np.inf


def first_row_to_fix(bundle: Bundle, target: Any) -> int:
    """The position of the table's first row that lacks `target`, or else 0."""
    return next(iter(bundle.explainer.rows_lacking(bundle.table.head(_ROWS_TO_LOOK_AT), target)), 0)
