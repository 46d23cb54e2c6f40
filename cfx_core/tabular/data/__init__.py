"""A table's features: what its columns mean, and records as rows of numbers."""
