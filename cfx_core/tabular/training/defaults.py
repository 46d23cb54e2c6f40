"""Where a visitor starts with a new model: a wanted outcome, and a row that lacks it."""

from typing import Any

import numpy as np

from cfx_core.tabular.question.goal import likely_wanted, make_goal
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.training.bundle import Bundle

_ROWS_TO_LOOK_AT = 500


def usual_target(bundle: Bundle) -> Any:
    """The bundle's own; else the likeliest class to want; else the top quarter of predictions."""
    classes = bundle.explainer.classes
    if bundle.target is not None:
        return make_goal(classes, bundle.target).target
    if classes:
        return likely_wanted(classes, bundle.outcome)
    predicted = [each.outcome for each in bundle.explainer.knowledge.predict(_first_rows(bundle))]
    places = 1 - int(np.floor(np.log10(np.ptp(predicted) or 1.0)))
    return round(float(np.quantile(predicted, 0.75)), places), np.inf


def first_row_to_fix(bundle: Bundle, target: Any) -> int:
    known = bundle.explainer.knowledge
    scores = known.judge(known.goal(target), Rules())
    return int(np.argmax(scores.shortfall(_first_rows(bundle)) > 0))


def _first_rows(bundle: Bundle) -> np.ndarray:
    known = bundle.explainer.knowledge
    return known.space.encode_training(bundle.table.head(_ROWS_TO_LOOK_AT))
