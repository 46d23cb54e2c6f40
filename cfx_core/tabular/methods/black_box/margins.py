"""Turns whatever a model outputs into one number for a search to climb."""

import numpy as np
from scipy.special import logit

from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.models.model import Outputs
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.goal import Goal

_TINY = 1e-9


class MarginScale:
    """Turns the model's outputs into a *margin*: at least 0 where the goal is met, and else below.

    For a class it is the log odds against the strongest rival, and for a range the distance from
    the nearer end. Its unit is its standard deviation over the sample.
    """

    def __init__(self, predictor: Predictor, target: object) -> None:
        outputs, self._classes = predictor.call_on_sample().outputs, predictor.model.classes
        outcomes, probabilities = outputs
        self._wanted = self._classes.index(target) if self._classes else 0
        self._floor, self._line, self.trusts_likeliest = _TINY, 0.0, probabilities is not None
        is_met = Goal(target).met_in(outputs, self._classes)
        if probabilities is not None:
            # Votes of exactly 0 must not be infinitely far from the fewest votes above that.
            self._floor = max(probabilities.min(initial=1.0, where=probabilities > 0), 1e-30)
            self.trusts_likeliest = bool((probabilities.argmax(axis=1) == outcomes).all())
            if not self.trusts_likeliest and not is_met.all():
                self._line = self._log_odds(probabilities)[
                    ~is_met
                ].max()  # as with a tuned threshold
        signal = outcomes if probabilities is None else self._log_odds(probabilities)
        signal = signal[np.isfinite(signal)]
        self._unit = float(signal.std()) or 1.0
        says_only_yes_or_no = bool(self._classes) and (
            probabilities is None or len(np.unique(signal)) <= 2
        )
        self._guess = (
            _LinearGuess(predictor.space, predictor.sample, is_met) if says_only_yes_or_no else None
        )

    def margins(self, rows: np.ndarray, outputs: Outputs, goal: Goal) -> np.ndarray:
        (outcomes, probabilities), is_met = outputs, goal.met_in(outputs, self._classes)
        if goal.is_range:
            margin = np.minimum(outcomes - goal.target[0], goal.target[1] - outcomes) / self._unit
        elif self._guess is not None:
            guess = self._guess(rows)
            return np.where(is_met, np.logaddexp(0, guess), -np.logaddexp(0, -guess) - _TINY)
        else:
            assert probabilities is not None
            margin = self._log_odds(probabilities) - self._line
            if goal.min_probability:
                own = np.clip(probabilities[:, self._wanted], self._floor / 2, 1 - 1e-16)
                margin = np.minimum(
                    margin, logit(own) - logit(min(goal.min_probability, 1 - 1e-16))
                )
            margin = margin / self._unit
        margin = np.where(is_met, np.maximum(margin, 0), np.minimum(margin, -_TINY))
        return np.where(np.isnan(margin), -np.inf, np.minimum(margin, 1e6))

    def _log_odds(self, probabilities: np.ndarray) -> np.ndarray:
        rival = np.delete(probabilities, self._wanted, axis=1).max(axis=1)
        return np.log(probabilities[:, self._wanted] + self._floor) - np.log(rival + self._floor)


class _LinearGuess:
    """For a model that says only yes or no: a least-squares guess at which way yes lies."""

    def __init__(self, space: FeatureSpace, rows: np.ndarray, is_met: np.ndarray) -> None:
        self._space, wanted = space, is_met - is_met.mean()
        self._effects = {}
        for at in np.flatnonzero(space.is_category).tolist():
            codes, width = self._codes(rows, at), len(space.features[at].categories) + 1
            counts = np.bincount(codes, minlength=width)
            self._effects[at] = np.bincount(codes, wanted, width) / (counts + 1)
        inputs = self._inputs(rows)
        ridge = inputs.T @ inputs + np.eye(len(space))
        weights = np.linalg.solve(ridge, inputs.T @ wanted)
        self._weights = weights / ((inputs @ weights).std() or 1.0)
        self._line = np.quantile(inputs @ self._weights, 1 - is_met.mean())

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self._inputs(rows) @ self._weights - self._line

    def _inputs(self, rows: np.ndarray) -> np.ndarray:
        inputs = np.nan_to_num((rows - self._space.mean) / self._space.spread)
        for at, effects in self._effects.items():
            inputs[:, at] = effects[self._codes(rows, at)]
        return inputs

    @staticmethod
    def _codes(rows: np.ndarray, at: int) -> np.ndarray:
        return np.nan_to_num(rows[:, at] + 1).astype(int)
