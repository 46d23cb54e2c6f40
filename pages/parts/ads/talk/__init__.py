"""The talk's case study: its synthetic ads, and saved models of its kind."""
