"""The steps that prepare a table's columns, as arrays.

What each learnt includes `examples`: for each column, a few values that teach it the same again.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cfx_core import guards
from cfx_core.tabular.portable.stand_ins import Learnt, inputs_of, require, shaped_like


def read_encoder(encoder: Any) -> Learnt:
    """What a one-hot or ordinal encoder learnt. Its common categories come twice, and first."""
    require(not getattr(encoder, "sparse_output", False), "sparse output")
    rare = getattr(encoder, "_infrequent_indices", [None] * len(encoder.categories_))
    examples = [
        known if at is None else np.concatenate([np.delete(known, at), known])
        for known, at in zip(encoder.categories_, rare, strict=True)
    ]
    return inputs_of(encoder) | {"examples": examples}


def read_imputer(imputer: Any) -> Learnt:
    """The numbers with which an imputer fills empty cells."""
    require(imputer.strategy != "constant" and imputer.statistics_.dtype.kind == "f", "its filling")
    return inputs_of(imputer) | {"examples": imputer.statistics_[:, None]}


def fit_on_examples(step: Any, learnt: Learnt) -> None:
    """Fit the encoder, imputer or ColumnTransformer `step` on the examples that were read."""
    table = _table_of(learnt["examples"])
    step.fit(table if learnt["names"] is None else table.set_axis(learnt["names"], axis=1))


def read_scaler(scaler: Any) -> Learnt:
    """What a standard scaler learnt."""
    return inputs_of(scaler) | {
        "examples": scaler.mean_[:, None],
        "variance": scaler.var_,
        "scale": scaler.scale_,
    }


def restore_scaler(scaler: Any, learnt: Learnt) -> None:
    """Make `scaler` the one that `read_scaler` read."""
    fit_on_examples(scaler, learnt)
    scaler.var_ = shaped_like(scaler.var_, learnt["variance"])
    scaler.scale_ = shaped_like(scaler.scale_, learnt["scale"])


def _table_of(columns: Sequence[np.ndarray]) -> pd.DataFrame:
    """A short column is filled up with its first value."""
    length = max(map(len, columns))
    guards.CELLS.check(length * len(columns))
    filled = [np.concatenate([each, each[:1].repeat(length - len(each))]) for each in columns]
    return pd.DataFrame(
        {
            at: pd.Series(each, dtype=object if each.dtype.kind in "OU" else None)
            for at, each in enumerate(filled)
        }
    )
