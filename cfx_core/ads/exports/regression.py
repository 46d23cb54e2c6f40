"""Learns what a team's results add to the shipped model, and tests that on held-out groups.

Everything is compared within a group and weighted by volume. The shipped score is projected out
first, so that neither agreeing with it nor cancelling it can pass for something learnt.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from cfx_core.jobs import Progress

FOLDS = 5
# How large each kind of coefficient is expected to be.
_LEVER_SCALE, _WORD_SCALE, _TRUST_SCALE = 0.2, 0.05, 0.5
_Z_TO_CHOOSE = 3.0  # high, because dozens of terms are tried
# Folds train on each other, which doubles the variance of their sum when there is nothing to learn.
_Z_TO_PASS = 2.33 * 2**0.5
_NEIGHBOURS = 5  # of its group, with which an ad is paired


@dataclass(frozen=True)
class LeverTerms:
    """One lever's columns, and a code that is equal for ads that share the title or page."""

    columns: np.ndarray
    sources: np.ndarray


class Comparisons:
    """Ads' results against those of their groups.

    Args:
        results, weights: The log of each ad's result, and the inverse of its variance.
        groups: Each ad's group, numbered from 0 at random.
        shipped: The shipped model's score for each ad.
    """

    def __init__(
        self, results: np.ndarray, weights: np.ndarray, groups: np.ndarray, shipped: np.ndarray
    ) -> None:
        self.results, self.weights, self.groups, self.shipped = results, weights, groups, shipped
        self._roots = np.sqrt(weights)
        lengths = np.sqrt(np.bincount(groups, weights))
        self._means = sparse.csr_array(
            (self._roots / lengths[groups], (groups, range(len(groups))))
        )
        centred = self.centred(shipped)
        length = np.linalg.norm(centred)
        self._shipped_direction = centred / length if length > 1e-9 else 0 * centred

    def centred(self, values: np.ndarray) -> np.ndarray:
        """`values`, a row for each ad, less their group's mean and times the root of the weight."""
        return self._without_means((self._roots * values.T).T)

    def beyond_shipped(self, values: np.ndarray) -> np.ndarray:
        """The part of `centred` that the shipped score does not explain."""
        return self._without_shipped(self.centred(values))

    def operator(self, design: sparse.csr_array, rows: np.ndarray) -> LinearOperator:
        """`beyond_shipped` of `design`, with all but `rows` zero, without making it dense."""
        return LinearOperator(
            design.shape,
            matvec=lambda weights: rows * self.beyond_shipped(design @ weights),
            rmatvec=lambda gaps: (
                design.T @ (self._roots * self._without_means(self._without_shipped(rows * gaps)))
            ),
            dtype=float,
        )

    def trust(self, adjustment: np.ndarray, prior: float) -> float:
        """The factor from 0 to 1 on the shipped score that fits best beside `adjustment`."""
        shipped, rest = self.centred(self.shipped), self.centred(self.results - adjustment)
        pull = _TRUST_SCALE**-2
        return float(np.clip((shipped @ rest + pull * prior) / (shipped @ shipped + pull), 0, 1))

    def z_of_shipped(self, factor: float) -> float:
        """By how many standard errors the results follow the shipped score more than `factor`."""
        rest = self.centred(self.results - factor * self.shipped)
        return float(_z_scores(self.centred(self.shipped) * rest, self.groups))

    def smallest_effect(self) -> float:
        """Roughly the least effect that would be found, for a lever that half the ads have."""
        shares = self.weights / np.bincount(self.groups, self.weights)[self.groups]
        variance = np.sum(self.centred(self.results) ** 2) / np.sum(1 - shares)
        error = 2 * np.sqrt(variance / (self.weights @ (1 - shares)))
        return float((_Z_TO_CHOOSE + 1) * error)

    def pairs_right(self, scores: np.ndarray) -> float:
        """The share of pairs within a group that `scores` put in order, weighted by volume."""
        order = np.argsort(self.groups, kind="stable")
        gaps = range(1, _NEIGHBOURS + 1)
        first = np.concatenate([order[:-gap] for gap in gaps])
        second = np.concatenate([order[gap:] for gap in gaps])
        weights = 1 / (1 / self.weights[first] + 1 / self.weights[second])
        weights *= self.groups[first] == self.groups[second]
        agreement = (scores[first] - scores[second]) * (self.results[first] - self.results[second])
        return float(np.average(1 + np.sign(agreement), weights=weights) / 2)

    def _without_means(self, values: np.ndarray) -> np.ndarray:
        return values - self._means.T @ (self._means @ values)

    def _without_shipped(self, values: np.ndarray) -> np.ndarray:
        direction = self._shipped_direction
        return values - np.multiply.outer(direction, direction @ values)


@dataclass(frozen=True)
class Adjustment:
    """What passed the test on held-out groups, scaled to what it was worth there.

    Attributes:
        levers: The name of each lever that matters -> a coefficient for each of its columns.
        words: A coefficient for each column of words. All are 0 if words did not pass.
        held_out: Each ad's adjustment, as learnt without its group.
    """

    levers: dict[str, np.ndarray]
    words: np.ndarray
    held_out: np.ndarray


def fit_adjustment(
    comparisons: Comparisons,
    levers: Mapping[str, LeverTerms],
    words: sparse.csr_array,
    progress: Progress,
) -> Adjustment | None:
    """Fit the levers, and then the words to what is left, so that plans get the levers' due.

    Args:
        comparisons: The ads' results.
        levers: The columns of each lever.
        words: A column for each word and pair of words.
        progress: Called with the share done and a description.

    Returns:
        The adjustment, or None if neither levers nor words predicted the held-out groups.
    """
    gaps, groups = comparisons.beyond_shipped(comparisons.results), comparisons.groups
    centred = {
        name: LeverTerms(comparisons.beyond_shipped(each.columns), each.sources)
        for name, each in levers.items()
    }

    def fit(rows: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        of_levers, rest = _fit_levers(centred, rows, gaps, groups)
        return of_levers, lsqr(comparisons.operator(words, rows), rest, damp=1 / _WORD_SCALE)[0]

    by_levers, by_words = np.zeros((2, len(gaps)))
    for fold in range(FOLDS):
        progress(fold / FOLDS, "Testing on held-out groups")
        held_out = groups % FOLDS == fold
        of_levers, of_words = fit(~held_out)
        by_levers += held_out * sum(levers[name].columns @ own for name, own in of_levers.items())
        by_words += held_out * (words @ of_words)

    lever_share = _supported_share(comparisons, by_levers, comparisons.results)
    word_share = _supported_share(comparisons, by_words, comparisons.results - by_levers)
    if not lever_share + word_share:
        return None
    of_levers, of_words = fit(np.ones(len(gaps), bool))
    return Adjustment(
        {name: lever_share * own for name, own in of_levers.items() if lever_share},
        word_share * of_words,
        lever_share * by_levers + word_share * by_words,
    )


def _fit_levers(
    levers: Mapping[str, LeverTerms], rows: np.ndarray, gaps: np.ndarray, groups: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Add the clearest lever to a ridge regression until none is clear.

    A plan seeks out the largest effects, so one that is noise must be left out, not just shrunk.

    Returns:
        The chosen levers' coefficients, and what they leave of the `gaps` in `rows`.
    """
    chosen: list[str] = []
    coefficients, rest = np.zeros(0), rows * gaps
    while others := [name for name in levers if name not in chosen]:
        clarity = {name: _clarity(levers[name], rest, groups) for name in others}
        best = max(others, key=clarity.__getitem__)
        if clarity[best] < _Z_TO_CHOOSE:
            break
        chosen.append(best)
        design = rows[:, None] * np.hstack([levers[name].columns for name in chosen])
        penalty = np.eye(design.shape[1]) / _LEVER_SCALE**2
        coefficients = np.linalg.solve(design.T @ design + penalty, design.T @ gaps)
        rest = rows * gaps - design @ coefficients
    ends: Sequence[int] = np.cumsum([levers[name].columns.shape[1] for name in chosen]).tolist()
    return dict(zip(chosen, np.split(coefficients, ends), strict=False)), rest


def _clarity(lever: LeverTerms, gaps: np.ndarray, groups: np.ndarray) -> float:
    """A hundred ads with one page, or in one group, are one piece of evidence."""
    products = lever.columns * gaps[:, None]
    by_group, by_source = (np.abs(_z_scores(products, each)) for each in (groups, lever.sources))
    return float(np.minimum(by_group, by_source).max())


def _supported_share(comparisons: Comparisons, held_out: np.ndarray, results: np.ndarray) -> float:
    """How much of the `held_out` predictions came true, from 0 to 1, or 0 if it is in doubt."""
    predicted, gaps = comparisons.beyond_shipped(held_out), comparisons.beyond_shipped(results)
    if _z_scores(predicted * gaps, comparisons.groups) < _Z_TO_PASS:
        return 0.0
    return min(float(predicted @ gaps / (predicted @ predicted)), 1.0)


def _z_scores(products: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Each column's sum over its standard error, if only whole `clusters` are independent."""
    count = len(clusters)
    sums = sparse.csc_array((np.ones(count), clusters, np.arange(count + 1))) @ products
    return sums.sum(axis=0) / np.sqrt((sums**2).sum(axis=0) + 1e-9)
