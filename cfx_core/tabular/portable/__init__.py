"""Models, tables and settings as plain arrays and JSON, which depend on no library's version."""
