"""Projects: what visitors bring and make, saved as they go."""
