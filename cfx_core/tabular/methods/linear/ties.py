"""Ties as more sums to reach: "A is at most B", and a plane on each side of a formula.

`TiedSearch` splits boxes until the ties hold. With these sums, a total or an order needs no split
at all, and the error of any other formula falls with the square of the box's size.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cfx_core.tabular.linear.scoring import LinearScores
from cfx_core.tabular.linear.sums import of_slopes, side_by_side
from cfx_core.tabular.methods.exact.ties import are_formulas, formula_of
from cfx_core.tabular.question.bounds import Bounds

_ROUNDING, _ROUNDING_IN_32_BITS = 2e-14, 5e-8  # of a tie's sum, as a share of its terms' size


class _Tie(NamedTuple):
    slopes: np.ndarray
    least: float
    rounding: float


def with_ties(scores: LinearScores, box: Bounds) -> tuple[LinearScores, Bounds]:
    """An easier question than the tied one within `box`, in which every feature has finite ends."""
    ties = [_order(box, *pair) for pair in box.pairs]
    if box.moves_derived and are_formulas(box.space):
        ties += [tie for at in box.space.derived for tie in _planes(box, at)]
    if ties:
        slopes, least, rounding = map(np.array, zip(*ties, strict=True))
        scores = replace(
            scores,
            sums=side_by_side([scores.sums, of_slopes(slopes.T, like=scores.sums)]),
            need=np.append(scores.need, least),
            rounding=np.append(scores.rounding, rounding),
        )
    return _without_open_ends(scores, box)


def _order(box: Bounds, lower: int, higher: int, slack: float) -> _Tie:
    slopes = np.zeros(len(box.record))
    np.add.at(slopes, [lower, higher], [-1, 1])
    rounding = _ROUNDING * _size(box, slopes)
    return _Tie(slopes, -slack - rounding, rounding)


def _planes(box: Bounds, at: int) -> list[_Tie]:
    """The ties that hold derived feature `at` near its formula."""
    space, record, formula = box.space, box.record, formula_of(box.space, at)
    parts = sorted(space.positions[name] for name in formula.parts)
    names = [space.features[each].name for each in parts]
    plane = formula.plane(dict(zip(names, np.array([box.low, box.high]).T[parts], strict=True)))
    now, _ = formula.interval(dict(zip(names, np.array([record, record]).T[parts], strict=True)))
    # While the formula's value stays as it is, so does the record's own, which may differ.
    own = record[at] - now
    if not np.isfinite([*plane.slopes, plane.constant, plane.error, own, *record[parts]]).all():
        return []
    slopes = np.zeros(len(record))
    slopes[parts], slopes[at] = -plane.slopes, 1
    size = _size(box, slopes) + abs(plane.constant)
    rounding = size * (_ROUNDING_IN_32_BITS if space.is_float32[parts].any() else _ROUNDING)
    error = plane.error + 4 * rounding  # with room between the two for the search to aim at
    low, high = plane.constant - error + min(own, 0), plane.constant + error + max(own, 0)
    return [_Tie(slopes, low, rounding), _Tie(-slopes, -high, rounding)]


def _size(box: Bounds, slopes: np.ndarray) -> float:
    space = box.space
    values = np.nan_to_num(
        [space.low, space.high, box.record, box.low, box.high], posinf=0, neginf=0
    )
    return float(np.abs(slopes) @ np.abs(values).max(axis=0))


def _without_open_ends(scores: LinearScores, box: Bounds) -> tuple[LinearScores, Bounds]:
    """A derived feature that has no end reaches any sum that it helps, so those are dropped."""
    falls, rises = (
        box.space.is_derived & ~np.isnan(box.record) & np.isinf(end) for end in (box.low, box.high)
    )
    if not (falls | rises).any():
        return scores, box
    slopes = scores.sums.slopes
    is_reached = (slopes[falls] < 0).any(axis=0) | (slopes[rises] > 0).any(axis=0)
    need = np.where(is_reached, -np.inf, scores.need)
    nearest = np.nan_to_num(np.clip(box.record, box.low, box.high))
    box = box.within(np.where(falls, nearest, np.nan), np.where(rises, nearest, np.nan))
    return replace(scores, need=need, rivals=0, typical=None, rejected=()), box
