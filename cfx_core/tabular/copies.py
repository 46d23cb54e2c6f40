"""The models that CFX can read, and so search without calling them."""

from typing import TypeAlias

from cfx_core.tabular.linear.copy import LinearCopy
from cfx_core.tabular.linear.reading import copy_linear
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.trees.copy import TreeCopy, copy_trees

ModelCopy: TypeAlias = TreeCopy | LinearCopy


def copy_model(predictor: Predictor) -> ModelCopy | None:
    """CFX's copy of the model's trees, or of its linear sums. None if it has neither."""
    return copy_trees(predictor) or copy_linear(predictor)
