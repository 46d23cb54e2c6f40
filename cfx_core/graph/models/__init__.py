"""Runs graph neural networks: the built-in GCN, or any that a user brings."""

from cfx_core.graph.models.gcn import GCN

__all__ = ["GCN"]
