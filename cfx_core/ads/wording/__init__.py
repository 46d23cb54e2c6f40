"""Advice on a headline's wording, from a model of randomised headline tests."""

from cfx_core.ads.wording.levers import LEVERS, Lever
from cfx_core.ads.wording.model import WordingModel, lift, shipped_model, signed
from cfx_core.ads.wording.plans import Plan, Step, Wishes, find_plans, first_plans
from cfx_core.ads.wording.variants import impressions_needed, rank_variants

__all__ = [
    "LEVERS",
    "Lever",
    "Plan",
    "Step",
    "Wishes",
    "WordingModel",
    "find_plans",
    "first_plans",
    "impressions_needed",
    "lift",
    "rank_variants",
    "shipped_model",
    "signed",
]
