"""What the learnt methods practise on: training rows, and the model's word on changes to them."""

import numpy as np

from cfx_core.tabular.methods.black_box.scores import Asker
from cfx_core.tabular.methods.learnt.networks import Encoding
from cfx_core.tabular.question.bounds import Limits
from cfx_core.tabular.question.rules import Rules

FURTHEST_LEAD = 20.0


class Ground:
    def __init__(self, asker: Asker, seed: int) -> None:
        self._asker, gauge = asker, asker.gauge
        self.space, self.rows = gauge.space, gauge.sample.rows
        self.real_rows = gauge.real_rows if len(gauge.real_rows) else self.rows
        self.random = np.random.default_rng(seed)
        self.encoding = Encoding(self.space, self.rows)
        self.limits = Limits(self.space, Rules(), self.rows[0])
        self.leads = _bounded(gauge.leads(self.rows, gauge.sample.outputs, asker.goal))
        lacking = np.flatnonzero(self.leads < 0)
        self._lacking = lacking if len(lacking) else np.arange(len(self.rows))

    def starts(self, count: int) -> np.ndarray:
        """Random positions of rows that lack the wanted outcome."""
        return self.random.choice(self._lacking, count)

    def freedom(self, rows: np.ndarray) -> np.ndarray:
        """Random rules, so that real ones are no surprise: may each value (go down, go up)?"""
        strictness = self.random.choice([0, 0, 0.2, 0.5], (len(rows), 1))
        is_free = (self.random.random(rows.shape) >= strictness) & ~np.isnan(rows)
        return is_free & (self.random.random((2, *rows.shape)) >= strictness / 3)

    def ask(self, rows: np.ndarray) -> np.ndarray:
        return _bounded(self._asker.leads(self.space.follow(self.rows[0], rows)))


def _bounded(leads: np.ndarray) -> np.ndarray:
    return leads.clip(-FURTHEST_LEAD, FURTHEST_LEAD)
