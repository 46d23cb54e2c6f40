"""Stores studies, raters and ratings. Each request needs the secret key from a link.

A results key allows an owner's requests, a rate key allows joining, and a rater key allows one
rater's requests. An unknown key raises `UnknownLink`.
"""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    delete,
    false,
    func,
    insert,
    select,
    update,
)

from cfx_core.errors import InputError
from cfx_core.storage.database import Database, open_database
from cfx_core.study import rows
from cfx_core.study.content import (
    LONGEST_NAME,
    LONGEST_TITLE,
    Draft,
    Invitation,
    Item,
    Past,
    Rater,
    RaterProgress,
    Rating,
    Study,
    Suggestion,
    Vote,
    one_line,
)
from cfx_core.study.schema import items, models, raters, ratings, studies

MOST_RATERS = 1000


class StudyClosed(InputError):
    """The owner has closed the study. It may be reopened."""

    def __init__(self) -> None:
        super().__init__("This study is closed: it takes no more ratings.")


class UnknownLink(InputError):
    """The key opens nothing, or not for this purpose."""

    def __init__(self) -> None:
        super().__init__("No study has this link. It may be cut short, or the study was deleted.")


class Store:
    """The studies in `database`, which is open already or is named by its URL."""

    def __init__(self, database: Database | str) -> None:
        self.database = Database(database) if isinstance(database, str) else database

    # For the host

    def all_studies(self) -> list[Study]:
        """Every study with its keys, oldest first. Only the command line may show these."""
        with self.database.reading() as db:
            return [
                rows.as_study(row) for row in db.execute(select(studies).order_by(studies.c.id))
            ]

    # For owners

    def studies_of(self, browser: str | None) -> list[Study]:
        """The studies made by the browser with this hash, newest first. None has made none."""
        own = select(studies).where(_is_from(studies, browser)).order_by(studies.c.id.desc())
        with self.database.reading() as db:
            return [rows.as_study(row) for row in db.execute(own)]

    def create(
        self, title: str, draft: Draft, browser: str | None = None, past: Past | None = None
    ) -> Study:
        """Store a study, whole or not at all.

        Args:
            title: Its title.
            draft: Its content.
            browser: The hash of the browser that makes it.
            past: What has happened to it, if it comes from a file.

        Returns:
            The study with its new keys.
        """
        past = past or Past(datetime.now(UTC), False, [], [])
        row = rows.of_study(title, draft, browser, past)
        item_rows = [rows.of_item(number, item) for number, item in enumerate(draft.items, 1)]
        kept = {"records": json.dumps(draft.records), "file": draft.model}
        with self.database.writing() as db:
            made = db.execute(insert(studies).values(row).returning(studies)).one()
            db.execute(insert(items).values(study_id=made.id), item_rows)
            db.execute(insert(models).values(study_id=made.id, **kept))
            _insert_past(db, made.id, past)
        return rows.as_study(made)

    def study(self, results_key: str) -> Study:
        """The study that `results_key` opens."""
        with self.database.reading() as db:
            return rows.as_study(_owned(db, results_key))

    def items(self, results_key: str) -> dict[int, Item]:
        """The items of the study that `results_key` opens, by their number."""
        with self.database.reading() as db:
            own = select(items).where(items.c.study_id == _owned(db, results_key).id)
            return {
                row.number: rows.as_item(row) for row in db.execute(own.order_by(items.c.number))
            }

    def raters(self, results_key: str) -> list[Rater]:
        """The raters of the study that `results_key` opens, in order of joining."""
        with self.database.reading() as db:
            return list(_raters(db, _owned(db, results_key).id).values())

    def votes(self, results_key: str, *, with_set_aside: bool = False) -> list[Vote]:
        """The ratings of the study that `results_key` opens, by item and then by rater.

        Those of raters who were set aside are left out, unless `with_set_aside`.
        """
        with self.database.reading() as db:
            study_id = _owned(db, results_key).id
            own = select(ratings).join(raters).where(raters.c.study_id == study_id)
            stored = db.execute(own.order_by(ratings.c.item_number, ratings.c.rater_id)).all()
            team = _raters(db, study_id)  # read last, so that it has everyone who rated
        if not team.keys() >= {row.rater_id for row in stored}:
            raise UnknownLink  # deleted between the two reads
        return [
            rows.as_vote(row, team[row.rater_id])
            for row in stored
            if with_set_aside or not team[row.rater_id].is_set_aside
        ]

    def kept_model(self, results_key: str) -> tuple[dict[int, dict[str, Any]], bytes | None]:
        """The sampled records by their row, and the model's file if one was kept."""
        with self.database.reading() as db:
            row = _found(db, select(models).join(studies), studies.c.results_key, results_key)
        return {int(at): record for at, record in json.loads(row.records).items()}, row.file

    def rename(self, results_key: str, title: str) -> None:
        """Give `title` to the study that `results_key` opens."""
        title = one_line(title, "A title", LONGEST_TITLE)
        with self.database.writing() as db:
            own = update(studies).where(studies.c.id == _owned(db, results_key).id)
            db.execute(own.values(title=title))

    def set_aside(self, results_key: str, rater_key: str, is_set_aside: bool) -> None:
        """Stop counting a rater's ratings in the study of `results_key`, or count them again."""
        with self.database.writing() as db:
            team = select(raters).where(raters.c.study_id == _owned(db, results_key).id)
            rater = _found(db, team, raters.c.rater_key, rater_key)
            own = update(raters).where(raters.c.id == rater.id)
            db.execute(own.values(set_aside_at=rows.now() if is_set_aside else None))

    def set_closed(self, results_key: str, is_closed: bool) -> None:
        """Close or reopen the study that `results_key` opens. A closed one takes no ratings."""
        with self.database.writing() as db:
            own = update(studies).where(studies.c.id == _owned(db, results_key).id)
            db.execute(own.values(closed_at=rows.now() if is_closed else None))

    def delete(self, results_key: str) -> None:
        """Delete the study that `results_key` opens, with its raters, ratings and model."""
        with self.database.erasing() as db:
            db.execute(delete(studies).where(studies.c.id == _owned(db, results_key).id))

    # For raters

    def invitation(self, rate_key: str) -> Invitation:
        """What a rater may see of the study that `rate_key` opens."""
        with self.database.reading() as db:
            return rows.as_invitation(_found(db, select(studies), studies.c.rate_key, rate_key))

    def raters_at(self, rate_key: str, browser: str | None) -> list[Rater]:
        """Those who joined the study of `rate_key` from the browser with this hash."""
        with self.database.reading() as db:
            study_id = _found(db, select(studies), studies.c.rate_key, rate_key).id
            own = select(raters.c.id).where(
                raters.c.study_id == study_id, _is_from(raters, browser)
            )
            ids = set(db.scalars(own))
            return [rater for at, rater in _raters(db, study_id).items() if at in ids]

    def join(self, rate_key: str, name: str, browser: str | None = None) -> str:
        """Add a rater to a study.

        Args:
            rate_key: The key of the study's rating link.
            name: The rater's name.
            browser: The hash of their browser.

        Returns:
            The key of their personal link.
        """
        row = {"name": one_line(name, "A name", LONGEST_NAME), "rater_key": rows.new_key()}
        with self.database.writing() as db:
            study = _found(db, select(studies), studies.c.rate_key, rate_key)
            if study.closed_at:
                raise StudyClosed
            team = db.execute(select(func.count()).where(raters.c.study_id == study.id))
            if team.scalar_one() >= MOST_RATERS:
                raise InputError(f"This study is full: it takes {MOST_RATERS:,} raters.")
            db.execute(
                insert(raters).values(
                    study_id=study.id, joined_at=rows.now(), browser=browser, **row
                )
            )
        return row["rater_key"]

    def progress_of(self, rater_key: str) -> RaterProgress:
        """The study, the name and the rated items of the rater with `rater_key`."""
        with self.database.reading() as db:
            place = select(studies, raters.c.name, raters.c.id.label("rater_id")).join(raters)
            row = _found(db, place, raters.c.rater_key, rater_key)
            own = select(ratings.c.item_number, ratings.c.sequence)
            rated = db.execute(own.where(ratings.c.rater_id == row.rater_id)).all()
        last_sequence = max((each.sequence for each in rated), default=0)
        numbers = {each.item_number for each in rated}
        return RaterProgress(rows.as_invitation(row), row.name, numbers, last_sequence)

    def view(self, rater_key: str, number: int) -> tuple[Suggestion, Rating | None]:
        """Item `number`'s suggestion, and its rating by the rater with `rater_key`, if any."""
        with self.database.reading() as db:
            row = _item_for(db, rater_key, number)
            own = (ratings.c.rater_id == row.rater_id, ratings.c.item_number == number)
            rating = db.execute(select(ratings).where(*own)).first()
        return rows.as_suggestion(row), rows.as_rating(rating) if rating else None

    def rate(self, rater_key: str, number: int, rating: Rating, sequence: int = 0) -> None:
        """Store a rating, in place of an earlier one of that item by that rater.

        Args:
            rater_key: The rater's key.
            number: The item's number.
            rating: The rating.
            sequence: From a sender that may repeat itself, a number that grows with each rating
                given. A repeat, or a rating that a later one has overtaken, then changes nothing.
        """
        with self.database.writing() as db:
            item = _item_for(db, rater_key, number)
            if item.closed_at:
                raise StudyClosed
            rating = rating.checked(rows.as_suggestion(item))
            row = rows.of_rating(item.rater_id, number, rating, rows.now()) | {"sequence": sequence}
            is_later = ratings.c.sequence < sequence if sequence else None
            db.execute(self.database.upsert(ratings, row, only_if=is_later))


def open_store() -> Store:
    """The studies in the process's one database, at the configured address."""
    return Store(open_database())


def _found(db: Connection, query: Select, column: Column, key: str) -> Any:
    is_key = key.isascii() and key.isalnum()
    row = db.execute(query.where(column == key)).first() if is_key else None
    if row is None:
        raise UnknownLink
    return row


def _is_from(table: Table, browser: str | None) -> ColumnElement[bool]:
    return table.c.browser == browser if browser else false()


def _owned(db: Connection, results_key: str) -> Any:
    return _found(db, select(studies), studies.c.results_key, results_key)


def _item_for(db: Connection, rater_key: str, number: int) -> Any:
    query = (
        select(items.c.suggestion, studies.c.closed_at, raters.c.id.label("rater_id"))
        .select_from(raters.join(studies).join(items))
        .where(items.c.number == number)
    )
    return _found(db, query, raters.c.rater_key, rater_key)


def _raters(db: Connection, study_id: int) -> dict[int, Rater]:
    team = db.execute(select(raters).where(raters.c.study_id == study_id).order_by(raters.c.id))
    return {row.id: rows.as_rater(row, number) for number, row in enumerate(team, 1)}


def _insert_past(db: Connection, study_id: int, past: Past) -> None:
    ids = {}
    for rater in past.raters:
        joining = insert(raters).values(study_id=study_id, **rows.of_rater(rater))
        ids[rater] = db.execute(joining.returning(raters.c.id)).scalar_one()
    if past.votes:
        given = [
            rows.of_rating(ids[vote.rater], vote.item, vote.rating, vote.time)
            for vote in past.votes
        ]
        db.execute(insert(ratings), given)
