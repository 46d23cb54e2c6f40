"""The tables that hold projects. docs/hosting.md describes them."""

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

projects = Table(
    "cfx_projects",
    metadata,
    Column("id", Text, primary_key=True),
    Column("browser", Text, nullable=False, index=True),
    Column("page", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("changed_at", DateTime, nullable=False),
    Column("is_in_view", Boolean, nullable=False),
    Column("settings_size", Integer, nullable=False),
    Column("settings", Text, nullable=False),
)
files = Table(
    "cfx_project_files",
    metadata,
    Column("project_id", Text, ForeignKey(projects.c.id, ondelete="CASCADE"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("slot", Text, primary_key=True),
    Column("label", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("content", LargeBinary),  # last, so that SQLite reads the other columns without it
)
