"""A team's own report of ads: reading it, learning from its results, and a worklist."""
