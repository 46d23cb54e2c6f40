"""`method="rl"`: an agent that picks a feature and an amount until the prediction changes.

The setting is that of ReLAX (Chen, Silvestri et al., CIKM 2022). The algorithm is Q-learning: each
move is charged its cost, and an episode ends when the prediction changes, so the best policy
flips it cheaply. A move's Q is its own cost, plus the learnt cost of closing the shortfall that
the agent expects it to leave.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cfx_core.jobs import Progress
from cfx_core.tabular.methods.black_box.scores import ModelScores
from cfx_core.tabular.methods.black_box.trials import Trials
from cfx_core.tabular.methods.learnt.networks import Network, Optimiser, computing, tensor
from cfx_core.tabular.methods.learnt.training_data import LARGEST_MARGIN, TrainingData
from cfx_core.tabular.methods.moves import Moves
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS

_AMOUNTS = np.outer([-1, 1], [0.1, 0.25, 0.5, 1, 2, 4, 8, 24]).ravel()  # standard deviations
_EPISODES_AT_ONCE, TRAINING_TURNS, _UPDATES_A_TURN, _BATCH = 256, 100, 6, 256
_LONGEST_EPISODE, _MOVE_CHARGE, _MOST_TO_GO = 8, 0.1, 40.0
_DOUBT = 0.1  # how blurred an expected shortfall is, in the margin's unit
_MOST_STEPS, _FEATURES_A_STEP, _EASINGS = 12, 4, 8
_IMPATIENCE = 1.4  # with each step, what is left to do counts for this much more


class _Choices(NamedTuple):
    """By row and action."""

    values: np.ndarray  # where the action's feature ends
    gains: Tensor  # of margin, as the agent expects
    prices: Tensor  # by row: (cost of a unit of shortfall, cost of having any)


class Agent:
    """An action moves one number by one of the amounts, or one category feature to one category."""

    def __init__(self, data: TrainingData) -> None:
        self._encoding = encoding = data.encoding
        self.network = Network([encoding.width, 96, 96, encoding.width + 2], data.random, 0.1)
        self._named = np.flatnonzero(~np.isnan(encoding.codes))
        self._codes = encoding.codes.ravel()[self._named]
        owners = encoding.categories[self._named // encoding.codes.shape[1]]
        self.feature = np.append(np.tile(encoding.numbers, len(_AMOUNTS)), owners)

    def slopes_and_prices(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The margin's expected slope along each input, and the prices."""
        outputs = self.network(inputs)
        return outputs[:, :-2], functional.softplus(3 * outputs[:, -2:] + 1)

    def choices(self, rows: np.ndarray, bounds: Bounds) -> _Choices:
        """Where each action would take each of `rows`, and what the agent expects of it."""
        encoding, count = self._encoding, len(rows)
        at, switches = encoding.numbers, encoding.switches(rows)
        sizes = encoding.sizes(rows[:, at])
        slopes, prices = self.slopes_and_prices(encoding.inputs(sizes, switches))
        strides = np.maximum(np.outer(np.abs(_AMOUNTS), encoding.spread), bounds.step[at])
        values = bounds.nearest(at, rows[:, None, at] + np.sign(_AMOUNTS)[:, None] * strides)
        curves = encoding.curves(sizes)
        of_numbers, of_switches = slopes.tensor_split([curves[0].numel()], dim=1)
        bent = encoding.curves(encoding.sizes(values)) - curves[:, None]
        moved = (bent * of_numbers.reshape(curves.shape)[:, None]).sum(dim=2)
        of_switches = of_switches.reshape(switches.shape)
        switched = of_switches - (of_switches * switches).sum(dim=2, keepdim=True)
        return _Choices(
            np.hstack([values.reshape(count, -1), np.tile(self._codes, (count, 1))]),
            torch.cat([moved.flatten(1), switched.flatten(1)[:, self._named]], dim=1),
            prices,
        )

    def __call__(self, moves: Moves) -> list[np.ndarray]:
        with computing(learns=False):
            return _Episode(self, moves).play()


def _to_go(prices: Tensor, shortfalls: Tensor) -> Tensor:
    """The expected cost of all the moves still to come."""
    blurred = shortfalls / _DOUBT
    return prices[:, :1] * _DOUBT * functional.softplus(blurred) + prices[:, 1:] * blurred.sigmoid()


class _Episode:
    """Answers one record. At each step, the agent tries its few best moves in one call."""

    def __init__(self, agent: Agent, moves: Moves) -> None:
        self._agent, self._moves, self._trials = agent, moves, Trials(moves)

    def play(self) -> list[np.ndarray]:
        moves, row = self._moves, self._moves.home
        path = [row] if moves.question.changed(row).any() else []  # what the rules force
        (margin,) = self._trials.margins(row[None])
        is_spent = np.zeros(len(self._agent.feature), bool)
        for step in range(_MOST_STEPS):
            if margin >= 0 or not moves.question.budget.left:
                break
            choices = self._agent.choices(row[None], moves.bounds)
            prices = choices.prices * _IMPATIENCE**step
            actions, rows = self._best_actions(
                row, margin, choices._replace(prices=prices), is_spent
            )
            if not len(rows):
                break
            margins = self._trials.margins(rows)
            is_spent[actions[margins <= margin]] = True
            to_go = _to_go(prices, tensor(-margins.clip(-LARGEST_MARGIN))[None])[0].numpy()
            totals = moves.cost(rows) + np.where(margins < 0, to_go + self._dead_ends(rows), 0)
            if (margins > margin).any():
                best = np.where(margins > margin, totals, np.inf).argmin()
                row, margin = rows[best], margins[best]
                path.append(row)
        return self._eased(path) if margin >= 0 else []

    def _best_actions(
        self, row: np.ndarray, margin: float, choices: _Choices, is_spent: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of a few features, the best move and the best of the bolder ones."""
        moves, feature, gains = self._moves, self._agent.feature, choices.gains[0].numpy()
        rows = moves.moved(row, feature, choices.values[0])
        shortfalls = -max(margin, -LARGEST_MARGIN) - choices.gains
        totals = moves.cost(rows) + _to_go(choices.prices, shortfalls)[0].numpy()
        totals += self._dead_ends(rows) * shortfalls[0].clamp(min=0).numpy()
        is_open = moves.is_fit(rows) & moves.movable[feature] & ~is_spent
        is_open &= choices.values[0] != row[feature]
        ranked = np.lexsort([totals, gains <= 0])
        ranked, actions = ranked[is_open[ranked]], []
        for at in list(dict.fromkeys(feature[ranked].tolist()))[:_FEATURES_A_STEP]:
            own = ranked[feature[ranked] == at]
            actions += [own[0], *own[gains[own] > gains[own[0]]][:1]]
        return np.array(actions, int), rows[actions]

    def _dead_ends(self, rows: np.ndarray) -> np.ndarray:
        """A charge on rows after which the rules allow no other feature to change."""
        changes = self._moves.question.changed(rows).sum(axis=1)
        return _MOST_TO_GO * (changes >= self._moves.bounds.max_changes)

    def _eased(self, path: list[np.ndarray]) -> list[np.ndarray]:
        """The amounts are coarse, so the last move stops as soon as it has done its job."""
        moves = self._moves
        before, end = [moves.home, *path][-2:] if path else (moves.home, moves.home)
        at = np.flatnonzero((before != end) & moves.movable & ~moves.space.is_category)
        if not len(at):
            return path
        shares = np.arange(1, _EASINGS + 1) / _EASINGS
        values = moves.bounds.nearest(at, before[at] + (end - before)[at] * shares)
        rows = np.vstack([moves.moved(end, at.repeat(_EASINGS), values), end])
        works = (self._trials.margins(rows) >= 0) & moves.is_fit(rows)
        return [*path[:-1], rows[np.where(works, moves.cost(rows), np.inf).argmin()]]


class _TrainingEpisodes:
    """Many episodes side by side, so that each turn is one call of the model."""

    def __init__(self, data: TrainingData, agent: Agent) -> None:
        self._data, self._agent = data, agent
        count, width = _EPISODES_AT_ONCE, len(data.space)
        self.rows, self._starts = np.zeros((2, count, width))
        self.margins, self._ages = np.zeros((2, count))
        self._freedom = np.zeros((2, count, width), bool)
        self.restart()

    def restart(self) -> None:
        """Begin a new episode in place of each one that is over."""
        data = self._data
        which = (self.margins >= 0) | (self._ages >= _LONGEST_EPISODE)
        starts = data.starts(which.sum())
        self.rows[which] = self._starts[which] = data.rows[starts]
        self.margins[which], self._ages[which] = data.margins[starts], 0
        self._freedom[:, which] = data.freedom(self.rows[which])

    def q_values(self) -> tuple[np.ndarray, np.ndarray]:
        """By episode and action: its value, and its Q (infinite where it is not allowed)."""
        feature, space = self._agent.feature, self._data.space
        with torch.no_grad():
            values, gains, prices = self._agent.choices(self.rows, self._data.bounds)
        way = values - self.rows[:, feature]
        is_open = np.where(way > 0, self._freedom[1][:, feature], self._freedom[0][:, feature])
        sizes = np.where(space.is_category[feature], 1, np.abs(way) / space.spread[feature])
        costs = ADDITIVE_COSTS["effort"].parts(
            sizes, (self.rows == self._starts)[:, feature], np.ones(1)
        )
        to_go = _to_go(prices, -tensor(self.margins)[:, None] - gains).numpy()
        return values, np.where(is_open & (way != 0), costs + _MOVE_CHARGE + to_go, np.inf)

    def move(self, values: np.ndarray, q_values: np.ndarray, exploration: float) -> None:
        """Take each episode's best action or, with the chance `exploration`, any allowed one."""
        random, each = self._data.random, np.arange(len(values))
        draws = np.where(np.isfinite(q_values), random.random(q_values.shape, np.float32), 2)
        explores = random.random(len(values)) < exploration
        actions = np.where(explores, draws.argmin(axis=1), q_values.argmin(axis=1))
        can = np.isfinite(q_values[each, actions])
        self.rows[each[can], self._agent.feature[actions[can]]] = values[each, actions][can]
        self.margins, self._ages = self._data.margins_of(self.rows), self._ages + 1


def train(scores: ModelScores, seed: int, progress: Progress) -> Agent:
    """Train an agent.

    Args:
        scores: The model, and the outcome to reach.
        seed: For the networks' first weights and every draw.
        progress: Called with the share done and a description.

    Returns:
        The agent, which answers when it is called with a question's moves.
    """
    with computing(learns=True):
        data = TrainingData(scores, seed)
        agent, encode = Agent(data), data.encoding
        if not len(agent.feature):
            return agent
        episodes, optimiser = _TrainingEpisodes(data, agent), Optimiser(agent.network)
        # Every move so far, as (row before, row after, margin gained).
        rows = np.zeros((2, TRAINING_TURNS * _EPISODES_AT_ONCE, len(data.space)))
        gains = tensor(np.zeros(rows.shape[1]))
        for turn in range(TRAINING_TURNS):
            progress(turn / TRAINING_TURNS, "The agent is practising")
            new = slice(turn * _EPISODES_AT_ONCE, (turn + 1) * _EPISODES_AT_ONCE)
            values, q_values = episodes.q_values()
            rows[0, new], margins = episodes.rows, episodes.margins.copy()
            # Bellman's equation: what is to go from here is the best move's Q.
            inputs, shortfalls = encode(episodes.rows), -tensor(margins)[:, None]
            best = tensor(q_values.min(axis=1).clip(max=_MOST_TO_GO))
            episodes.move(values, q_values, exploration=max(1 - 2 * turn / TRAINING_TURNS, 0.3))
            rows[1, new], gains[new] = episodes.rows, tensor(episodes.margins - margins)
            for update in range(_UPDATES_A_TURN):
                replayed = data.random.integers(new.stop, size=_BATCH)
                before, after = encode(rows[0, replayed]), encode(rows[1, replayed])
                expected = (agent.slopes_and_prices(before)[0] * (after - before)).sum(dim=1)
                loss = functional.smooth_l1_loss(expected, gains[replayed], beta=0.3)
                if update % 2 == 0:
                    to_go = _to_go(agent.slopes_and_prices(inputs)[1], shortfalls)[:, 0]
                    loss = loss + 0.1 * functional.smooth_l1_loss(to_go.log1p(), best.log1p())
                optimiser.step(loss)
            episodes.restart()
    return agent
