"""Counterfactuals for records of a table."""
