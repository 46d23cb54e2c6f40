"""The methods that propose which edges to change."""
