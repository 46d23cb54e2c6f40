"""The tables that hold studies. docs/hosting.md describes them.

A change here needs a new version in `cfx_core.storage.migration`.
"""

from sqlalchemy import (
    BigInteger,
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


def _belongs_to(table: Table, name: str, *, is_key: bool) -> Column:
    parent = ForeignKey(table.c.id, ondelete="CASCADE")
    return Column(name, Integer, parent, nullable=False, primary_key=is_key)


def _text(name: str, *, unique: bool = False) -> Column:
    return Column(name, Text, nullable=False, unique=unique)


studies = Table(
    "cfx_studies",
    metadata,
    Column("id", Integer, primary_key=True),
    _text("rate_key", unique=True),
    _text("results_key", unique=True),
    _text("title"),
    _text("about"),
    Column("size", Integer, nullable=False),
    Column("created_at", DateTime, nullable=False),
    Column("closed_at", DateTime),
    Column("browser", Text),
)
items = Table(
    "cfx_items",
    metadata,
    _belongs_to(studies, "study_id", is_key=True),
    Column("number", Integer, primary_key=True),
    Column("source_row", Integer, nullable=False),
    _text("methods"),
    _text("suggestion"),
)
models = Table(
    "cfx_models",
    metadata,
    _belongs_to(studies, "study_id", is_key=True),
    _text("records"),
    Column("file", LargeBinary),
)
raters = Table(
    "cfx_raters",
    metadata,
    Column("id", Integer, primary_key=True),
    _belongs_to(studies, "study_id", is_key=False),
    _text("rater_key", unique=True),
    _text("name"),
    Column("joined_at", DateTime, nullable=False),
    Column("browser", Text),
    Column("set_aside_at", DateTime),
)
ratings = Table(
    "cfx_ratings",
    metadata,
    _belongs_to(raters, "rater_id", is_key=True),
    Column("item_number", Integer, primary_key=True),
    _text("verdict"),
    _text("blocked"),
    _text("comment"),
    Column("rated_at", DateTime, nullable=False),
    Column("sequence", BigInteger, nullable=False, server_default="0"),
)
