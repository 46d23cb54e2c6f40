"""Turns whatever a model outputs into one number for a search to climb."""

from functools import cached_property

import numpy as np
from scipy.special import logit

from cfx_core.tabular.methods.black_box.guess import LinearGuess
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
                # As with a tuned threshold.
                self._line = self._log_odds(probabilities)[~is_met].max()
        signal = outcomes if probabilities is None else self._log_odds(probabilities)
        is_known = np.isfinite(signal)
        self._unit = float(signal[is_known].std()) or 1.0
        self._says_only_yes_or_no = bool(self._classes) and (
            probabilities is None or len(np.unique(signal[is_known])) <= 2
        )
        self._predictor = predictor
        if self._says_only_yes_or_no:
            self._signal = is_met.astype(float)
            self._line = np.quantile(self.guess(predictor.sample), 1 - is_met.mean())
        else:
            self._signal = np.where(is_known, signal, signal[is_known].mean())

    @cached_property
    def guess(self) -> LinearGuess:
        """Which way the outputs rise, for a model that gives no hint or has too many features."""
        return LinearGuess(self._predictor.space, self._predictor.sample, self._signal)

    def margins(self, rows: np.ndarray, outputs: Outputs, goal: Goal) -> np.ndarray:
        (outcomes, probabilities), is_met = outputs, goal.met_in(outputs, self._classes)
        if goal.is_range:
            margin = np.minimum(outcomes - goal.target[0], goal.target[1] - outcomes) / self._unit
        elif self._says_only_yes_or_no:
            guess = self.guess(rows) - self._line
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
