"""The pieces of the page that explains a node. Only `view` loads without PyTorch."""
