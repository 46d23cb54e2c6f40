"""How a model is rebuilt under whichever scikit-learn is installed.

It is first fitted on a few made-up rows, so that scikit-learn sets up all its private state in its
own way. Then what the real model learnt is put in place of what this stand-in learnt.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from cfx_core import guards

Learnt = dict[str, Any]
"""What a model learnt, as plain values and arrays."""

ROWS_PER_CLASS = 3  # the fewest that calibration's folds take


class NotPortableError(ValueError):
    """The model has a part or a setting that the portable form does not hold."""


def require(condition: Any, what: str) -> None:
    """Raise a `NotPortableError` about `what` unless `condition` holds."""
    if not condition:
        raise NotPortableError(what)


def inputs_of(model: Any) -> Learnt:
    """How many columns a fitted `model` takes, and their names if it knows them."""
    return {"width": model.n_features_in_, "names": getattr(model, "feature_names_in_", None)}


def signature_of(model: Any) -> Learnt:
    """The inputs of a fitted `model`, and its classes if it has any."""
    return inputs_of(model) | {"classes": getattr(model, "classes_", None)}


def fit_stand_in(model: Any, learnt: Learnt) -> None:
    """Fit `model` on made-up rows that have the `signature_of` the real model."""
    classes, names = learnt.get("classes"), learnt["names"]
    outcomes = np.repeat([1.0, 2.0] if classes is None else classes, ROWS_PER_CLASS)
    guards.CELLS.check(len(outcomes) * max(learnt["width"], len(outcomes)))
    rows = np.tile(np.linspace(0, 1, len(outcomes))[:, None], learnt["width"])
    model.fit(rows if names is None else pd.DataFrame(rows, columns=names), outcomes)
    require(classes is None or np.array_equal(model.classes_, classes), "the order of its classes")


@contextmanager
def with_settings(model: Any, **settings: Any) -> Iterator[None]:
    """Give `model` other `settings` during the block, such as those that make it quick to fit."""
    own = model.get_params(deep=False)
    model.set_params(**settings)
    yield
    model.set_params(**own)


def shaped_like(stand_in: Any, values: Any) -> Any:
    """`values` as floats, once they are seen to have the shape of `stand_in`."""
    values = np.asarray(values)
    require(values.shape == np.shape(stand_in) and values.dtype.kind == "f", "an array's shape")
    return values[()]
