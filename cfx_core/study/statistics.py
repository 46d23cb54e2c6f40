"""Shares, differences and agreement, for ratings that come in clusters. See docs/studies.md."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.95


class Estimate(NamedTuple):
    """A value with the ends of its confidence interval."""

    value: float
    low: float
    high: float


def share(hits: pd.Series, clusters: pd.Series) -> Estimate:
    """Estimate a share, with Wilson's interval on the effective number of ratings.

    Ratings of one ad are correlated, so they count as fewer independent ones: as many as would give
    the variance seen between the clusters, and never more than there are.

    Args:
        hits: For each rating, whether it counts towards the share.
        clusters: For each rating, the ad or record that it is about.

    Returns:
        The share and its interval, or NaN if there are no ratings.
    """
    if hits.empty:
        return Estimate(np.nan, np.nan, np.nan)
    groups = hits.groupby(clusters)
    sums, sizes, value = groups.sum().to_numpy(), groups.size().to_numpy(), float(hits.mean())
    count, total = len(sizes), len(hits)
    if count == 1:
        return Estimate(value, 0.0, 1.0)
    variance = count / (count - 1) * ((sums - value * sizes) ** 2).sum() / total**2
    effective = total**2 / (sizes**2).sum()  # with no variance, a cluster counts as one rating
    if variance > 1e-15:
        effective = min(total, value * (1 - value) / variance)
    z = _quantile(count - 1)
    centre = value + z**2 / (2 * effective)
    reach = z * np.sqrt(value * (1 - value) / effective + z**2 / (4 * effective**2))
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (1 + z**2 / effective), 0, 1)
    return Estimate(value, min(float(low), value), max(float(high), value))


def mean_difference(differences: pd.Series) -> Estimate:
    """Estimate the mean of paired differences, with Student's interval.

    The interval includes two extra differences, -1 and 1. Without them, a few equal differences
    would give an interval of no width.

    Args:
        differences: Differences between two shares, each from -1 to 1.

    Returns:
        The mean and its interval, or NaN if there are no differences.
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
    """Measure how far raters agree on each item.

    Args:
        ratings: A row for each rating, with the columns `item` and `kind`.

    Returns:
        Item -> the share of its pairs of raters who agree, for items with two or more ratings.
    """
    counts = ratings.groupby(["item", "kind"]).size()
    agreeing, sizes = (counts * (counts - 1)).groupby("item").sum(), counts.groupby("item").sum()
    return (agreeing / (sizes * (sizes - 1)))[sizes > 1]


def krippendorff_alpha(ratings: pd.DataFrame) -> float:
    """Measure agreement beyond chance, for nominal ratings.

    Args:
        ratings: A row for each rating, with the columns `rater`, `item` and `kind`.

    Returns:
        Alpha, or NaN if no item has two ratings or all such ratings are the same.
    """
    from nltk import AnnotationTask  # takes a second to import

    paired = ratings[ratings.duplicated("item", keep=False)]
    if paired["kind"].nunique() < 2:
        return np.nan
    return AnnotationTask(paired[["rater", "item", "kind"]].to_numpy().tolist()).alpha()
