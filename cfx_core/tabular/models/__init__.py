"""Users' models: calling them, reading their trees, and loading them from files."""
