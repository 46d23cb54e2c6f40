"""Scores candidate rows by calling the model, and counts the calls."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from cfx_core import jobs
from cfx_core.budget import Budget
from cfx_core.tabular.methods.black_box.margins import MarginScale
from cfx_core.tabular.models.model import CallCount, Outputs, RefusedRowsError
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.trees.typicality import Typicality

# Units of work: about 5 ms for a call and 10 µs for a row, whatever the model.
_WORK_PER_CALL, _WORK_PER_ROW, _WORK_PER_CELL = 450_000, 900, 10
_MOST_HALVINGS = 16  # of one batch, to set aside the rows that the model refuses


@dataclass(frozen=True)
class ModelScores:
    """The counterpart of `TreeScores` for a model that can only be called."""

    predictor: Predictor
    scale: MarginScale
    goal: Goal
    count: CallCount
    typical: tuple[Typicality, float] | None = None  # and the least share
    least_margin: float = 0.0
    budget: Budget = field(default_factory=Budget)  # only its time matters here
    _delays: list[float] = field(default_factory=list)  # of each call, beyond its rows' share

    def margins(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        """At least 0 for a row that passes.

        Minus infinity for a row that is no number, is refused, or comes too late to ask about.
        """
        margins = np.full(len(rows), -np.inf)
        usable = np.flatnonzero(~np.isinf(rows).any(axis=1))
        waiting, halvings = deque([usable] if len(usable) else []), 0
        while waiting:
            if (seconds := self._seconds_for_rows()) <= 0:
                self.budget.time_out()
                break
            # A slow model gets its rows in parts, so as to stop in time.
            size = np.clip(seconds / 2 / max(self._seconds_per_row, 1e-12), 1, len(rows))
            part, rest = np.split(waiting.popleft(), [int(size)])
            if len(rest):
                waiting.appendleft(rest)
            if (outputs := self._outputs(rows[part])) is not None:
                margins[part] = (
                    self.scale.margins(rows[part], outputs, self.goal) - self.least_margin
                )
            elif len(part) > 1 and halvings < _MOST_HALVINGS:
                waiting.extend(np.array_split(part, 2))
                halvings += 1
        if self.typical is not None and len(usable):
            typicality, share = self.typical
            margins[usable] = np.minimum(margins[usable], typicality.margins(rows[usable], share))
        return margins

    def passes(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        return self.margins(rows) >= 0

    def work(self, rows: np.ndarray) -> int:
        """What the margins of `rows` cost of a search's budget."""
        return _WORK_PER_CALL + len(rows) * _WORK_PER_ROW + rows.size * _WORK_PER_CELL

    def _outputs(self, rows: np.ndarray) -> Outputs | None:
        """None if the model refuses any of the rows, as for the logarithm of a negative number."""
        started, frame = jobs.search_clock(), self.predictor.space.to_frame(rows)
        # After an answer has failed the final check, `predict` is asked as well.
        trusts_likeliest = self.scale.trusts_likeliest and not self.least_margin
        try:
            outputs = self.predictor.model.outputs(frame, trusts_likeliest, self.count)
        except RefusedRowsError:
            return None
        self._delays.append(
            max(jobs.search_clock() - started - len(rows) * self._seconds_per_row, 0.0)
        )
        return outputs

    @property
    def _seconds_per_row(self) -> float:
        return self.predictor.call_on_sample().seconds_per_row

    def _seconds_for_rows(self) -> float:
        """A call cannot be interrupted, so none starts that would end past the deadline."""
        return self.budget.seconds_left - min(self._delays, default=0.0)
