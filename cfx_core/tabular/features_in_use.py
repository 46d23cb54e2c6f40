"""The few features that answers really use, which are the ones to ask a user about."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import pandas as pd

from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.question.question import Question

_ROWS_TO_DRAW, _ROWS_TO_ANSWER = 300, 16
_SECONDS_FOR_A_ROW = 0.1
_MOST_FEATURES = 6
_PLANS = 2  # the second shows what would be used once the first is ruled out


def features_in_use(
    explainer: TabularExplainer,
    table: pd.DataFrame,
    question: Question,
    *,
    progress: Progress = no_progress,
) -> list[Hashable]:
    """Answer a few rows quickly, and see which features the answers change.

    Args:
        explainer: For the model.
        table: Records, such as the training rows. Up to 16 that lack the wanted outcome are drawn.
        question: The target and the rules, such as a result's `question`.
        progress: Called before each row.

    Returns:
        The names of up to six features, the most used first.
    """
    drawn = table.sample(min(len(table), _ROWS_TO_DRAW), random_state=0)
    lacking = explainer.rows_lacking(drawn, question.target, question.min_probability)
    quick = replace(question, alternatives=_PLANS, time_limit=_SECONDS_FOR_A_ROW, sturdy=False)
    uses: Counter[Hashable] = Counter()
    for done, at in enumerate(lacking[:_ROWS_TO_ANSWER]):
        progress(done / _ROWS_TO_ANSWER, "Seeing which features the answers use")
        result = explainer.ask(drawn.iloc[[at]], quick)
        uses.update(change.feature for tweak in result.tweaks for change in tweak.chosen)
    return [name for name, _ in uses.most_common(_MOST_FEATURES)]
