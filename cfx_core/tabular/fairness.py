"""Is it fair? Whether a personal trait decides a prediction, and who has a way to the outcome."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy import stats

from cfx_core.errors import InputError, listing
from cfx_core.status import Status
from cfx_core.tables.spelling import match_names
from cfx_core.tabular.batch import Batch
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.reporting.wording import outcome_words, show
from cfx_core.tabular.results import Result, Tweak, make_tweak
from cfx_core.text import joined

_VALUES_TO_TRY = 128  # of a number, which is every year of an age
_BANDS = 4
_MOST_GROUPS = 12
_MOST_NUMBERS_AS_GROUPS = 6


def deciding_traits(explainer: TabularExplainer, result: Result) -> list[Tweak]:
    """Find the locked personal traits of which another value alone would flip the prediction.

    It takes one call of the model. A number is tried at up to 128 values over its training range.

    Args:
        explainer: The one that gave `result`.
        result: It gives the record, the wanted outcome and the locks.

    Returns:
        For each such trait, its least change that gains the wanted outcome or, for a record that
        has it, loses it.
    """
    predictor = explainer.method_for(Question()).predictor
    space, goal = predictor.space, Goal(result.target)
    bounds = Bounds(space, Rules(), predictor.encode(result.record))
    tries = [
        (at, value)
        for at, feature in enumerate(space.features)
        if feature.is_personal and feature.name in result.question.rules.locked
        for value in _other_values(bounds, at)
    ]
    rows = np.tile(bounds.record, (len(tries), 1))
    for row, (at, value) in zip(rows, tries, strict=True):
        row[at] = value
    rows = space.follow(bounds.record, rows)
    has_it, found = goal.met_by(result.prediction), {}
    for (at, _), row, verdict in zip(tries, rows, predictor.predict_each(rows), strict=True):
        if at not in found and isinstance(verdict, Prediction) and goal.met_by(verdict) != has_it:
            found[at] = make_tweak(result.record, bounds, "effort", row, verdict)
    return list(found.values())


def _other_values(bounds: Bounds, at: int) -> list[float]:
    """The values to try for a feature, the nearest first."""
    own = bounds.record[at]
    if np.isnan(own) or bounds.space.is_derived[at]:
        return []
    if bounds.space.is_category[at]:
        values = bounds.categories(at)
    else:
        spaced = np.linspace(bounds.low[at], bounds.high[at], _VALUES_TO_TRY)
        values = np.unique(bounds.nearest(np.array([at]), spaced))
    return sorted(values[values != own], key=lambda value: abs(value - own))


def traits_in_words(traits: Sequence[Tweak], outcome_name: Hashable | None = None) -> str:
    """A sentence on the result of `deciding_traits`; empty if it found none."""
    if not traits:
        return ""
    changes = [tweak.chosen[0] for tweak in traits]
    ifs = [
        f"{each.label} were {show(each.after)} instead of {show(each.before)}" for each in changes
    ]
    said = dict.fromkeys(outcome_words(each.prediction.outcome, outcome_name) for each in traits)
    return (
        f"If {', or '.join(ifs)}, and nothing else changed, "
        f"the model would predict {joined(list(said), 'or')}."
    )


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """Who has a way to the wanted outcome, group by group.

    Attributes:
        label: What the records are grouped by.
        table: A row for each group. Of its `records`, `need_change` lack the wanted outcome. Those
            are `with_way`, `impossible` (proven) or `not_found` (a way may exist). `share` is the
            part of them with a way, and `cost` the median of those ways. `share_low` to
            `share_high` (Wilson's) and `cost_low` to `cost_high` (from ranks; empty for fewer than
            six ways) are 95% intervals.
        is_sturdy: Whether only sturdy changes counted.
    """

    label: str
    table: pd.DataFrame
    is_sturdy: bool

    @property
    def sentence(self) -> str:
        """For how many of each group nothing works, and for how many that is still open."""
        table = self.table[self.table["need_change"] > 0]
        if table.empty:
            return "No record needs a change."
        change = "sturdy change" if self.is_sturdy else "change"

        def counts(column: str) -> str:
            return joined(
                [
                    f"{row[column]:,.0f} of {row['need_change']:,.0f} with {self.label} {group}"
                    for group, row in table.iterrows()
                ]
            )

        parts = []
        if table["impossible"].any():
            parts.append(f"no allowed {change} works for {counts('impossible')}")
        if table["not_found"].any():
            parts.append(f"no {change} was found, but one may exist, for {counts('not_found')}")
        found = "; ".join(parts) or f"all have an allowed {change} that works, in every group"
        return f"Of those who need a change, {found}."

    def in_words(self) -> pd.DataFrame:
        """`table` for people to read."""

        def with_interval(column: str, form: str) -> list[str]:
            cells = self.table[[column, f"{column}_low", f"{column}_high"]].to_numpy()
            return [_estimate(form, *each) for each in cells]

        table = self.table
        columns = {
            f"By {self.label}": table.index,
            "Records": table["records"],
            "Need a change": table["need_change"],
            "Have a way": table["with_way"],
            "Proven impossible": table["impossible"],
            "Not found": table["not_found"],
            "Share with a way (95% interval)": with_interval("share", ".0%"),
            "Median cost (95% interval)": with_interval("cost", ".2f"),
        }
        return pd.DataFrame(columns).reset_index(drop=True)


def _estimate(form: str, value: float, low: float, high: float) -> str:
    if np.isnan(value):
        return ""
    interval = "too few" if np.isnan(low) else f"{low:{form}} to {high:{form}}"
    return f"{value:{form}} ({interval})"


def compare_groups(batch: Batch, by: Hashable) -> GroupComparison:
    """Count, for each group of a batch, who has a way to the wanted outcome and at what cost.

    Args:
        batch: Its rows that cannot be read are left out.
        by: A feature, or any other column of the records. A number with more than six values is cut
            into four bands of about equal size. Past twelve groups, the smallest are joined.

    Returns:
        The figures, with a sentence on them.
    """
    name = group_column(batch.explainer, batch.records, by)
    results = [each for each in batch.results if isinstance(each, Result)]
    if not results:
        raise InputError("No record could be read, so there are no groups to compare.")
    feature = next((each for each in batch.explainer.features if each.name == name), None)
    if feature is None:
        values = pd.Series([each.record[name] for each in results])
    else:
        values = pd.Series([feature.decode(feature.read(each.record)) for each in results])
    is_amount = is_numeric_dtype(values) and not is_bool_dtype(values)
    if is_amount and not (feature and feature.is_category):
        groups = _bands(values, feature.codes if feature else ())
    else:
        groups = _largest(values.map(show))
    rows = {
        group: _figures([results[at] for at in own.index])
        for group, own in groups.groupby(groups, sort=False)
    }
    label = feature.label if feature else str(name)
    return GroupComparison(label, pd.DataFrame.from_dict(rows, "index"), batch.question.sturdy)


def group_column(explainer: TabularExplainer, records: pd.DataFrame, by: Hashable) -> Hashable:
    """The feature or column of `records` that `by` names, however spelt. Refuses any other."""
    known = list(dict.fromkeys([*(feature.name for feature in explainer.features), *records]))
    name = match_names([by], known).get(by, by)
    if name not in known:
        raise InputError(f"There is no column '{by}' to group by. There are {listing(known)}.")
    return name


def _bands(values: pd.Series, codes: Sequence[float]) -> pd.Series:
    """Each value's band in words, the lowest first. A code or an empty cell is in no band."""
    values = values.sort_values()
    groups, amounts = values.map(show), values[values.notna() & ~values.isin(codes)]
    if amounts.nunique() > _MOST_NUMBERS_AS_GROUPS:
        tops = amounts.quantile(np.arange(1, _BANDS) / _BANDS, interpolation="lower")
        for _, band in amounts.groupby(np.searchsorted(tops, amounts)):
            groups[band.index] = " to ".join(dict.fromkeys(map(show, (band.min(), band.max()))))
    return groups


def _largest(groups: pd.Series) -> pd.Series:
    """The groups in the order of their names, then the smallest as one if there are too many."""
    sizes, groups = groups.value_counts(), groups.sort_values()
    if len(sizes) <= _MOST_GROUPS:
        return groups
    is_kept = groups.isin(sizes.index[: _MOST_GROUPS - 1])
    return pd.concat([groups[is_kept], pd.Series("(any other)", groups.index[~is_kept])])


def _figures(results: list[Result]) -> dict[str, float]:
    statuses = [each.status for each in results]
    costs = [each.tweaks[0].cost for each in results if each.tweaks]
    needing = len(results) - statuses.count(Status.ALREADY_MET)
    shares: tuple[float, ...] = (np.nan,) * 3
    medians = shares
    if needing:
        interval = stats.binomtest(len(costs), needing).proportion_ci(method="wilson")
        shares = (len(costs) / needing, *interval)
    if costs:
        medians = (np.median(costs), *stats.quantile_test(costs).confidence_interval())
    return {
        "records": len(results),
        "need_change": needing,
        "with_way": len(costs),
        "impossible": statuses.count(Status.IMPOSSIBLE),
        "not_found": statuses.count(Status.NOT_FOUND),
        **dict(zip(("share", "share_low", "share_high"), shares, strict=True)),
        **dict(zip(("cost", "cost_low", "cost_high"), medians, strict=True)),
    }
