"""What is particular to each library: reading its trees, and calling its bare models."""
