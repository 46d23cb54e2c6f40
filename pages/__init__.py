"""One thin script a page: read widgets, call the engine, draw."""
