"""Arithmetic over columns, such as ``debt / income``. It is interpreted, never run as code."""

import ast
import re
from collections.abc import Callable, Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError

_LONGEST = 500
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
