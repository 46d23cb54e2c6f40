"""The database that holds studies and projects: SQLite by default, or PostgreSQL."""
