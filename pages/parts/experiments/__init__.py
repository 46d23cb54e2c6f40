"""The pieces of the Experiments page. None imports PyTorch until a graph is to be run."""
