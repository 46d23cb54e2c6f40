"""A plane that stays near a formula within a box, by affine arithmetic."""

import ast
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cfx_core.tabular.data.formulas import Formula, Interval


class Plane(NamedTuple):
    """A value is within `error` of `constant` plus the sum of its parts times their `slopes`."""

    slopes: np.ndarray
    constant: float
    error: float


def plane_near(formula: Formula, ends: Mapping[Hashable, Interval]) -> Plane:
    """A plane near `formula` while each part lies within its `ends`, with slopes in their order.

    A sum's has no error. Its numbers are not finite where the formula has no bounds.
    """
    with np.errstate(all="ignore"):
        return _with_planes(formula.text, tuple(ends)).plane(ends)


class _FormulaWithPlanes(Formula):
    def plane(self, ends: Mapping[Hashable, Interval]) -> Plane:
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


_with_planes = lru_cache(maxsize=64)(_FormulaWithPlanes)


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
