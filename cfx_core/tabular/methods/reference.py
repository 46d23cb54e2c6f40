"""The training rows that have each outcome: places to search from, and a measure of the typical."""

import numpy as np

from cfx_core.errors import InputError
from cfx_core.tabular.cache import Cache
from cfx_core.tabular.copies import ModelCopy
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.trees.typicality import FEWEST_ROWS, Typicality

OUTCOMES_KEPT = 4


class ReferenceData:
    """What all methods share about the training data. It is worked out when first needed."""

    def __init__(self, predictor: Predictor, copy: ModelCopy | None) -> None:
        self._predictor, self._copy = predictor, copy
        self._rows: Cache[np.ndarray] = Cache(OUTCOMES_KEPT)
        self._typicalities: Cache[Typicality | None] = Cache(OUTCOMES_KEPT)

    def target_rows(self, target: object) -> np.ndarray:
        """The sampled training rows for which the model predicts `target`."""
        predictor, goal = self._predictor, Goal(target)

        def find() -> np.ndarray:
            if self._copy is not None:
                return predictor.sample[self._copy.scores(goal).passes(predictor.sample)]
            outputs = predictor.call_on_sample().outputs
            return predictor.sample[goal.met_in(outputs, predictor.model.classes)]

        return self._rows.get(target, find)

    def typicality(self, target: object) -> Typicality | None:
        """None where too few rows have this outcome."""

        def fit() -> Typicality | None:
            rows = self.target_rows(target)
            return Typicality(self._predictor.space, rows) if len(rows) >= FEWEST_ROWS else None

        return self._typicalities.get(target, fit)

    def required_typicality(self, goal: Goal, rules: Rules) -> tuple[Typicality, float] | None:
        """The measure and the least share that `rules` ask for, if they ask for any."""
        if not rules.min_typicality:
            return None
        if (typicality := self.typicality(goal.target)) is None:
            raise InputError(
                "Too few training rows have the wanted outcome to say what is typical."
            )
        return typicality, rules.min_typicality
