"""Counterfactuals for the records of a table. Code outside this package uses only these names."""

from cfx_core.tabular.batch import Batch, BatchInterrupted, explain_batch
from cfx_core.tabular.data.features import LARGEST_NUMBER, Feature
from cfx_core.tabular.data.formulas import Formula
from cfx_core.tabular.data.schema import Schema, suggest_schema
from cfx_core.tabular.data.space import Record
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.fairness import (
    GroupComparison,
    compare_groups,
    deciding_traits,
    group_column,
    traits_in_words,
)
from cfx_core.tabular.features_in_use import features_in_use
from cfx_core.tabular.followups import effort_curve, evaluate, forbidden_changes, working_values
from cfx_core.tabular.methods.epsilon.survey import (
    candidate_table,
    paths_looked_up,
    working_candidates,
)
from cfx_core.tabular.methods.registry import METHODS
from cfx_core.tabular.models.files import load_model
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.question import rules_table
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, TALK_COSTS
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.relaxing import rules_to_relax
from cfx_core.tabular.reporting import report, wording
from cfx_core.tabular.reporting.names import RecordNames
from cfx_core.tabular.results import Change, Result, Tweak
from cfx_core.tabular.robustness.refits import Holds
from cfx_core.tabular.suggestions.suggest import suggest_rules
from cfx_core.tabular.training import examples
from cfx_core.tabular.training.adoption import adopt
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.tabular.training.comparison import compare_models
from cfx_core.tabular.training.defaults import first_row_to_fix, starting_range, usual_target
from cfx_core.tabular.training.quality import hold_out, measure_quality
from cfx_core.tabular.training.saving import is_bundle, load_bundle, save_bundle
from cfx_core.tabular.training.screening import find_column, may_be_classes_or_amounts
from cfx_core.tabular.training.train import KINDS, train

__all__ = [
    "ADDITIVE_COSTS",
    "KINDS",
    "LARGEST_NUMBER",
    "METHODS",
    "TALK_COSTS",
    "Batch",
    "BatchInterrupted",
    "Bundle",
    "Change",
    "Feature",
    "Formula",
    "GroupComparison",
    "Holds",
    "Prediction",
    "Question",
    "Record",
    "RecordNames",
    "Result",
    "Rules",
    "Schema",
    "TabularExplainer",
    "Tweak",
    "adopt",
    "candidate_table",
    "compare_groups",
    "compare_models",
    "deciding_traits",
    "effort_curve",
    "evaluate",
    "examples",
    "explain_batch",
    "features_in_use",
    "find_column",
    "first_row_to_fix",
    "forbidden_changes",
    "group_column",
    "hold_out",
    "is_bundle",
    "load_bundle",
    "load_model",
    "may_be_classes_or_amounts",
    "measure_quality",
    "paths_looked_up",
    "report",
    "rules_table",
    "rules_to_relax",
    "save_bundle",
    "starting_range",
    "suggest_rules",
    "suggest_schema",
    "train",
    "traits_in_words",
    "usual_target",
    "wording",
    "working_candidates",
    "working_values",
]
