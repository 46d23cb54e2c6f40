"""Training a model on a table, or taking one in, and saving the two together."""
