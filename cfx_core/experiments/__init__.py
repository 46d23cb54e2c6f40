"""The talk's experiments, on the examples or on any table or graph."""
