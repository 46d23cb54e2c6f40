"""Arithmetic over columns, such as ``debt / income``. It is interpreted, never run as code."""

import ast
import re
from collections.abc import Callable, Collection, Hashable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfx_core.errors import InputError

Interval = tuple[float, float]

_LONGEST = 500
_ANYTHING = (-np.inf, np.inf)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
}
_FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
    ("abs", 1): np.abs,
    ("log", 1): np.log,
    ("round", 1): np.round,
    ("round", 2): lambda value, places: np.round(value * 10**places) / 10**places,
}


class Plane(NamedTuple):
    """A value is within `error` of `constant` plus the sum of its parts times their `slopes`."""

    slopes: np.ndarray
    constant: float
    error: float


class Formula:
    """A formula over the number `columns`. Names with spaces go between backticks."""

    def __init__(self, text: str, columns: Collection[Hashable]) -> None:
        self.text = text
        self._columns: dict[str, Hashable] = {str(name): name for name in columns}
        if len(text) > _LONGEST:
            raise InputError(f"A formula can have at most {_LONGEST} characters.")
        quoted = re.sub(r"`([^`]*)`", lambda name: repr(name[1]), text.strip().removeprefix("="))
        try:
            self._tree = ast.parse(quoted.strip(), mode="eval").body
        except (SyntaxError, ValueError):
            raise self._unreadable() from None
        self(pd.DataFrame(columns=list(columns)))
        named = (getattr(node, "id", getattr(node, "value", None)) for node in ast.walk(self._tree))
        self.parts = {self._columns[name] for name in named if name in self._columns}

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._value(self._tree, rows), len(rows))

    def interval(self, ends: Mapping[Hashable, Interval]) -> Interval:
        """An interval that holds the formula's value whenever each part lies within its `ends`."""
        with np.errstate(all="ignore"):
            return self._interval(self._tree, ends)

    def plane(self, ends: Mapping[Hashable, Interval]) -> Plane:
        """A plane near the formula while each part lies within its `ends`, in their order.

        A sum's has no error. Its numbers are not finite where the formula has no bounds.
        """
        with np.errstate(all="ignore"):
            return self._plane(self._tree, ends)

    def _plane(self, node: ast.expr, ends: Mapping[Hashable, Interval]) -> Plane:
        match node:
            case ast.Name(name) | ast.Constant(str(name)):
                return Plane(np.array([part == self._columns[name] for part in ends], float), 0, 0)
            case ast.BinOp(left, op, right) if not isinstance(op, ast.Pow):
                sides = [_middle_and_radius(self._interval(each, ends)) for each in (left, right)]
                tangent = _tangent(op, *sides[0], *sides[1])
                return _composed(tangent, [self._plane(each, ends) for each in (left, right)])
            case ast.UnaryOp(_, operand):
                return _composed(Plane(np.array([-1.0]), 0, 0), [self._plane(operand, ends)])
            case ast.Call(ast.Name("round"), [value, *places]):
                half = 0.5 * 10.0 ** -(self._interval(places[0], ends)[0] if places else 0)
                return _composed(Plane(np.ones(1), 0, half), [self._plane(value, ends)])
        return Plane(np.zeros(len(ends)), *_middle_and_radius(self._interval(node, ends)))

    def _interval(self, node: ast.expr, ends: Mapping[Hashable, Interval]) -> Interval:
        match node:
            case ast.Name(name) | ast.Constant(str(name)):
                return ends[self._columns[name]]
            case ast.BinOp(left, op, right):
                return _over_box(
                    _OPERATORS[type(op)], [self._interval(each, ends) for each in (left, right)]
                )
            case ast.UnaryOp(op, operand):
                return _over_box(_OPERATORS[type(op)], [self._interval(operand, ends)])
            case ast.Call(ast.Name(name), parts):
                return _over_box(
                    _FUNCTIONS[name, len(parts)], [self._interval(each, ends) for each in parts]
                )
        number = self._value(node, pd.DataFrame())
        return number, number

    def _value(self, node: ast.expr, rows: pd.DataFrame) -> Any:
        match node:
            case ast.Constant(int(number) | float(number)):
                return float(
                    str(number + 0)
                )  # through text, a huge number is infinite, not an error
            case ast.Name(name) | ast.Constant(str(name)):
                if name not in self._columns:
                    raise InputError(f"In the formula '{self.text}', '{name}' is no number column.")
                return rows[self._columns[name]].to_numpy(float)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._value(left, rows), self._value(right, rows))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._value(operand, rows))
            case ast.Call(ast.Name(name), parts, []) if (name, len(parts)) in _FUNCTIONS:
                return _FUNCTIONS[name, len(parts)](*(self._value(part, rows) for part in parts))
        raise self._unreadable()

    def _unreadable(self) -> InputError:
        return InputError(
            f"The formula '{self.text}' cannot be read. Use column names (between `backticks` if "
            "they have spaces), numbers, + - * / **, brackets, min, max, abs, log and round."
        )


def _over_box(function: Callable[..., Any], intervals: list[Interval]) -> Interval:
    """The range of `function`. On either side of 0, each one here is extreme at a corner."""
    (first_low, first_high), (last_low, last_high) = intervals[0], intervals[-1]
    crosses_pole = function is np.divide and last_low <= 0 <= last_high
    has_moving_places = function is _FUNCTIONS["round", 2] and last_low < last_high
    if crosses_pole or has_moving_places or (function is np.power and first_low <= 0):
        return _ANYTHING
    values = [function(*corner) for corner in product(*map(np.array, intervals))]
    if function is np.abs and first_low < 0 < first_high:
        values.append(0.0)
    return _ANYTHING if np.isnan(values).any() else (min(values), max(values))


def _middle_and_radius(interval: Interval) -> np.ndarray:
    low, high = interval
    return np.array([low + high, high - low]) / 2


def _tangent(op: ast.operator, a: float, a_radius: float, b: float, b_radius: float) -> Plane:
    """The plane that touches `op` at (a, b), with its error within those radii."""
    if isinstance(op, ast.Mult):
        return Plane(np.array([b, a]), -a * b, a_radius * b_radius)
    if isinstance(op, ast.Div):
        error = (a_radius + abs(a / b) * b_radius) * b_radius / abs(b) / max(abs(b) - b_radius, 0)
        return Plane(np.array([1, -a / b]) / b, a / b, error)
    return Plane(np.array([1.0, 1.0 if isinstance(op, ast.Add) else -1.0]), 0, 0)


def _composed(outer: Plane, operands: list[Plane]) -> Plane:
    slopes, constants, errors = map(np.array, zip(*operands, strict=True))
    constant = outer.constant + outer.slopes @ constants
    return Plane(outer.slopes @ slopes, constant, outer.error + np.abs(outer.slopes) @ errors)
