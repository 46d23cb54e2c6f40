"""Counterfactuals for nodes of a graph."""
