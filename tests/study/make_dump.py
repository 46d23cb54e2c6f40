"""Write the dump of a new schema version, once: `python -m tests.study.make_dump`.

It holds version 1's study as today's CFX stores it, with a third rater who is set aside.
test_migration.py opens every dump in this folder.
"""

import sqlite3
from contextlib import closing
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from cfx_core.storage.migration import VERSION
from cfx_core.study.content import Draft
from cfx_core.study.store import Store
from cfx_core.study.stored_model import kept_bundle
from cfx_core.tabular import save_bundle
from tests.study.helpers import HELPFUL
from tests.study.test_migration import DUMPS, restore


def copy_study(old, new):
    (study,) = old.all_studies()
    key = study.results_key
    records, file = old.kept_model(key)
    save_bundle(kept_bundle(study.about, file), model := BytesIO())
    content = Draft(study.about, list(old.items(key).values()), records, model.getvalue())
    copy = new.create(f"Test data, version {VERSION}", content, "0" * 64)
    for vote in old.votes(key):
        new.rate(new.join(copy.rate_key, vote.rater.name, "1" * 64), 1, vote.rating, sequence=1)
    third = new.join(copy.rate_key, "Rater")
    new.rate(third, 1, HELPFUL)
    new.set_aside(copy.results_key, third, True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        restore(f"sqlite:///{folder}/old", DUMPS[0])
        old, new = Store(f"sqlite:///{folder}/old"), Store(f"sqlite:///{folder}/new")
        copy_study(old, new)
        old.database.close()
        new.database.close()
        with closing(sqlite3.connect(f"{folder}/new")) as connection:
            statements = list(connection.iterdump())
    heading = f"-- A study as schema version {VERSION} stores it. Made-up data; never remake it."
    with Path(__file__).with_name(f"version-{VERSION}.sql").open("x", encoding="utf-8") as dump:
        print(heading, *statements, sep="\n", file=dump)
