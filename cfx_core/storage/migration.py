"""The schema's version, and how a new or an older database is brought up to it."""

from sqlalchemy import Column, Connection, Integer, MetaData, Table, func, insert, inspect, select
from sqlalchemy.schema import CreateColumn

from cfx_core.projects import schema as projects
from cfx_core.study import schema as studies

# What users stored opens in every later release: a change to any table needs a new version.
VERSION = 2

_own = MetaData()
version = Table(
    "cfx_schema", _own, Column("version", Integer, primary_key=True, autoincrement=False)
)
SCHEMAS = (_own, studies.metadata, projects.metadata)
# The columns that each version added to tables that were there already.
_NEW_COLUMNS = {
    2: (
        studies.studies.c.browser,
        studies.raters.c.browser,
        studies.raters.c.set_aside_at,
        studies.ratings.c.sequence,
    ),
}


def stored_version(db: Connection) -> int:
    """The version of the tables in `db`, or 0 if it has none. This only reads."""
    if not inspect(db).has_table(version.name):
        return 0
    return db.scalar(select(func.max(version.c.version))) or 0


def migrate(db: Connection) -> None:
    """Bring the tables in `db` up to `VERSION`. The caller keeps other processes out meanwhile."""
    found = stored_version(db)
    if found >= VERSION:
        return
    for added_in, columns in _NEW_COLUMNS.items():
        if 0 < found < added_in:  # a new database gets its tables whole, below
            for column in columns:
                definition = CreateColumn(column).compile(db)
                db.exec_driver_sql(f"ALTER TABLE {column.table.name} ADD COLUMN {definition}")
    for schema in SCHEMAS:
        schema.create_all(db)
    db.execute(version.delete())
    db.execute(insert(version).values(version=VERSION))
