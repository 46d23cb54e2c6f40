"""`method="generative"`: a network that turns a record into one with the wanted outcome.

Three networks are trained. The *detector* is an autoencoder of the real rows that have the wanted
outcome: what it cannot rebuild is an anomaly. The model gives no gradients, so a *stand-in* learns
to imitate it, above all on the generator's own output. The *generator* learns to win over the
stand-in, at a low cost, without alarming the detector.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cfx_core.jobs import Progress
from cfx_core.tabular.methods.black_box.scores import ModelScores
from cfx_core.tabular.methods.black_box.trials import Trials
from cfx_core.tabular.methods.learnt.networks import Network, Optimiser, computing, tensor
from cfx_core.tabular.methods.learnt.training_data import TrainingData
from cfx_core.tabular.methods.moves import Moves
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS

_BATCH, DETECTOR_STEPS, FIRST_STEPS = 128, 400, 200
ROUNDS, STEPS_A_ROUND, _ROWS_A_ROUND = 16, 40, 512
_MISS_WEIGHT, _ANOMALY_WEIGHT = 20.0, 7.0  # against 1 for each unit of cost
_ATTENTION = (2.0, 1.5, 0.3)  # the detector's, to each scale of a number: leaps are what is odd
_BOLDEST = 1.5  # the furthest past the line that the generator learns to aim, in the margin's unit
_DRAFTS, _MOST_TRIES = 48, 3


class Detector(nn.Module):
    """A denoising autoencoder of the rows that have the wanted outcome. It trains when made."""

    def __init__(self, data: TrainingData) -> None:
        super().__init__()
        encoding, random = data.encoding, data.random
        real = encoding(data.target_rows)
        counts = [*[len(encoding.numbers)] * len(_ATTENTION), encoding.codes.size]
        self._weights = tensor(np.repeat([*_ATTENTION, 1], counts))
        narrow = int(np.clip(len(data.space) // 6, 1, 4))
        self._squeeze = Network([encoding.width, 32, narrow], random)
        self._rebuild = Network([narrow, 32, encoding.width], random)
        optimiser = Optimiser(self)
        for _ in range(DETECTOR_STEPS):
            rows = real[random.integers(len(real), size=_BATCH)]
            noisy = rows + 0.3 * tensor(random.standard_normal(rows.shape, np.float32))
            optimiser.step(self._errors(rows, noisy).mean())
        self.requires_grad_(False)
        self._usual = float(self._errors(real, real).quantile(0.25)) + 1e-3

    def _errors(self, inputs: Tensor, seen: Tensor) -> Tensor:
        rebuilt = self._rebuild(self._squeeze(seen).tanh())
        return ((rebuilt - inputs) * self._weights).square().sum(dim=1)

    def forward(self, inputs: Tensor) -> Tensor:
        """0 for a row among the plainest quarter of the real ones, and more for odder ones."""
        return (self._errors(inputs, inputs) / self._usual).clamp(min=1).log()


class _Drafts(NamedTuple):
    shifts: Tensor  # of the numbers, in standard deviations
    switches: Tensor
    inputs: Tensor
    costs: Tensor


class Generator:
    """Drafts changes to a row, given which values may move and how far past the line to aim."""

    def __init__(self, data: TrainingData, detector: Detector) -> None:
        self._encoding = encoding = data.encoding
        self._detector = detector
        self._usual = encoding.sizes(data.target_rows[:, encoding.numbers]).median(dim=0).values
        inputs = encoding.width + 2 * len(data.space) + 1
        outputs = 3 * len(encoding.numbers) + encoding.codes.size
        self.network = Network([inputs, 128, 128, outputs], data.random, 0.1)

    def draft(
        self,
        rows: np.ndarray,
        freedom: np.ndarray,
        boldness: np.ndarray,
        bounds: Bounds,
        random: np.random.Generator,
    ) -> _Drafts:
        """Draft a change to each row. Which features it changes is a draw, so drafts differ.

        Args:
            rows: The rows to change.
            freedom: Whether each value may go down, and whether it may go up.
            boldness: For each row, the margin to aim for.
            bounds: The values that each feature may take.
            random: For the draws.

        Returns:
            The changes and their costs, with gradients.
        """
        encoding, at = self._encoding, self._encoding.numbers
        sizes, switches = encoding.sizes(rows[:, at]), encoding.switches(rows)
        asked = tensor(np.column_stack([*(freedom - 1.0), 2 * boldness]))
        outputs = self.network(torch.cat([encoding.inputs(sizes, switches), asked], dim=1))
        amounts, pulls, gates, logits = outputs.split([*[len(at)] * 3, encoding.codes.size], dim=1)

        room = (np.array([bounds.low, bounds.high])[:, None, at] - rows[:, at]) / encoding.spread
        down, up = tensor(np.where(freedom[..., at], room, 0))
        # It may pull a number towards its usual value, and begins by trying the least usual ones.
        unusual = sizes - self._usual
        gates = 3 * gates + 1 + 3 * (unusual / 2).tanh().square()
        gates = (gates + tensor(random.logistic(size=gates.shape))).sigmoid()
        gates = _straight_through(gates > 0.5, gates) * (up > down)
        amounts = torch.sinh(amounts.clamp(-4, 4)) - (3 * pulls + 1).sigmoid() * unusual
        shifts = gates * amounts.clamp(down, up)

        is_allowed = np.zeros(encoding.codes.shape, bool)
        for own, feature in enumerate(encoding.categories):
            is_allowed[own] = np.isin(encoding.codes[own], bounds.categories(feature))
        is_open = freedom[..., encoding.categories, None].all(axis=0) & is_allowed
        logits = 3 * logits.reshape(switches.shape) + 3 * switches
        logits = logits + tensor(random.gumbel(size=switches.shape))
        chances = logits.masked_fill((switches + tensor(is_open)) == 0, -1e9).softmax(dim=2)
        chosen = _straight_through(functional.one_hot(chances.argmax(2), chances.shape[2]), chances)

        effort, switched = ADDITIVE_COSTS["effort"], (chosen * (1 - switches)).sum(dim=(1, 2))
        costs = shifts.abs().sum(dim=1) + switched + effort.fee * (gates.sum(dim=1) + switched)
        return _Drafts(shifts, chosen, encoding.inputs(sizes + shifts, chosen), costs)

    def as_rows(self, rows: np.ndarray, drafts: _Drafts, bounds: Bounds) -> np.ndarray:
        """`rows` with the changes of `drafts` made, and rounded to values within `bounds`."""
        encoding, at, rows = self._encoding, self._encoding.numbers, rows.copy()
        shifts = drafts.shifts.detach().numpy()
        moved = bounds.nearest(at, rows[:, at] + shifts * encoding.spread)
        rows[:, at] = np.where(shifts == 0, rows[:, at], moved)
        codes = encoding.codes[np.arange(len(encoding.codes)), drafts.switches.argmax(2).numpy()]
        rows[:, encoding.categories] = np.where(
            np.isnan(codes), rows[:, encoding.categories], codes
        )
        return rows

    def __call__(self, moves: Moves) -> list[np.ndarray]:
        """Of the drafts that work, the best by the generator's own balance of cost and anomaly."""
        trials, random = Trials(moves), np.random.default_rng(moves.question.seed)
        with computing(learns=False):
            for attempt in range(_MOST_TRIES):
                rows = self._drafts_within_rules(moves, _BOLDEST * 2**attempt, random)
                rows = rows[(trials.margins(rows) >= 0) & moves.is_fit(rows)]
                if len(rows):
                    anomalies = self._detector(self._encoding(rows)).numpy()
                    return [rows[(moves.cost(rows) + _ANOMALY_WEIGHT * anomalies).argmin()]]
                if not moves.question.budget.left:
                    break
        return []

    def _drafts_within_rules(
        self, moves: Moves, boldest: float, random: np.random.Generator
    ) -> np.ndarray:
        bounds, homes = moves.bounds, np.tile(moves.home, (_DRAFTS, 1))
        boldness = boldest * np.linspace(0, 1, _DRAFTS) ** 2

        def drafted(is_open: np.ndarray) -> np.ndarray:
            # At its data's own edge a value is free, as it was in training.
            down = (bounds.low < homes) | (homes <= moves.space.low)
            up = (bounds.high > homes) | (homes >= moves.space.high)
            freedom = is_open & (np.array([down, up]) | moves.space.is_category)
            drafts = self.draft(homes, freedom, boldness, bounds, random)
            return moves.held(self.as_rows(homes, drafts, bounds))

        rows = drafted(moves.movable)
        if not moves.is_fit(rows).all():
            # Too many changes, or an earlier answer's: draft again, with its largest ones alone.
            sizes = moves.parts(np.arange(len(moves.home)), rows)
            rows = drafted(moves.open_sets((sizes + 0.2) * random.random(rows.shape)))
        # A draft may overshoot, or change more than it needs to.
        is_kept = random.random(rows.shape) < 0.8
        shares = np.where(moves.space.is_category, 1, random.uniform(0.5, 1, (len(rows), 1)))
        return np.vstack([rows, moves.held(homes + (rows - homes) * shares * is_kept), moves.home])


def _straight_through(hard: Tensor, soft: Tensor) -> Tensor:
    """The value of `hard`, with the gradient of `soft`."""
    return hard + (soft - soft.detach())


class _StandIn:
    """A surrogate network, which predicts the model's margin and has gradients."""

    def __init__(self, data: TrainingData) -> None:
        self._data, self._encode = data, data.encoding
        self.network = Network([self._encode.width, 96, 96, 1], data.random)
        self._optimiser = Optimiser(self.network)
        self._inputs, self._margins = self._encode(data.rows), tensor(data.margins)

    def fit(self, rows: np.ndarray, steps: int) -> None:
        """Ask the model about `rows`, and train on all that it has been asked so far."""
        self._inputs = torch.cat([self._inputs, self._encode(rows)])
        self._margins = torch.cat([self._margins, tensor(self._data.margins_of(rows))])
        for _ in range(steps):
            which = self._data.random.integers(len(self._margins), size=2 * _BATCH)
            guesses = self.network(self._inputs[which])[:, 0]
            self._optimiser.step(functional.smooth_l1_loss(guesses, self._margins[which], beta=0.3))


def _crossed(data: TrainingData, count: int) -> np.ndarray:
    """Rows with some of another's values, which show what each feature does alone."""
    own, other = (data.random.choice(data.rows, count) for _ in range(2))
    return np.where(data.random.random(own.shape) < 0.3, other, own)


def train(scores: ModelScores, seed: int, progress: Progress) -> Generator:
    """Train the detector, the stand-in and then the generator.

    Args:
        scores: The model, and the outcome to reach.
        seed: For the networks' first weights and every draw.
        progress: Called with the share done and a description.

    Returns:
        The generator, which answers when it is called with a question's moves.
    """
    with computing(learns=True):
        data = TrainingData(scores, seed)
        progress(0.02, "Learning what real rows look like")
        detector, stand_in = Detector(data), _StandIn(data)
        progress(0.1, "Learning to imitate the model")
        stand_in.fit(_crossed(data, 4 * _ROWS_A_ROUND), FIRST_STEPS)
        generator, random = Generator(data, detector), data.random
        optimiser = Optimiser(generator.network, rate=2e-3)

        def drafted(count: int) -> tuple[np.ndarray, np.ndarray, _Drafts]:
            rows, boldness = data.rows[data.starts(count)], _BOLDEST * random.random(count) ** 2
            drafts = generator.draft(rows, data.freedom(rows), boldness, data.bounds, random)
            return rows, boldness, drafts

        for done in range(ROUNDS):
            progress(0.2 + 0.8 * done / ROUNDS, "Training the generator")
            # Charging the full cost at once would teach it to change nothing.
            cost_weight = min(3 * (done + 0.3) / ROUNDS, 1.0)
            for _ in range(STEPS_A_ROUND):
                _, boldness, drafts = drafted(_BATCH)
                misses = tensor(boldness + 0.1) - stand_in.network(drafts.inputs)[:, 0]
                losses = _MISS_WEIGHT * misses.relu() + _ANOMALY_WEIGHT * detector(drafts.inputs)
                optimiser.step((losses + cost_weight * drafts.costs).mean())
            rows, _, drafts = drafted(_ROWS_A_ROUND)
            stand_in.fit(generator.as_rows(rows, drafts, data.bounds), STEPS_A_ROUND // 2)
    return generator
