"""The parts of /studies and /rate."""
