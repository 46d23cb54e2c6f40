"""Finds the columns that are computed from others: sums, differences, products and ratios."""

import keyword
from collections.abc import Callable, Collection, Hashable, Iterator
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from cfx_core.tables import name_words
from cfx_core.tabular.suggestions.amounts import FEWEST_ROWS, Amounts, shuffled

_PRECISION = 1e-5  # files often hold six significant digits
_BEYOND_CHANCE = 15  # rows that a tie must fail in once one of its columns is shuffled
_NEARLY_EXPLAINED, _FULLY_EXPLAINED = 1e-2, 1e-9  # shares of a column's variance that are left
_FEWEST_VALUES = 6  # many a ratio rounds to a column of 0s and 1s
_ROWS_TO_SCREEN = 256
_LONGEST = 500  # characters, as `Formula` allows
_COMPUTED_NAMES = {"total", "tot", "sum", "net", "diff", "difference", "gap", "profit", "margin"}
_COMPUTED_NAMES |= {"ratio", "per", "pct", "percent", "share", "avg", "average", "mean", "bmi"}
_COMPUTED_NAMES |= {"remaining", "overall"}


class _Form(NamedTuple):
    text: str
    compute: Callable[[np.ndarray, np.ndarray], np.ndarray]
    factors: dict[float, str]


_PRODUCT = _Form("{} * {}", np.multiply, {1: "", 0.01: " / 100"})
_FORMS = [
    _PRODUCT,
    _Form("{} / {}", np.divide, {1: "", 100: " * 100", 1000: " * 1000"}),
    _Form("{} / {} ** 2", lambda a, b: a / b**2, {1: "", 10_000: " * 10000"}),
]


class Computed(NamedTuple):
    """One way to read a tie: the column at `column` is `formula` of those at `parts`."""

    column: int
    parts: frozenset[int]
    formula: str
    is_sum: bool
    is_whole: bool  # a total or a product, as opposed to a difference or a ratio


def computed_columns(amounts: Amounts, locked: Collection[Hashable]) -> list[Computed]:
    """For each tie that holds in every row, the column that is likeliest to follow the others.

    None is `locked`, and none depends on itself.
    """

    def likelihood(way: Computed) -> tuple[bool, bool, bool, int]:
        is_named_so = not _COMPUTED_NAMES.isdisjoint(name_words(amounts.names[way.column]))
        return amounts.places[way.column] is None, is_named_so, way.is_whole, way.column

    with np.errstate(all="ignore"):
        ways = [*_sums(amounts), *_products(amounts)]
    chosen: dict[int, Computed] = {}
    for way in sorted(ways, key=likelihood, reverse=True):
        is_free = way.column not in chosen and amounts.names[way.column] not in locked
        # This also passes over the other readings of a tie that has been chosen.
        is_circular = way.column in _sources(way.parts, chosen)
        if is_free and not is_circular and len(way.formula) <= _LONGEST:
            chosen[way.column] = way
    return [chosen[at] for at in sorted(chosen)]


def _sources(parts: frozenset[int], chosen: dict[int, Computed]) -> set[int]:
    """`parts`, and every column that they are computed from."""
    found, waiting = set(parts), list(parts)
    while waiting:
        if way := chosen.get(waiting.pop()):
            waiting += way.parts - found
            found |= way.parts
    return found


def _sums(amounts: Amounts) -> Iterator[Computed]:
    for weights in _linear_ties(amounts):
        constant = _constant_of(weights, amounts)
        if constant is not None:
            yield from (_solved_for(at, weights, constant, amounts) for at in weights)


def _linear_ties(amounts: Amounts) -> Iterator[dict[int, Fraction]]:
    """Column -> weight, for weighted sums that seem to be the same in every row.

    Each column is regressed on those before it, by Gauss-Jordan steps on their correlations.
    """
    columns, rows = _without_gaps(amounts.sample)
    if len(columns) < 2:
        return
    spreads, table = rows.std(axis=0), np.corrcoef(rows, rowvar=False)
    basis: list[int] = []
    for at, column in enumerate(columns):
        left = table[at, at]
        if left < _NEARLY_EXPLAINED:
            noise = max(left, _FULLY_EXPLAINED) ** 0.5
            weights = {
                columns[part]: -_simple(table[part, at] * spreads[at] / spreads[part])
                for part in basis
                if abs(table[part, at]) > 3 * noise
            } | {column: Fraction(1)}
            is_tie = _constant_of(weights, amounts, amounts.sample) is not None
            if is_tie:
                yield weights
            if is_tie or left < _FULLY_EXPLAINED:
                continue
        pivot = table[at] / left
        table -= np.outer(table[:, at], pivot)
        table[at] = pivot
        basis.append(at)


def _without_gaps(sample: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The fullest columns that vary, and the rows that fill them: enough for a regression."""
    is_filled, columns = np.ones(len(sample), bool), list[int]()
    for at in np.argsort(np.isnan(sample).sum(axis=0), kind="stable").tolist():
        still_filled = is_filled & ~np.isnan(sample[:, at])
        if still_filled.sum() >= max(FEWEST_ROWS, len(columns) + FEWEST_ROWS // 2):
            is_filled, columns = still_filled, [*columns, at]
    columns = [at for at in sorted(columns) if sample[is_filled, at].std() > 0]
    return columns, sample[is_filled][:, columns]


def _simple(weight: float) -> Fraction:
    """The nearest weight that a person might have used, such as 1, 12 or a third."""
    if abs(weight) >= 1:
        return Fraction(weight).limit_denominator(4)
    return 1 / Fraction(1 / weight).limit_denominator(4)


def _constant_of(
    weights: dict[int, Fraction], amounts: Amounts, rows: np.ndarray | None = None
) -> float | None:
    """What the weighted sum comes to in all `rows`, or None if that varies or may be chance."""
    columns, factors = list(weights), np.array(list(weights.values()), float)
    terms = (amounts.rows if rows is None else rows)[:, columns] * factors
    terms = terms[~np.isnan(terms).any(axis=1)]
    # Whole numbers add up exactly, unless some of them are divided.
    is_exact = (factors % 1 == 0).all() & np.array([amounts.places[at] == 0 for at in columns])
    rounding = (amounts.rounding[columns] * np.abs(factors))[~is_exact].sum()
    slack = rounding + _PRECISION * np.abs(terms[:, ~is_exact]).sum(axis=1)
    sums = terms.sum(axis=1)
    usual = float(np.median(sums))
    for constant in (0.0, float(round(usual)), round(usual, 6)):
        if (np.abs(sums - constant) <= slack).all():
            broken = [np.abs(sums - own + shuffled(own) - constant) > slack for own in terms.T]
            needed = sum(each.sum() >= _BEYOND_CHANCE for each in broken)
            return constant if needed >= 2 else None
    return None


def _solved_for(
    column: int, weights: dict[int, Fraction], constant: float, amounts: Amounts
) -> Computed:
    own = weights[column]
    factors = {at: -weight / own for at, weight in weights.items() if at != column}
    terms = []
    for at, factor in sorted(factors.items()):
        times = f"{abs(factor.numerator)} * " if abs(factor.numerator) != 1 else ""
        over = f" / {factor.denominator}" if factor.denominator != 1 else ""
        terms.append((factor < 0, f"{times}{_quoted(amounts.names[at])}{over}"))
    if constant:
        terms.append((constant / own < 0, f"{abs(constant / own):.12g}"))
    terms.sort(key=lambda term: term[0])
    text = " ".join(f"{'-' if is_negative else '+'} {term}" for is_negative, term in terms)
    is_exact = all(
        amounts.places[at] == 0 and each.denominator == 1 for at, each in factors.items()
    )
    formula = _rounded(text.removeprefix("+ "), None if is_exact else amounts.places[column])
    is_total = not any(is_negative for is_negative, _ in terms)
    return Computed(column, frozenset(factors), formula, is_sum=True, is_whole=is_total)


def _products(amounts: Amounts) -> Iterator[Computed]:
    for column, form in product(range(len(amounts.names)), _FORMS):
        if len(np.unique(amounts.sample[:, column])) < _FEWEST_VALUES:
            continue
        for factor, scaling in form.factors.items():
            for a, b in _factors_of(column, form, factor, amounts):
                text = form.text.format(_quoted(amounts.names[a]), _quoted(amounts.names[b]))
                formula = _rounded(text + scaling, amounts.places[column])
                yield Computed(
                    column, frozenset((a, b)), formula, is_sum=False, is_whole=form is _PRODUCT
                )


def _factors_of(
    column: int, form: _Form, factor: float, amounts: Amounts
) -> Iterator[tuple[int, int]]:
    """Pairs of columns that give `column` in every row: tried on one row, a few, and then all."""

    def misses(own: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        computed = np.where(b == 0, 0, factor * form.compute(a, b))  # tables give 0 for x / 0
        slack = amounts.rounding[column] + 2 * _PRECISION * np.abs(own)
        return np.abs(computed - own) > slack

    sample = amounts.sample
    # Many pairs give 0, and an empty cell rules out none. So begin with full rows of other values.
    telling = np.flatnonzero(np.abs(sample[:, column]) > 0)[:_ROWS_TO_SCREEN]
    if 2 * len(telling) < _BEYOND_CHANCE:
        return
    few = sample[telling]
    first, *others = few[np.argsort(np.isnan(few).sum(axis=1))]
    fits = ~misses(first[column], first[:, None], first)
    fits[column], fits[:, column] = False, False
    # a * b is b * a, and a / a is no ratio.
    lefts, rights = np.nonzero(
        np.triu(fits) if form is _PRODUCT else fits & ~np.eye(len(fits), dtype=bool)
    )
    for row in others:
        if not len(lefts):
            return
        is_kept = ~misses(row[column], row[lefts], row[rights])
        lefts, rights = lefts[is_kept], rights[is_kept]
    for a, b in zip(lefts.tolist(), rights.tolist(), strict=True):
        own, left, right = sample[:, column], sample[:, a], sample[:, b]
        if misses(own, left, right).any():
            continue
        by_chance = [misses(own, shuffled(left), right), misses(own, left, shuffled(right))]
        tested = np.abs(own * left * right) > 0
        is_needed = all(each.sum() >= _BEYOND_CHANCE for each in [*by_chance, tested])
        if is_needed and not misses(*amounts.rows[:, [column, a, b]].T).any():
            yield a, b


def _rounded(formula: str, places: int | None) -> str:
    if places is None:
        return formula
    return f"round({formula}, {places})" if places else f"round({formula})"


def _quoted(name: Hashable) -> str:
    text = str(name)
    is_plain = text.isascii() and text.isidentifier() and not keyword.iskeyword(text)
    return text if is_plain else f"`{text}`"
