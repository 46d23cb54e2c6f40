"""The methods that propose which edges to change. To add one, list its `Method` here."""

from cfx_core.graph.methods.baselines import GNN_EXPLAINER, KEEP_ONE_HOP, RANDOM, REMOVE_ONE_HOP
from cfx_core.graph.methods.cf_gnn import CF_GNN
from cfx_core.graph.methods.exact import EXACT
from cfx_core.graph.methods.method import Method

METHODS: dict[str, Method] = {
    method.name: method
    for method in (EXACT, CF_GNN, RANDOM, KEEP_ONE_HOP, REMOVE_ONE_HOP, GNN_EXPLAINER)
}

__all__ = ["CF_GNN", "EXACT", "METHODS", "Method"]
