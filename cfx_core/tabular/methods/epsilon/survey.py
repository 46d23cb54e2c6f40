"""Every candidate of the talk's method, where `method="epsilon"` stops at the first that works."""

from functools import partial

import numpy as np
import pandas as pd

from cfx_core.tabular.meter import Meter
from cfx_core.tabular.methods.epsilon.method import Candidates, candidates
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.models.predictor import Knowledge
from cfx_core.tabular.question.bounds import Limits
from cfx_core.tabular.question.costs import ADDITIVE_COSTS
from cfx_core.tabular.question.goal import make_goal
from cfx_core.tabular.question.question import Question, Task


def all_candidates(known: Knowledge, record: pd.Series, question: Question) -> Candidates:
    """With no time limit. The question names its target, and its rules leave some value open."""
    goal = make_goal(known.model.classes, question.target, question.min_probability)
    limits = Limits(known.space, question.rules, known.encode(record))
    scores, meter = known.scores(goal, question.rules), Meter(np.inf, np.zeros(1, bool))
    task = Task(question, goal, limits, scores, partial(known.real_rows, goal.target), meter)
    positive = known.positive_paths(goal.target, False)
    options = Options(positive.paths.forest, limits, ADDITIVE_COSTS["l1"])
    return candidates(task, options, positive, positive.all)
