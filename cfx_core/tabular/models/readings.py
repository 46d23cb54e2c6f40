"""Settles what a model's file does not say about its columns, or refuses and names the column."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cfx_core.errors import InputError, listing
from cfx_core.tables.per_cent import as_fractions
from cfx_core.tabular.data.features import ANOTHER
from cfx_core.tabular.models.checks import best_reading, fit_to_outcomes, thresholds_by_column
from cfx_core.tabular.models.libraries.boosters import BoosterModel
from cfx_core.tabular.models.libraries.catboost_file import CatBoostFile
from cfx_core.tabular.models.libraries.catboost_models import hashes_of
from cfx_core.tabular.models.model import Model, Outputs

_ROWS = 5000  # of the table, as evidence
_ASK_FOR_OUTCOMES = "The table's outcomes can settle it: choose their column, or pass `outcomes=`."
_MARKERS = [
    sign * (10.0**digits - 1) for digits in range(2, 10) for sign in (-1, 1)
]  # -999 and so on
_USUAL_NUMBERS = [0.0, -1.0]  # which may mark empty cells too, but seldom do


def settle_xgboost(model: Model, frame: pd.DataFrame, outcomes: pd.Series | None) -> None:
    """An XGBoost Booster does not keep its `missing=`, nor before 3.1 its categories' names."""
    booster = model.estimator
    if not (isinstance(booster, BoosterModel) and booster.is_xgboost):
        return
    if hasattr(booster, "feature_names_in_"):  # trained on a frame, so perhaps on pandas' codes
        for at in [at for at, names in model.columns.codes.items() if not names]:
            _settle_codes(model, at, frame, outcomes)
    _settle_marker(model, booster, frame, outcomes)


def _settle_codes(model: Model, at: int, frame: pd.DataFrame, outcomes: pd.Series | None) -> None:
    """Whether the trees know a column's values 1, 2, 3 as they are, or by their ranks 0, 1, 2."""
    assert model.ensemble is not None
    column = frame[model.columns.names[at]]
    if not is_numeric_dtype(column):
        raise InputError(
            f"The model's file does not say which category of '{column.name}' has which code. "
            "Train it with XGBoost 3.1 or later, or in Python give it its pandas categories."
        )
    values = np.unique(column.dropna()).tolist()
    used = {
        code
        for tree in model.ensemble.trees
        for node, codes in tree.left_codes.items()
        if tree.column[node] == at
        for code in codes.tolist()
    }
    readings, outputs = [None, values], []
    for categories in readings:
        model.columns.set_codes(at, categories)
        outputs.append(_outputs(model, frame))
    best = best_reading(model, outputs, _evidence(outcomes))
    explains_splits = [used <= set(values), used <= set(range(len(values)))]
    if best is None and sum(explains_splits) == 1:
        best = explains_splits.index(True)
    if best is None:
        raise InputError(
            f"The model's file does not say whether it knows the categories of '{column.name}' by "
            f"their values or by their codes 0, 1, 2... {_ASK_FOR_OUTCOMES}"
        )
    model.columns.set_codes(at, readings[best])


def _settle_marker(
    model: Model, booster: BoosterModel, frame: pd.DataFrame, outcomes: pd.Series | None
) -> None:
    """Whether the model takes some number of the table, such as -999, for an empty cell."""
    suspects = _suspected_markers(model, frame)
    if outcomes is not None:
        suspects |= {usual: [] for usual in _USUAL_NUMBERS}
    as_numbers = _outputs(model, frame)
    for marker, names in suspects.items():
        booster.missing = marker
        best = best_reading(model, [as_numbers, _outputs(model, frame)], _evidence(outcomes))
        if best == 1:
            return
        if best is None and names:
            raise InputError(
                f"The model's file does not say whether {marker:g} in {listing(names)} is a number "
                f"or marks an empty cell. If it marks one, empty those cells. {_ASK_FOR_OUTCOMES}"
            )
    booster.missing = np.nan


def _suspected_markers(model: Model, frame: pd.DataFrame) -> dict[float, list[Hashable]]:
    """Numbers such as -999 -> the columns where they lie far from the rest, unlike the age 99."""
    suspects, real_numbers = defaultdict(list), set()
    for name, thresholds in thresholds_by_column(model).items():
        if not is_numeric_dtype(frame[name]) or frame[name].nunique() < 2:
            continue
        values = np.unique(frame[name].dropna().to_numpy(float))
        for marker, others in ((values[0], values[1:]), (values[-1], values[-2::-1])):
            nearest = others[0]
            if marker in _MARKERS and abs(marker - nearest) > others.std():
                suspects[marker].append(name)
                # XGBoost puts a threshold here only if it has seen the marker as a number.
                between = [[max(marker, nearest)], [(marker + nearest) / 2]]
                if np.isclose(thresholds, between, rtol=1e-6, atol=1e-30).any():
                    real_numbers.add(marker)
    return {marker: names for marker, names in suspects.items() if marker not in real_numbers}


def in_models_spellings(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with its categories as a CatBoost file knows them.

    The file holds no names, and takes any other spelling for a category that it has never seen.
    """
    if not isinstance(model.estimator, CatBoostFile):
        return frame
    frame = frame.copy(deep=False)
    positions = {model.columns.names[at]: at for at in model.estimator.get_cat_feature_indices()}
    if with_gaps := [name for name in positions if frame[name].isna().any()]:
        raise InputError(
            f"CatBoost takes no empty cells among the categories of {listing(with_gaps)}. Fill "
            "them with the word that the model was trained on."
        )
    for name, at in positions.items():
        frame[name] = _spelling_that_matters(model, frame, name)
        if model.estimator.lacks_all(at, hashes_of(frame[name].unique()).values()):
            raise InputError(
                f"In the table, '{name}' holds {listing(frame[name].unique())}, and the model "
                "knows none of these. Write its categories as the model got them."
            )
    return frame


def _spelling_that_matters(model: Model, frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """The column, spelt so that the model tells it from a category that it has never seen."""

    def outputs_with(values: Any) -> Outputs:
        changed = frame.copy(deep=False)
        changed[name] = values
        return _outputs(model, changed)

    never_seen = outputs_with(ANOTHER)
    for spelling in _spellings(frame[name]):
        if best_reading(model, [never_seen, outputs_with(spelling)], None) is None:
            return spelling
    return frame[name]


def _spellings(column: pd.Series) -> Iterator[pd.Series]:
    """As CFX has read it, and as another program may have: True as text, " yes", or 01 as 1."""
    text = column.astype(str)
    yield from (column, text, " " + text)
    if text.str.isdecimal().all():
        yield text.map(int)


def in_models_units(model: Model, frame: pd.DataFrame, outcomes: pd.Series | None) -> pd.DataFrame:
    """`frame`, with its per cent columns as fractions (12% as 0.12) if the model learnt them so."""
    scales, per_cent = _scales_by_thresholds(model, frame), _per_cent_columns(model, frame)
    for name, scale in scales.items():
        if scale != 1 and not (name in per_cent and scale < 1):
            raise _other_units(name, scale)
    fractions = [name for name in per_cent if scales.get(name, 1) < 1]
    # One program read the whole file, so what holds for one per cent column holds for the rest.
    unsettled = [name for name in per_cent if name not in scales]
    if unsettled and len(settled := {scales[name] for name in per_cent if name in scales}) == 1:
        fractions += unsettled if settled.pop() < 1 else []
    elif unsettled:
        tables = [as_fractions(frame, fractions), as_fractions(frame, fractions + unsettled)]
        best = best_reading(model, [_outputs(model, each) for each in tables], _evidence(outcomes))
        if best is None:
            raise InputError(
                f"CFX cannot tell whether the model takes 12% in {listing(unsettled)} as 12 or as "
                f"0.12. Write the column as plain numbers, as the model got it. {_ASK_FOR_OUTCOMES}"
            )
        fractions += unsettled if best == 1 else []
    return as_fractions(frame, fractions)


def require_same_units(model: Model, frame: pd.DataFrame) -> None:
    """Refuse a file's per cent column, read as 12, where the model's trees expect 0.12."""
    per_cent = _per_cent_columns(model, frame)
    scales = _scales_by_thresholds(model, frame) if per_cent else {}
    for name in per_cent:
        if scales.get(name, 1) != 1:
            raise _other_units(name, scales[name])


def _per_cent_columns(model: Model, frame: pd.DataFrame) -> list[Hashable]:
    numbers = set(model.columns.names) - set(model.columns.categories)
    per_cent = frame.attrs.get("percent_columns", [])
    return [name for name in per_cent if name in numbers and is_numeric_dtype(frame[name])]


def _scales_by_thresholds(model: Model, frame: pd.DataFrame) -> dict[Hashable, float]:
    """Column -> 1, 0.01 or 100: what to multiply it by so that the trees' splits fall among it.

    A column is left out unless one of the three clearly does best.
    """
    scales = {}
    for name, thresholds in thresholds_by_column(model).items():
        if is_numeric_dtype(frame[name]):
            values = np.unique(frame[name].dropna().to_numpy(float))
            cuts = {scale: _gaps_cut(values * scale, thresholds) for scale in (1, 0.01, 100)}
            best, second, _ = sorted(cuts, key=cuts.__getitem__, reverse=True)
            if cuts[best] > 3 * max(cuts[second], 1):
                scales[name] = best
    return scales


def _other_units(name: Hashable, scale: float) -> InputError:
    own, models = ("12", "0.12") if scale < 1 else ("0.12", "12")
    return InputError(
        f"The model learnt '{name}' in other units: where the table has {own}, it expects {models}."
    )


def _gaps_cut(values: np.ndarray, thresholds: np.ndarray) -> int:
    """How many of the gaps between the sorted `values` have a threshold in them."""
    gaps = np.unique(values.searchsorted(thresholds, side="right"))
    return int(((gaps > 0) & (gaps < len(values))).sum())


def accuracy_in_words(model: Model, frame: pd.DataFrame, outcomes: pd.Series) -> str:
    """How well the model predicts the table. Refuses one that does no better than guessing."""
    rows = _evidence(outcomes).count()
    part = f"its {rows:,} rows" if rows == len(frame) else f"{rows:,} of its rows"
    return f"{fit_to_outcomes(model, _outputs(model, frame), _evidence(outcomes))} ({part})"


def _outputs(model: Model, frame: pd.DataFrame) -> Outputs:
    return model.outputs(model.columns.respelt(_evidence(frame)))


def _evidence(table: Any) -> Any:
    """Rows from all over the table; the same ones of its features and of its outcomes."""
    return None if table is None else table.iloc[:: 1 + len(table) // _ROWS]
