"""The pieces of the record page."""
