"""Puts rows to the user's model, and turns what it says into one number to climb."""

from collections import deque
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.models.model import CallCount, Model, Outputs, RefusedRowsError
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.trees.typicality import Typicality

# In the meter's units: about 5 ms for a call and 10 µs for a row, whatever the model.
_WORK_PER_CALL, _WORK_PER_ROW, _WORK_PER_CELL = 450_000, 900, 6
_HAIR = 1e-9
_MOST_HALVINGS = 16  # of one batch, to set aside the rows that the model refuses


class Sample(NamedTuple):
    """Training rows, and what the model says of them."""

    rows: np.ndarray
    outputs: Outputs
    seconds_per_row: float


class Gauge:
    """Reads outputs as a *lead*: at least 0 where the goal is met, and lower the further it is.

    For a class it is the log odds against the strongest rival, and for a range the distance from
    the nearer end. Its unit is its standard deviation over the sample.
    """

    def __init__(self, model: Model, space: FeatureSpace, sample: Sample, target: object) -> None:
        self.model, self.space, self.sample = model, space, sample
        outcomes, chances = sample.outputs
        self._wanted = model.classes.index(target) if model.classes else 0
        self._floor, self._line, self.trusts_likeliest = _HAIR, 0.0, chances is not None
        is_met = self._is_met(sample.outputs, Goal(target))
        if chances is not None:
            # Votes of exactly 0 must not be infinitely far from the fewest votes above that.
            self._floor = max(chances.min(initial=1.0, where=chances > 0), 1e-30)
            self.trusts_likeliest = bool((chances.argmax(axis=1) == outcomes).all())
            if not self.trusts_likeliest and not is_met.all():
                self._line = self._log_odds(chances)[~is_met].max()  # as with a tuned threshold
        signal = outcomes if chances is None else self._log_odds(chances)
        signal = signal[np.isfinite(signal)]
        self._unit = float(signal.std()) or 1.0
        is_blunt = bool(model.classes) and (chances is None or len(np.unique(signal)) <= 2)
        self._hint = _Hint(space, sample.rows, is_met) if is_blunt else None
        self.real_rows = sample.rows[is_met]

    def leads(self, rows: np.ndarray, outputs: Outputs, goal: Goal) -> np.ndarray:
        outcomes, chances = outputs
        if goal.is_range:
            lead = np.minimum(outcomes - goal.target[0], goal.target[1] - outcomes) / self._unit
        elif self._hint is not None:
            hint = self._hint(rows)
            return np.where(
                self._is_met(outputs, goal), np.logaddexp(0, hint), -np.logaddexp(0, -hint) - _HAIR
            )
        else:
            assert chances is not None
            lead = self._log_odds(chances) - self._line
            if goal.min_probability:
                own = np.clip(chances[:, self._wanted], self._floor / 2, 1 - 1e-16)
                lead = np.minimum(lead, logit(own) - logit(min(goal.min_probability, 1 - 1e-16)))
            lead = lead / self._unit
        lead = np.where(self._is_met(outputs, goal), np.maximum(lead, 0), np.minimum(lead, -_HAIR))
        return np.where(np.isnan(lead), -np.inf, np.minimum(lead, 1e6))

    def _is_met(self, outputs: Outputs, goal: Goal) -> np.ndarray:
        outcomes, chances = outputs
        if goal.is_range:
            return (goal.target[0] <= outcomes) & (outcomes <= goal.target[1])
        is_sure = chances is None or chances[:, self._wanted] >= (goal.min_probability or 0)
        return (outcomes == self._wanted) & is_sure

    def _log_odds(self, chances: np.ndarray) -> np.ndarray:
        rival = np.delete(chances, self._wanted, axis=1).max(axis=1)
        return np.log(chances[:, self._wanted] + self._floor) - np.log(rival + self._floor)


class _Hint:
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


@dataclass(frozen=True)
class Asker:
    """One question's line to the model: the counterpart of the tree methods' `Scores`."""

    gauge: Gauge
    goal: Goal
    tally: CallCount
    typical: tuple[Typicality, float] | None = None  # and the least share
    margin: float = 0.0
    deadline: float = np.inf
    _delays: list[float] = field(default_factory=list)  # of each call, beyond its rows' share

    def leads(self, rows: np.ndarray) -> np.ndarray:
        """Minus infinity for a row that is no number, is refused, or comes too late to ask."""
        leads = np.full(len(rows), -np.inf)
        usable = np.flatnonzero(~np.isinf(rows).any(axis=1))
        waiting, halvings = deque([usable] if len(usable) else []), 0
        while waiting and (seconds := self._seconds_for_rows()) > 0:
            # A slow model gets its rows in parts, so as to stop in time.
            size = np.clip(seconds / 2 / self.gauge.sample.seconds_per_row, 1, len(rows))
            part, rest = np.split(waiting.popleft(), [int(size)])
            if len(rest):
                waiting.appendleft(rest)
            if (outputs := self._outputs(rows[part])) is not None:
                leads[part] = self.gauge.leads(rows[part], outputs, self.goal) - self.margin
            elif len(part) > 1 and halvings < _MOST_HALVINGS:
                waiting.extend(np.array_split(part, 2))
                halvings += 1
        if self.typical is not None and len(usable):
            typicality, share = self.typical
            leads[usable] = np.minimum(leads[usable], typicality.leads(rows[usable], share))
        return leads

    def _outputs(self, rows: np.ndarray) -> Outputs | None:
        """None if the model refuses any of the rows, as for the logarithm of a negative number."""
        gauge, started = self.gauge, perf_counter()
        # After an answer has failed the exit check, `predict` is asked as well.
        trusts, frame = gauge.trusts_likeliest and not self.margin, gauge.space.to_frame(rows)
        try:
            outputs = gauge.model.outputs(frame, trusts, self.tally)
        except RefusedRowsError:
            return None
        delay = perf_counter() - started - len(rows) * gauge.sample.seconds_per_row
        self._delays.append(max(delay, 0.0))
        return outputs

    def _seconds_for_rows(self) -> float:
        """A call cannot be interrupted, so none starts that would end past the deadline."""
        return self.deadline - perf_counter() - min(self._delays, default=0.0)

    def shortfall(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        return np.maximum(-self.leads(rows), 0)

    @property
    def is_late(self) -> bool:
        return self._seconds_for_rows() <= 0

    def work(self, rows: np.ndarray) -> int:
        return _WORK_PER_CALL + len(rows) * _WORK_PER_ROW + rows.size * _WORK_PER_CELL
