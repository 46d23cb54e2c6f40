"""Searches a table of many hundreds of columns a few features at a time.

Trying each feature by itself takes a row for each, so time and memory would grow with the square of
the width. A linear guess at the model says which features to try first.
"""

from collections.abc import Callable

import numpy as np

from cfx_core.tabular.data.space import differs
from cfx_core.tabular.methods.black_box.guess import LinearGuess
from cfx_core.tabular.methods.black_box.trials import Trials
from cfx_core.tabular.methods.moves import Moves

_FEATURES_TIMES_WIDTH, _FEWEST_FEATURES = 150_000, 20  # in one search
_REAL_ROWS, _SIZES_OF_PARTS = 4, 24
_WORTH_MORE = 0.9  # go on if more features left less than this share of the cost


def features_at_once(width: int) -> int:
    return max(_FEATURES_TIMES_WIDTH // width, _FEWEST_FEATURES)


def search_by_turns(moves: Moves, search: Callable[[Moves], Trials]) -> np.ndarray | None:
    """`search` the most promising features, then the next ones with those that have helped."""
    guess, count = moves.question.scores.scale.guess, features_at_once(len(moves.home))
    real = moves.held(moves.nearest_target_rows(_REAL_ROWS))
    worth = _worth(moves, guess, np.vstack([real, moves.held(guess.extremes)]), real)
    turns = [_try_parts(moves, real, worth[: len(real)])]
    ranked = np.argsort(-worth.max(axis=0), kind="stable")
    waiting, helpful, cost = ranked[moves.movable[ranked]], ranked[:0], np.inf
    while len(waiting) and moves.question.budget.left:
        fresh, waiting = np.split(waiting, [count - len(helpful)])
        turns.append(trials := search(moves.only(np.append(helpful, fresh))))
        if cost < np.inf and trials.cost >= cost * _WORTH_MORE:
            break
        cost, row = trials.cost, trials.closest if trials.best is None else trials.best
        helpful = ranked[differs(moves.home, row)[ranked]][: count // 2]
    return min(turns, key=lambda each: each.cost).best


def _worth(moves: Moves, guess: LinearGuess, rows: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Rows × features: the guessed gain for its cost of moving one feature to that row's value."""
    home, every = moves.home[None], np.arange(len(moves.home))
    is_downhill = len(real) and guess(real).mean() < guess(home)[0]  # as to a range that is lower
    gains = (guess.terms(rows) - guess.terms(home)) * (-1 if is_downhill else 1)
    return gains / np.maximum(moves.parts(every, rows), 1e-9)


def _try_parts(moves: Moves, real: np.ndarray, worth: np.ndarray) -> Trials:
    """Try ever more of each real row's worthiest values, in case a few features cannot do."""
    ranks = np.argsort(np.argsort(-worth, axis=1, kind="stable"), axis=1)
    sizes = np.geomspace(1, len(moves.home), _SIZES_OF_PARTS).round()
    parts = np.where(ranks < sizes[:, None, None], real, moves.home)
    trials = Trials(moves)
    trials.margins(moves.follow(parts.reshape(-1, len(moves.home))))
    return trials
