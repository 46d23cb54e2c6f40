"""One module a command: `register` declares its options, and `run` returns its exit code."""
