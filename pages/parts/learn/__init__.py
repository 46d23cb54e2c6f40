"""The Learn page: its `steps`, the `lessons` that they compute, and what they draw with."""
