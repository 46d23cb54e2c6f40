"""CFX's copy of a linear model, and a goal as the sums that it must reach."""
