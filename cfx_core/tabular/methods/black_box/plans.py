"""Combines single moves into the cheapest plans that would work if their gains added up."""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.methods.moves import Moves

_GUESSES, _DOUBT = 12, 0.35  # each guess scales each feature's gains by a random factor
_CELLS, _MOST_FEATURES = 96, 20
_AROUND = np.array([0.75, 0.9, 1, 1.1, 1.3, 1.7])  # budgets to try, as multiples of just enough
_AMPLE = 3  # no plan needs more than this many times the gain that is lacking


class Survey(NamedTuple):
    """Single moves, each with its cost and its gain over leaving that feature at home."""

    features: np.ndarray
    values: np.ndarray
    parts: np.ndarray
    gains: np.ndarray
    lacking: float  # what the gains must add up to


def plans(moves: Moves, survey: Survey, max_cost: float, random: np.random.Generator) -> np.ndarray:
    """Gains do not quite add up, so this solves a knapsack for each of several guesses at them."""
    features, values, parts, gains = (each[survey.gains > 0] for each in survey[:4])
    if not len(features):
        return np.zeros((0, len(moves.home)))
    useful = np.minimum(gains, survey.lacking) if survey.lacking > 0 else gains
    worth = np.zeros(len(moves.home))
    np.maximum.at(worth, features, useful / np.maximum(parts, 1e-9))
    chosen = np.argsort(-worth, kind="stable")[: min(_MOST_FEATURES, np.count_nonzero(worth))]
    options = [np.flatnonzero(features == at) for at in chosen]
    max_cost = min(max_cost, _ample_cost(parts, gains, options, survey.lacking))

    factors = np.exp(_DOUBT * random.normal(size=(_GUESSES, len(worth))))
    factors[0] = 1
    most = np.zeros(len(worth))
    np.maximum.at(most, features, useful)
    factors *= moves.open_sets(most * factors**3)
    cells = np.round(parts / max(max_cost, 1e-12) * (_CELLS - 1)).clip(0, _CELLS).astype(int)
    reached, picks = _knapsack(cells, gains * factors[:, features], options)

    is_enough = reached >= survey.lacking
    enough = np.where(is_enough.any(axis=1), is_enough.argmax(axis=1), _CELLS - 1)
    anywhere = random.uniform(0.3, 1.2, (_GUESSES, 2)) * _CELLS
    left = np.hstack([enough[:, None] * _AROUND, anywhere]).clip(0, _CELLS - 1).astype(int)
    guess, left = np.repeat(np.arange(_GUESSES), left.shape[1]), left.ravel()
    rows = np.tile(moves.home, (len(left), 1))
    for at, pick in zip(chosen[::-1], picks[::-1], strict=True):
        option = pick[guess, left]
        rows[:, at] = np.where(option < 0, moves.home[at], values[option])
        left -= np.where(option < 0, 0, cells[option])
    return moves.follow(rows)


def _ample_cost(
    parts: np.ndarray, gains: np.ndarray, options: list[np.ndarray], lacking: float
) -> float:
    """The cost of the best features' largest gains, as many as make an ample plan."""
    largest = [own[gains[own].argmax()] for own in options]
    count = np.searchsorted(np.cumsum(gains[largest]), _AMPLE * lacking) + 1
    return float(parts[largest[: count if lacking > 0 else None]].sum())


def _knapsack(
    cells: np.ndarray, gains: np.ndarray, options: list[np.ndarray]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """By guess and budget: the most gain from one option a feature, and each one's pick (or -1)."""
    # The left half stands for budgets below 0.
    reached = np.hstack([np.full((_GUESSES, _CELLS), -np.inf), np.zeros((_GUESSES, _CELLS))])
    max_costs, picks = np.arange(_CELLS, 2 * _CELLS), []
    for own in options:
        totals = reached[:, max_costs[:, None] - cells[own]] + gains[:, None, own]
        best = totals.argmax(axis=2)
        gained = np.take_along_axis(totals, best[..., None], axis=2)[..., 0]
        picks.append(np.where(gained > reached[:, _CELLS:], own[best], -1))
        np.maximum(reached[:, _CELLS:], gained, out=reached[:, _CELLS:])
    return reached[:, _CELLS:], picks
