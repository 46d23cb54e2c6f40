"""The settings of one question, whatever the record."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from cfx_core.errors import InputError
from cfx_core.tabular.question.rules import Rules

MOST_ALTERNATIVES = 20


@dataclass(frozen=True)
class Question:
    """The settings of `TabularExplainer.explain`, which describes them."""

    target: Any = None
    method: str | None = None
    cost: str = "effort"
    rules: Rules = field(default_factory=Rules)
    min_probability: float | None = None
    alternatives: int = 1
    time_limit: float = 2.0
    seed: int = 0
    epsilon: float = 0.1
    sturdy: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.rules, Rules):
            raise InputError("`rules` must be a cfx.Rules.")
        chance, count = self.min_probability, self.alternatives
        if chance is not None and not (isinstance(chance, Real) and 0 <= chance <= 1):
            raise InputError(f"The least probability must be from 0 to 1, not '{chance}'.")
        if not (isinstance(count, Integral) and 1 <= count <= MOST_ALTERNATIVES):
            raise InputError(f"Ask for 1 to {MOST_ALTERNATIVES} alternatives, not '{count}'.")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"The seed must be 0, 1, 2..., not '{self.seed}'.")
        for name, value in (("time limit", self.time_limit), ("epsilon", self.epsilon)):
            if not (isinstance(value, Real) and value > 0):
                raise InputError(f"The {name} must be a number above 0, not '{value}'.")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Question":
        """The question that `dataclasses.asdict` and JSON made `stored` from."""
        read = {
            "target": target_from_json(stored["target"]),
            "rules": Rules.from_json(stored["rules"]),
        }
        return cls(**{**stored, **read})


def target_from_json(stored: Any) -> Any:
    """JSON turns a range into a list."""
    return tuple(stored) if isinstance(stored, list) else stored
