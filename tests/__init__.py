"""A real package, because textstat installs one called `tests` that would hide a plain folder."""
