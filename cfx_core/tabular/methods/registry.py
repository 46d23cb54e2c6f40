"""Every method, by name. To add one, write its class in a folder of its own and list it here."""

from cfx_core.tabular.copies import ModelCopy
from cfx_core.tabular.linear.copy import LinearCopy
from cfx_core.tabular.methods.base import Method
from cfx_core.tabular.methods.black_box.method import PlainSearch
from cfx_core.tabular.methods.epsilon.method import FeatureTweaking
from cfx_core.tabular.methods.exact.method import ExactSearch
from cfx_core.tabular.methods.learnt.method import Generative, Reinforcement
from cfx_core.tabular.methods.linear.method import LinearSearch

# A model's default is the first of these that suits it.
METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (ExactSearch, FeatureTweaking, PlainSearch, Reinforcement, Generative)
}


def methods_for(copy: ModelCopy | None) -> dict[str, type[Method]]:
    """`METHODS`, with the exact search that reads this kind of model."""
    return METHODS | {LinearSearch.name: LinearSearch} if isinstance(copy, LinearCopy) else METHODS
