"""CFX's own copy of a model's trees, in the form that the searches walk."""
