"""Training data for the RL agent and the generator: rows, and the model's margins for them."""

import numpy as np

from cfx_core.tabular.methods.black_box.scores import ModelScores
from cfx_core.tabular.methods.learnt.networks import Encoding
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.rules import Rules

LARGEST_MARGIN = 20.0


class TrainingData:
    """A sample of the training `rows` with their `margins`, and the one source of random draws."""

    def __init__(self, scores: ModelScores, seed: int) -> None:
        self._scores, predictor = scores, scores.predictor
        self.space, self.rows = predictor.space, predictor.sample
        self.margins = _bounded(
            scores.scale.margins(self.rows, predictor.call_on_sample().outputs, scores.goal)
        )
        is_met = self.margins >= 0
        self.target_rows = self.rows[is_met] if is_met.any() else self.rows
        self.random = np.random.default_rng(seed)
        self.encoding = Encoding(self.space, self.rows)
        self.bounds = Bounds(self.space, Rules(), self.rows[0])
        lacking = np.flatnonzero(self.margins < 0)
        self._lacking = lacking if len(lacking) else np.arange(len(self.rows))

    def starts(self, count: int) -> np.ndarray:
        """Random positions of rows that lack the wanted outcome."""
        return self.random.choice(self._lacking, count)

    def freedom(self, rows: np.ndarray) -> np.ndarray:
        """Random rules, so that real ones are no surprise: may each value (go down, go up)?"""
        strictness = self.random.choice([0, 0, 0.2, 0.5], (len(rows), 1))
        is_free = (self.random.random(rows.shape) >= strictness) & ~np.isnan(rows)
        return is_free & (self.random.random((2, *rows.shape)) >= strictness / 3)

    def margins_of(self, rows: np.ndarray) -> np.ndarray:
        """Call the model on `rows`. A margin from 0 up means that the row has the outcome."""
        return _bounded(self._scores.margins(self.space.follow(self.rows[0], rows)))


def _bounded(margins: np.ndarray) -> np.ndarray:
    return margins.clip(-LARGEST_MARGIN, LARGEST_MARGIN)
