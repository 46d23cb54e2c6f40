"""Small networks that draw on no global random state, and how they see a row."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from cfx_core.tabular.data.space import FeatureSpace

_MOST_SLOTS = 24  # a feature's rarer categories share one more
_FURTHEST = 50.0  # standard deviations
_THREAD_POOLS = ThreadpoolController().select(user_api="openmp")


@contextmanager
def computing(learns: bool) -> Iterator[None]:
    """On the calling thread alone: it is no slower, and sums come out the same on any machine."""
    torch.get_num_threads()  # a thread's first use of torch would undo the limit
    with _THREAD_POOLS.limit(limits=1), torch.set_grad_enabled(learns):
        yield


def tensor(values: Any) -> Tensor:
    """A copy of `values` in 32-bit floats."""
    return torch.from_numpy(np.array(values, np.float32))


class Network(nn.Module):
    """A multilayer perceptron with layers of these `sizes`, the inputs first."""

    def __init__(self, sizes: list[int], random: np.random.Generator, last_scale: float = 1.0):
        super().__init__()
        weights = [random.normal(0, (1 + a) ** -0.5, (a, b)) for a, b in pairwise(sizes)]
        weights[-1] *= last_scale
        self.weights = nn.ParameterList(map(tensor, weights))
        self.biases = nn.ParameterList(tensor(np.zeros(size)) for size in sizes[1:])

    def forward(self, values: Tensor) -> Tensor:
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = torch.addmm(bias, nn.functional.silu(values) if depth else values, weight)
        return values


class Optimiser:
    """Adam over some networks."""

    def __init__(self, *networks: nn.Module, rate: float = 3e-3) -> None:
        self._parameters = [each for network in networks for each in network.parameters()]
        self._adam = torch.optim.Adam(self._parameters, rate, fused=True)

    def step(self, loss: Tensor) -> None:
        """Take one step of gradient descent on `loss`."""
        self._adam.zero_grad()
        loss.backward(inputs=self._parameters)
        nn.utils.clip_grad_norm_(self._parameters, 5.0, foreach=True)
        self._adam.step()


class Encoding:
    """A row as *sizes* (numbers, in standard deviations from their medians) and *switches*.

    Each category feature has a switch for each of its commonest categories, and one for the rest.
    Derived features are left out, since they follow from the others.
    """

    def __init__(self, space: FeatureSpace, rows: np.ndarray) -> None:
        self.numbers = np.flatnonzero(~space.is_category & ~space.is_derived)
        self.categories = np.flatnonzero(space.is_category)
        self.spread = space.spread[self.numbers]
        self.middle = np.ma.median(np.ma.masked_invalid(rows[:, self.numbers]), axis=0).filled(0)
        counts = [len(space.features[at].categories) for at in self.categories]
        slots = min(max(counts, default=0), _MOST_SLOTS) + 1
        self.codes = np.full((len(counts), slots), np.nan)  # by feature and switch
        for own, at, count in zip(self.codes, self.categories, counts, strict=True):
            filled = rows[~np.isnan(rows[:, at]), at].astype(int)
            commonest = np.argsort(-np.bincount(filled, minlength=count), kind="stable")
            own[: min(count, _MOST_SLOTS)] = commonest[:_MOST_SLOTS]
        self.width = self(rows[:1]).shape[1]

    def __call__(self, rows: np.ndarray) -> Tensor:
        return self.inputs(self.sizes(rows[:, self.numbers]), self.switches(rows))

    def sizes(self, values: np.ndarray) -> Tensor:
        """`values` has the numbers along its last axis."""
        return tensor(
            ((values - self.middle) / self.spread).clip(-_FURTHEST, _FURTHEST)
        ).nan_to_num()

    def switches(self, rows: np.ndarray) -> Tensor:
        """One-hot, by row, category feature and switch."""
        is_on = rows[:, self.categories, None] == self.codes
        is_on[..., -1] = ~is_on.any(axis=2)
        return tensor(is_on)

    def inputs(self, sizes: Tensor, switches: Tensor) -> Tensor:
        """The two side by side, as a network takes them."""
        return torch.cat([self.curves(sizes).flatten(1), switches.flatten(1)], dim=1)

    @staticmethod
    def curves(sizes: Tensor) -> Tensor:
        """Each size at three scales, since a model may care for a hair's move or a leap."""
        return torch.stack([sizes / 4, torch.tanh(sizes / 1.5), torch.tanh(5 * sizes) / 2], dim=-2)
