"""Runs graph neural networks: the built-in GCN, or any that a user brings."""
