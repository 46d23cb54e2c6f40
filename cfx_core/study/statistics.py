"""Shares, differences and agreement, for ratings that come in clusters. See docs/studies.md."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.95


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def share(hits: pd.Series, clusters: pd.Series) -> Estimate:
    """The share of `hits`, with Wilson's interval on the effective number of ratings.

    Ratings of one ad go together, so they are worth fewer independent ones: as many as would
    give the variance seen between the clusters, and never more than there are.
    """
    if hits.empty:
        return Estimate(np.nan, np.nan, np.nan)
    groups = hits.groupby(clusters)
    sums, sizes, value = groups.sum().to_numpy(), groups.size().to_numpy(), float(hits.mean())
    count, total = len(sizes), len(hits)
    if count == 1:
        return Estimate(value, 0.0, 1.0)
    variance = count / (count - 1) * ((sums - value * sizes) ** 2).sum() / total**2
    effective = total**2 / (sizes**2).sum()  # no spread to go by: take each cluster as of one mind
    if variance > 1e-15:
        effective = min(total, value * (1 - value) / variance)
    z = _quantile(count - 1)
    centre = value + z**2 / (2 * effective)
    reach = z * np.sqrt(value * (1 - value) / effective + z**2 / (4 * effective**2))
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (1 + z**2 / effective), 0, 1)
    return Estimate(value, min(float(low), value), max(float(high), value))


def mean_difference(differences: pd.Series) -> Estimate:
    """The mean of paired differences between shares, with Student's interval.

    One pair at each extreme is added for the interval, so that a few equal ones prove nothing.
    """
    if differences.empty:
        return Estimate(np.nan, np.nan, np.nan)
    padded = np.append(differences.to_numpy(float), [-1, 1])
    reach = _quantile(len(padded) - 1) * stats.sem(padded)
    low, high = np.clip([padded.mean() - reach, padded.mean() + reach], -1, 1)
    return Estimate(float(differences.mean()), float(low), float(high))


def _quantile(degrees_of_freedom: int) -> float:
    return float(stats.t.ppf((1 + LEVEL) / 2, degrees_of_freedom))


def agreement_by_item(ratings: pd.DataFrame) -> pd.Series:
    """Item -> the share of its pairs of raters who gave the same `kind`, where it has a pair."""
    counts = ratings.groupby(["item", "kind"]).size()
    agreeing, sizes = (counts * (counts - 1)).groupby("item").sum(), counts.groupby("item").sum()
    return (agreeing / (sizes * (sizes - 1)))[sizes > 1]


def krippendorff_alpha(ratings: pd.DataFrame) -> float:
    """For nominal `kind`s. NaN where no item has two ratings, or all of those are the same."""
    from nltk.metrics.agreement import AnnotationTask  # takes a second to import

    paired = ratings[ratings.duplicated("item", keep=False)]
    if paired["kind"].nunique() < 2:
        return np.nan
    return AnnotationTask(paired[["rater", "item", "kind"]].to_numpy().tolist()).alpha()
