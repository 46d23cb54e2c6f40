"""CFX's copy of a model's trees, which turns a goal into sums of leaf values to be reached."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cfx_core.tabular.cache import Cache
from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.models.model import Prediction, first_calls
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.models.readout import Cut, Readout, read_out
from cfx_core.tabular.models.trees import LINK_STEPS, Ensemble, Link
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.trees.forest import Forest, averaged
from cfx_core.tabular.trees.scoring import TreeScores
from cfx_core.tabular.trees.splits import read_splits

_OWN_ROUNDING = 1e-11  # CFX's own sums, which are scaled to about 1, are right to within this
_EXACT_PARTS = 1024  # of a vote, which floats add without rounding
_GOALS_KEPT = 4


class _Demand(NamedTuple):
    values: np.ndarray  # of each leaf
    least: float  # of their sum
    loses_ties: bool = False
    doubt: float = 0.0  # a wrapper's rounding may yet reject a sum up to this far past `least`


class Committee(NamedTuple):
    """The mean of some refits. Its trees follow the model's own in the forest."""

    base: np.ndarray
    margin: float  # by which that mean must be past the line


@dataclass(frozen=True)
class TreeCopy:
    forest: Forest
    base: np.ndarray
    link: Link
    classes: list[Any]
    precision: float  # of the floats in which the model adds up its leaves
    rounding: float  # the most by which its sum, or one class's less another's, can be off
    votes: int  # how many trees' probabilities it adds up and then divides; 0 if it does not
    readout: Readout | None = None  # of any wrappers that change the model's outputs
    committee: Committee | None = None
    is_faithful: bool = False  # if the copy is not the model, a search of it proves nothing
    _scores: Cache[TreeScores] = field(default_factory=lambda: Cache(_GOALS_KEPT), init=False)

    def scores(self, goal: Goal, also: tuple[Forest, float] | None = None) -> TreeScores:
        """The sums that a row must reach to meet `goal`.

        `also` is this forest joined with one more, and the least sum of that one's leaves.
        """
        if also is None:
            return self._scores.get(goal, lambda: self._new_scores(goal, None))
        return self._new_scores(goal, also)

    def _new_scores(self, goal: Goal, also: tuple[Forest, float] | None) -> TreeScores:
        forest, outputs = self.forest if also is None else also[0], len(self.base)
        leaves = forest.leaf_values[:, :outputs]
        demands = self._demands(leaves, self.base, goal)
        rounding = [self.rounding] * len(demands)
        if self.committee is not None:
            votes = forest.leaf_values[:, outputs : 2 * outputs]
            for each in self._demands(votes, self.committee.base, Goal(goal.target)):
                demands.append(_Demand(each.values, each.least + self.committee.margin))
        if also is not None:
            demands.append(_Demand(forest.leaf_values[:, -1], also[1]))
        rounding += [0.0] * (len(demands) - len(rounding))
        values, least, loses_ties, doubt = map(np.array, zip(*demands, strict=True))
        scale = np.abs(values).max(axis=1) * len(forest.roots)
        scale[scale == 0] = 1.0
        values, slack = values.T / scale, rounding / scale + _OWN_ROUNDING
        need = np.clip(least / scale - slack, -2, 2)
        if self.votes and loses_ties.any():
            # Votes often tie, and then a tie is lost for sure, unless some vote may be rounded.
            need = need + 2 * slack * loses_ties
            values = values + np.outer(~self._adds_exactly(leaves), 2 * slack * loses_ties)
        scores = TreeScores(forest, values, need, scale, slack + doubt / 2 / scale)
        if self.link is Link.SOFTMAX and len(self.classes) > 2 and goal.min_probability:
            wanted = self.classes.index(goal.target)
            head_start = self.base[wanted] - np.delete(self.base, wanted)
            return replace(scores, probability=goal.min_probability, head_start=head_start)
        return scores

    def margins(self, rows: np.ndarray, goal: Goal) -> np.ndarray:
        """How far past the model's line each row is, in the unit of its leaves. Ties count as 0."""
        demands = self._demands(self.forest.leaf_values, self.base, goal)
        values, least, *_ = map(np.array, zip(*demands, strict=True))
        return (self.forest.sums(rows, values.T) - least).min(axis=1)

    def with_committee(self, members: Sequence["TreeCopy"], space: FeatureSpace) -> "TreeCopy":
        """A copy whose scores also ask the mean of `members`, which are refits of this model."""
        average = averaged([member.forest.models[0] for member in members])
        # A refit has its own threshold or calibrator, so its sums are moved to this model's line.
        base = np.mean([each.base - each._line() for each in members], axis=0) + self._line()
        forest = Forest(space, [*self.forest.models, average])
        return replace(self, forest=forest, committee=Committee(base, margin=0.0))

    def _line(self) -> np.ndarray:
        """Sums at which a classifier changes its mind."""
        if self.readout is None or not self.classes:
            return np.zeros_like(self.base)
        (cut,) = self.readout.cuts(Goal(self.classes[1]))
        return np.array([0.0, cut.sign * cut.possible])

    def _demands(self, leaves: np.ndarray, base: np.ndarray, goal: Goal) -> list[_Demand]:
        if self.readout is not None:
            return [self._past(cut, leaves, base, goal) for cut in self.readout.cuts(goal)]
        if goal.is_range:
            return self._in_range(leaves, base, *goal.target)
        return self._wins(leaves, base, goal)

    def _adds_exactly(self, leaves: np.ndarray) -> np.ndarray:
        """Which leaves of a forest vote in halves, quarters and so on, which floats add exactly."""
        parts = self.votes * _EXACT_PARTS
        return (leaves == np.round(leaves * parts) / parts).all(axis=1)

    def _past(self, cut: Cut, leaves: np.ndarray, base: np.ndarray, goal: Goal) -> _Demand:
        assert self.readout is not None
        to_score = cut.sign * np.array([-1.0, 1.0] if self.classes else [1.0])
        loses_ties = False
        if self.votes and self.classes:  # the votes may fall right on the cut
            parts = self.votes * _EXACT_PARTS
            second = round((1 + cut.sign * cut.possible) / 2 * parts)
            loses_ties = not self.readout.meets(goal, np.array([[parts - second, second]]) / parts)[
                0
            ]
        least = cut.possible - base @ to_score
        return _Demand(leaves @ to_score, least, loses_ties, cut.sure - cut.possible)

    def _sum_for(self, output: float, way: int) -> float:
        """The furthest sum, below (`way` -1) or above (1), that the model may round to `output`."""
        return self.link.invert(output * (1 + way * np.sign(output) * LINK_STEPS * self.precision))

    def _wins(self, leaves: np.ndarray, base: np.ndarray, goal: Goal) -> list[_Demand]:
        wanted = self.classes.index(goal.target)
        least = self._sum_for(goal.min_probability or 0.0, -1)
        # Under a softmax, or between two classes, a probability is a margin over each rival.
        margin = 0.0
        if self.link is Link.SOFTMAX:
            margin = max(least, 0.0)
        elif self.link is Link.IDENTITY and len(self.classes) == 2:
            margin = max(2 * least - 1, 0.0)
        demands = [
            _Demand(
                leaves[:, wanted] - leaves[:, rival],
                margin + base[rival] - base[wanted],
                margin == 0 and rival < wanted,
            )
            for rival in range(len(self.classes))
            if rival != wanted
        ]
        if goal.min_probability and self.link is not Link.SOFTMAX and len(self.classes) > 2:
            demands.append(_Demand(leaves[:, wanted], least - base[wanted]))
        return demands

    def _in_range(
        self, leaves: np.ndarray, base: np.ndarray, low: float, high: float
    ) -> list[_Demand]:
        if self.link is Link.MEDIAN:
            predictions, weights = leaves.T
            half = 0.5 * float(self.forest.sums(self._any_row(), self.forest.leaf_values)[0, 1])
            return [
                _Demand(weights * (predictions >= low), half),
                _Demand(weights * (predictions <= high), half),
            ]
        return [
            _Demand(leaves[:, 0], self._sum_for(low, -1) - base[0]),
            _Demand(-leaves[:, 0], base[0] - self._sum_for(high, 1)),
        ]

    def _any_row(self) -> np.ndarray:
        return np.full((1, len(self.forest.split_by_sets)), np.nan)

    def agrees(self, rows: np.ndarray, predictions: Sequence[Prediction]) -> bool:
        """Whether the copy says of `rows` what the model itself does."""
        if self.link is Link.MEDIAN:
            exact = (Goal((each.outcome, each.outcome)) for each in predictions)
            pairs = zip(rows, map(self.scores, exact), strict=True)
            return all(scores.passes(row[None])[0] for row, scores in pairs)
        sums = self.forest.sums(rows, self.forest.leaf_values) + self.base
        true = np.array(
            [list(each.probabilities.values()) or [each.outcome] for each in predictions]
        )
        own = self._outputs_around(sums)
        tolerance = 2e-5 * np.abs(true).max()  # XGBoost adds up its leaves in 32 bits
        return bool(
            ((own.min(axis=0) - tolerance <= true) & (true <= own.max(axis=0) + tolerance)).all()
        )

    def _outputs_around(self, sums: np.ndarray) -> np.ndarray:
        """Outputs between which the model's own lie: a steep calibrator magnifies rounding."""
        if self.readout is None:
            return self.link.apply(sums)[None]
        step = self.rounding * np.eye(len(self.base))[-1]
        ends = [self.readout.outputs(sums + way * step, way) for way in (-1, 1)]
        return np.array(
            [each.probabilities if self.classes else each.outcomes[:, None] for each in ends]
        )


def copy_trees(predictor: Predictor) -> TreeCopy | None:
    """Read the model's trees over the user's own features. None if it has none that can be read."""
    model, space = predictor.model, predictor.space
    ensemble, model.ensemble = model.ensemble, None  # the copy takes its place in memory
    if ensemble is None:
        return None
    with first_calls():
        splits = read_splits(
            ensemble,
            model.columns.inputs,
            lambda rows: model.tree_inputs(space.to_frame(rows)),
            space,
        )
    float_type = np.float32 if ensemble.sums_in_32_bits else float
    precision, largest = float(np.finfo(float_type).eps), _largest_leaves(ensemble)
    readout = None
    if ensemble.has_one_score:  # a temperature for many classes is part of the leaves
        reach = float(np.abs(ensemble.base).sum() + largest.sum())
        readout = read_out(
            model.estimator, ensemble.link, reach, float_type, ensemble.decision_scale
        )
    copy = TreeCopy(
        forest=Forest(space, [splits]),
        base=ensemble.base,
        link=ensemble.link,
        classes=model.classes,
        votes=len(ensemble.trees) if ensemble.counts_votes else 0,
        readout=readout,
        precision=precision,
        rounding=_largest_rounding(ensemble, largest, precision),
    )
    predictions = predictor.first_predictions
    agrees = copy.agrees(predictor.sample[: len(predictions)], predictions)
    return replace(copy, is_faithful=agrees and not model.overrides_predict)


def _largest_leaves(ensemble: Ensemble) -> np.ndarray:
    """Trees × outputs."""
    return np.array([np.abs(tree.value[tree.left < 0]).max(axis=0) for tree in ensemble.trees])


def _largest_rounding(ensemble: Ensemble, largest: np.ndarray, precision: float) -> float:
    """Each addition of a leaf is off by at most half the precision times the sum so far."""
    start = np.abs(ensemble.base) + (ensemble.link is not Link.IDENTITY)  # a link rounds even 0
    sums = start + np.cumsum(largest, axis=0)
    by_class = (sums * (largest > 0)).sum(axis=0) + LINK_STEPS * sums[-1]
    return precision / 2 * float(np.sort(by_class)[-2:].sum())
