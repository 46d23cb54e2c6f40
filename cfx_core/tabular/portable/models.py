"""Turns the models that CFX trains into their portable form, and that into scikit-learn's again.

The form has a `recipe`, which is the kind and settings of each part, and what the parts `learnt`.
Reading a model takes only its attributes, so it also works on those in a skops file.
"""

from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn import (
    calibration,
    compose,
    ensemble,
    impute,
    linear_model,
    neural_network,
    pipeline,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import BaseEstimator

from cfx_core import guards
from cfx_core.tabular.portable import encoders, smooth, trees
from cfx_core.tabular.portable.stand_ins import Learnt, NotPortableError, inputs_of, require
from cfx_core.tabular.training.smooth_models import NetworkClassifier, NetworkRegressor

_PREDICTS_AS_USUAL: dict[str, list[Any]] = {
    **{name: [None] for name in ("drop", "func", "transformer_weights")},
    **{name: [None] for name in ("min_frequency", "max_categories")},
    **{name: [False, "deprecated"] for name in ("add_indicator", "break_ties", "probability")},
    **{name: [True] for name in ("with_mean", "with_std")},
    "activation": ["relu"],
    "decision_function_shape": ["ovr"],
    "dtype": [np.float64],
    "kernel": ["rbf"],
    "loss": ["log_loss", "squared_error"],
    "method": ["sigmoid"],
    "missing_values": [np.nan],
    "multi_class": ["auto", "deprecated"],
    "solver": ["auto", "adam", "lbfgs"],
}


def portable_form(model: Any) -> dict[str, Any]:
    """A fitted `model` as plain values and arrays.

    Raises:
        NotPortableError: If it has a part or setting that the form does not hold.
    """
    try:
        return {"recipe": _recipe(model), "learnt": _read(model)}
    except AttributeError as error:  # not fitted, or by a scikit-learn that kept other attributes
        raise NotPortableError(str(error)) from error


def rebuild(form: dict[str, Any]) -> Any:
    """The fitted scikit-learn model that a `portable_form` describes. Its arrays are checked."""
    model = _unfitted(form["recipe"])
    _restore(model, form["learnt"])
    return model


def _recipe(value: Any) -> Any:
    """The settings of an estimator, which may hold others."""
    if type(value) in (list, tuple):
        return type(value)(map(_recipe, value))
    library = type(value).__module__.partition(".")[0]
    if library in ("builtins", "numpy", "pandas"):
        require(
            not (callable(value) or isinstance(value, slice | np.random.RandomState)), "a setting"
        )
        return value
    name = type(value).__name__
    require(name in _KINDS and library in ("sklearn", "cfx_core"), name)
    require("_sklearn_output_config" not in vars(value), "set_output")
    kind, own = _KINDS[name], vars(value)
    for setting in own.keys() - kind.settings:
        require(_can_be_left_out(value, setting), f"{name}'s {setting}")
    settings = {each: _recipe(own[each]) for each in kind.settings if each in own}
    return {"estimator": name, "settings": settings}


def _can_be_left_out(estimator: Any, setting: str) -> bool:
    value = vars(estimator)[setting]
    if isinstance(estimator, BaseEstimator):
        parameter = signature(type(estimator)).parameters.get(setting)
        return parameter is None or repr(value) == repr(parameter.default)
    # A file's scikit-learn had defaults of its own, so only what shapes predictions is compared.
    usual = _PREDICTS_AS_USUAL.get(setting)
    return usual is None or repr(value) in map(repr, usual)


def _unfitted(recipe: Any) -> Any:
    if type(recipe) in (list, tuple):
        return type(recipe)(map(_unfitted, recipe))
    if not (isinstance(recipe, dict) and "estimator" in recipe):
        return recipe
    kind, settings = _KINDS[recipe["estimator"]], recipe["settings"]
    require({*settings} <= {*kind.settings}, "its settings")
    return kind.make(**{name: _unfitted(each) for name, each in settings.items()})


def _read(model: Any) -> Learnt:
    require(type(model).__name__ in _KINDS, type(model).__name__)
    return _KINDS[type(model).__name__].read(model)


def _restore(model: Any, learnt: Learnt) -> None:
    _KINDS[type(model).__name__].restore(model, learnt)


def _read_pipeline(model: Any) -> Learnt:
    return {"steps": [_read(step) for _, step in model.steps]}


def _restore_pipeline(model: Any, learnt: Learnt) -> None:
    for (_, step), own in zip(model.steps, learnt["steps"], strict=True):
        _restore(step, own)


def _read_columns(model: Any) -> Learnt:
    parts = {}
    for name, step, _ in model.transformers_:
        columns = list(model._transformer_to_input_indices[name])
        # A fitted "passthrough" is a FunctionTransformer. `_recipe` has refused any other.
        if columns and type(step).__name__ not in ("str", "FunctionTransformer"):
            parts[name] = {"columns": columns, "learnt": _read(step)}
    return inputs_of(model) | {"parts": parts}


def _restore_columns(model: Any, learnt: Learnt) -> None:
    guards.COLUMNS.check(learnt["width"])
    examples = [np.zeros(1)] * learnt["width"]
    for part in learnt["parts"].values():
        first_step = part["learnt"].get("steps", [part["learnt"]])[0]
        for at, values in zip(part["columns"], first_step["examples"], strict=True):
            examples[at] = values
    encoders.fit_on_examples(model, learnt | {"examples": examples})
    for name, part in learnt["parts"].items():
        _restore(model.named_transformers_[name], part["learnt"])


class _Kind(NamedTuple):
    make: type
    read: Callable[[Any], Learnt]
    restore: Callable[[Any, Learnt], None]
    settings: list[str]  # that are stored; a model must have the default of any other


def _kinds(*classes: type, read: Any, restore: Any, settings: str) -> dict[str, _Kind]:
    return {each.__name__: _Kind(each, read, restore, settings.split()) for each in classes}


_TREE_SETTINGS = "max_depth max_features max_leaf_nodes min_samples_leaf min_samples_split"
# Files hold these names: add to them, and never take one away.
_KINDS = {
    **_kinds(pipeline.Pipeline, read=_read_pipeline, restore=_restore_pipeline, settings="steps"),
    **_kinds(
        compose.ColumnTransformer,
        read=_read_columns,
        restore=_restore_columns,
        settings="transformers remainder verbose_feature_names_out",
    ),
    **_kinds(
        preprocessing.OneHotEncoder,
        read=encoders.read_encoder,
        restore=encoders.fit_on_examples,
        settings="categories handle_unknown max_categories sparse_output",
    ),
    **_kinds(
        preprocessing.OrdinalEncoder,
        read=encoders.read_encoder,
        restore=encoders.fit_on_examples,
        settings="categories handle_unknown unknown_value encoded_missing_value",
    ),
    **_kinds(
        impute.SimpleImputer,
        read=encoders.read_imputer,
        restore=encoders.fit_on_examples,
        settings="strategy keep_empty_features",
    ),
    **_kinds(
        preprocessing.StandardScaler,
        read=encoders.read_scaler,
        restore=encoders.restore_scaler,
        settings="",
    ),
    **_kinds(
        tree.DecisionTreeClassifier,
        tree.DecisionTreeRegressor,
        read=trees.read_forest,
        restore=trees.restore_forest,
        settings=f"{_TREE_SETTINGS} random_state",
    ),
    **_kinds(
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
        read=trees.read_forest,
        restore=trees.restore_forest,
        settings=f"{_TREE_SETTINGS} n_estimators max_samples n_jobs warm_start random_state",
    ),
    **_kinds(
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
        read=trees.read_boosting,
        restore=trees.restore_boosting,
        settings="max_iter learning_rate max_depth max_leaf_nodes min_samples_leaf "
        "early_stopping warm_start random_state",
    ),
    **_kinds(
        linear_model.LogisticRegression,
        read=smooth.read_linear,
        restore=smooth.restore_linear,
        settings="max_iter",
    ),
    **_kinds(
        linear_model.Ridge, read=smooth.read_linear, restore=smooth.restore_linear, settings=""
    ),
    **_kinds(svm.SVC, svm.SVR, read=smooth.read_svm, restore=smooth.restore_svm, settings=""),
    **_kinds(
        calibration.CalibratedClassifierCV,
        read=smooth.read_calibrated_svm,
        restore=smooth.restore_calibrated_svm,
        settings="estimator cv ensemble",
    ),
    **_kinds(
        compose.TransformedTargetRegressor,
        read=smooth.read_scaled_svm,
        restore=smooth.restore_scaled_svm,
        settings="regressor transformer",
    ),
    **_kinds(
        NetworkClassifier,
        NetworkRegressor,
        neural_network.MLPClassifier,
        neural_network.MLPRegressor,
        read=smooth.read_network,
        restore=smooth.restore_network,
        settings="hidden_layer_sizes alpha learning_rate_init max_iter random_state",
    ),
}
