"""What may change, and how."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from pandas.api.types import is_list_like

from cfx_core.errors import InputError

_LISTS = ("locked", "increase_only", "decrease_only")
_MAPPINGS = ("ranges", "allowed", "steps")


@dataclass(frozen=True)
class Rules:
    """Limits on an answer. Features go by their column's name, or their one-hot group's.

    Attributes:
        locked: Features that stay as they are.
        increase_only, decrease_only: Numbers and ordered categories that move one way.
        ranges: Feature -> (lowest, highest), inclusive. An end that is None, like a feature with
            no range, stops at the training data's.
        allowed: Category feature -> the category or categories that it may have in the answer.
        steps: Number feature -> a changed value is a multiple of this.
        difficulty: Feature -> a factor on its part of the cost (1 by default).
        max_changes: The most features that may change.
        round_values: Keep changed values on their column's natural step.
        min_typicality: The answer is no more unusual than this share of the training rows with
            the wanted outcome.
        at_most: Pairs (A, B) of number features, for "A is at most B". In a record that breaks one
            already, it may get no worse.
    """

    locked: Collection[Hashable] = ()
    increase_only: Collection[Hashable] = ()
    decrease_only: Collection[Hashable] = ()
    ranges: Mapping[Any, tuple[Any, Any]] = field(default_factory=dict)
    max_changes: int | None = None
    round_values: bool = True
    allowed: Mapping[Any, Any] = field(default_factory=dict)
    steps: Mapping[Any, float] = field(default_factory=dict)
    difficulty: Mapping[Any, float] = field(default_factory=dict)
    min_typicality: float | None = None
    at_most: Collection[tuple[Hashable, Hashable]] = ()

    def __post_init__(self) -> None:
        for kind in _LISTS:
            names = () if getattr(self, kind) is None else getattr(self, kind)
            object.__setattr__(self, kind, (names,) if isinstance(names, str) else tuple(names))
        for kind in (*_MAPPINGS, "difficulty"):
            if not isinstance(getattr(self, kind), Mapping):
                raise InputError(f"`{kind}` must be a dict with features' names as its keys.")
        allowed = {
            name: list(categories) if is_list_like(categories) else [categories]
            for name, categories in self.allowed.items()
        }
        object.__setattr__(self, "allowed", allowed)
        if not all(is_list_like(pair) and len(pair) == 2 for pair in self.at_most):
            raise InputError("`at_most` must be a list of pairs of features, such as [('a', 'b')].")
        object.__setattr__(self, "at_most", tuple(map(tuple, self.at_most)))
        for name, step in self.steps.items():
            _require_between(f"The step of '{name}'", step, 1e-12, 1e12)
        for name, factor in self.difficulty.items():
            _require_between(f"The difficulty of '{name}'", factor, 0.001, 1000)
        if self.min_typicality is not None:
            _require_between("The least typicality", self.min_typicality, 0, 1)
        if self.max_changes is not None and not (
            isinstance(self.max_changes, Integral) and self.max_changes >= 0
        ):
            raise InputError(f"The most changes must be 0, 1, 2..., not '{self.max_changes}'.")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Rules":
        """The rules that `dataclasses.asdict` and JSON made `stored` from."""
        return cls(
            **{**stored, "ranges": {name: tuple(ends) for name, ends in stored["ranges"].items()}}
        )

    def each(self) -> list[tuple[str, Hashable | None]]:
        """(Field, the feature or pair that it is about) for every rule that can bar an answer."""
        rules: list[tuple[str, Hashable | None]] = [
            (kind, name)
            for kind in (*_LISTS, *_MAPPINGS, "at_most")
            for name in getattr(self, kind)
        ]
        if self.max_changes is not None:
            rules.append(("max_changes", None))
        if self.min_typicality:
            rules.append(("min_typicality", None))
        return rules

    def without(self, kind: str, name: Hashable | None = None) -> "Rules":
        """These rules less one of `each`."""
        rule = getattr(self, kind)
        rest: Any = None
        if isinstance(rule, Mapping):
            rest = {other: value for other, value in rule.items() if other != name}
        elif isinstance(rule, tuple):
            rest = [other for other in rule if other != name]
        return replace(self, **{kind: rest})


def _require_between(what: str, value: Any, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise InputError(f"{what} must be a number from {low:g} to {high:g}, not '{value}'.")
