"""The store, on SQLite and on PostgreSQL."""

import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import create_engine, func, select, update

from cfx_core.errors import InputError
from cfx_core.storage import database, migration
from cfx_core.storage.database import StorageError
from cfx_core.study import schema
from cfx_core.study import store as store_module
from cfx_core.study.content import Rating, Verdict
from cfx_core.study.rating_session import RatingSession
from cfx_core.study.store import Store, UnknownLink
from tests.study.helpers import HELPFUL, MARKUP, NEUTRAL, blocked, draft, rate_all, request

# Closing a database's file in this process would drop SQLite's locks on it.
READING_PROCESS = (
    "import sys; [sys.stdout.buffer.write(open(f, 'rb').read()) for f in sys.argv[1:]]"
)
# 30 raters at once. Each prints a rating once it is confirmed.
RATING_PROCESS = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from cfx_core.study.content import Rating, Verdict
from cfx_core.study.store import Store

store = Store(sys.argv[1])

def rate(name):
    key = store.join(sys.argv[2], name)
    for number in range(1, 101):
        store.rate(key, number, Rating(Verdict.HELPFUL, (), f"{name}:{number}"))
        os.write(1, f"{name}:{number}\\n".encode())

list(ThreadPoolExecutor(30).map(rate, map(str, range(30))))
"""


def test_a_study_reads_back_as_it_was_made_after_a_restart(store, url):
    made = draft()
    study = store.create(f" {MARKUP} ", made)
    key = rate_all(store, study, "Zoë'); --", [blocked("images"), None, NEUTRAL])
    store.database.close()

    store = Store(url)
    assert store.study(study.results_key) == study
    assert (study.title, study.about) == (MARKUP, made.about)
    assert list(store.items(study.results_key).values()) == made.items
    assert store.view(key, 1) == (made.items[0].suggestion, blocked("images"))
    assert (store.progress_of(key).name, store.progress_of(key).rated) == ("Zoë'); --", {1, 3})
    store.database.close()


def test_namesakes_stay_apart_and_see_only_their_own_ratings(store):
    study = store.create("Study", draft())
    first = rate_all(store, study, "Sam", [HELPFUL])
    second = rate_all(store, study, "Sam", [])
    assert store.view(second, 1)[1] is None
    store.rate(second, 1, NEUTRAL)
    store.rate(second, 1, blocked("links"))
    assert store.view(first, 1)[1] == HELPFUL
    assert [(vote.rater.label, vote.rating) for vote in store.votes(study.results_key)] == [
        ("Sam (#1)", HELPFUL),
        ("Sam (#2)", blocked("links")),
    ]


def test_a_key_opens_its_own_study_for_its_own_purpose_only(store):
    study, other = store.create("One", draft(1)), store.create("Other", draft(2))
    rater = rate_all(store, study, "Sam", [HELPFUL])
    rate_all(store, other, "Kim", [NEUTRAL, NEUTRAL])
    assert [vote.rating for vote in store.votes(study.results_key)] == [HELPFUL]
    with pytest.raises(UnknownLink):
        store.set_aside(other.results_key, rater, True)
    owners = [store.study, store.items, store.votes, store.raters, store.kept_model, store.delete]
    owners += [lambda key: store.rename(key, "New"), lambda key: store.set_aside(key, rater, True)]
    for key in (study.rate_key, rater, study.results_key[:-1], "", "%", "\0", "1"):
        for ask in [*owners, lambda key: store.set_closed(key, True)]:
            with pytest.raises(UnknownLink):
                ask(key)
    for key, number in ((study.rate_key, 1), (study.results_key, 1), (rater, 2), (rater, 0)):
        with pytest.raises(UnknownLink):
            store.rate(key, number, HELPFUL)


def test_closing_stops_ratings_and_deleting_leaves_nothing(store):
    kept, study = store.create("Kept", draft(2)), store.create("Study", draft())
    rate_all(store, kept, "Kim", [HELPFUL])
    key = rate_all(store, study, "Sam", [HELPFUL])
    store.set_closed(study.results_key, True)
    for ask in (lambda: store.rate(key, 2, HELPFUL), lambda: store.join(study.rate_key, "Al")):
        with pytest.raises(InputError, match="closed"):
            ask()
    store.set_closed(study.results_key, False)
    store.rate(key, 2, HELPFUL)

    store.delete(study.results_key)
    with store.database.reading() as db:
        tables = [schema.studies, schema.items, schema.models, schema.raters, schema.ratings]
        counts = [db.scalar(select(func.count()).select_from(table)) for table in tables]
    assert counts == [1, 2, 1, 1, 1]
    with pytest.raises(UnknownLink):
        store.progress_of(key)


def test_what_is_typed_is_checked(store, monkeypatch):
    study = store.create("Study", draft())
    key = store.join(study.rate_key, "  Sam\n\0L\x9bee ")
    store.rate(key, 1, Rating(Verdict.HELPFUL, ("links",), " a\0\ud83d\nb 👍 "))
    assert store.progress_of(key).name == "Sam Lee"
    assert store.view(key, 1)[1] == Rating(Verdict.HELPFUL, (), "a\nb 👍")
    monkeypatch.setattr(store_module, "MOST_RATERS", 1)
    refusals = {
        "A name is needed": lambda: store.join(study.rate_key, " "),
        "60 characters, not 61": lambda: store.join(study.rate_key, "n" * 61),
        "is full": lambda: store.join(study.rate_key, "Kim"),
        "100 characters": lambda: store.create("t" * 101, draft()),
        "1,000 characters": lambda: store.rate(key, 2, Rating(Verdict.HELPFUL, (), "c" * 1001)),
        "Tick the change": lambda: store.rate(key, 2, blocked("not among the changes")),
    }
    for message, ask in refusals.items():
        with pytest.raises(InputError, match=message):
            ask()
    assert store.progress_of(key).rated == {1}


def test_a_sitting_skips_goes_back_and_resumes(store):
    key = store.join(store.create("Study", draft(4)).rate_key, "Sam")
    sitting = RatingSession(store, key)
    requests = [(1, HELPFUL), (1, HELPFUL), (2, None, 1), (3, HELPFUL), (4, None, -1), (3, NEUTRAL)]
    shown = []
    for action in [*requests, (4, HELPFUL)]:
        sitting.receive(request(*action))
        shown.append(sitting.number)
    assert shown == [2, 2, 3, 4, 3, 4, 5]
    assert [store.view(key, n)[1] for n in (1, 2, 3, 4)] == [HELPFUL, None, NEUTRAL, HELPFUL]
    sitting.resume()
    assert sitting.number == 2


def test_a_late_repeat_changes_nothing(store):
    study = store.create("Study", draft())
    key = store.join(study.rate_key, "Sam")
    early, late = request(1, HELPFUL), request(1, NEUTRAL)
    for sent in (early, early, late, early):
        sitting = RatingSession(store, key)
        sitting.receive(sent)
        assert sitting.answered == sent.id
    assert [vote.rating for vote in store.votes(study.results_key)] == [NEUTRAL]
    assert store.progress_of(key).last_sequence == late.ratings[0].sequence


def test_waiting_ratings_outlast_a_closed_study_and_a_bad_one_holds_none_back(store):
    study = store.create("Study", draft())
    sitting = RatingSession(store, store.join(study.rate_key, "Sam"), 1)
    waiting = request(1, blocked()).ratings + request(2, HELPFUL).ratings
    sent = replace(request(2, step=1), ratings=waiting)
    store.set_closed(study.results_key, True)
    sitting.receive(sent)
    assert sitting.answered != sent.id
    store.set_closed(study.results_key, False)
    sitting.receive(sent)
    assert (sitting.answered, store.progress_of(sitting.key).rated) == (sent.id, {2})
    assert "suggestion 1 was not saved" in sitting.problem


def test_a_browser_finds_only_its_own_studies_and_raters(store):
    first, second, _, nobodys = (
        store.create("Study", draft(), browser) for browser in ("mine", "mine", "other", None)
    )
    store.rename(first.results_key, " Spring\nads ")
    assert store.studies_of("mine") == [second, replace(first, title="Spring ads")]
    for name, browser in {"Al": None, "Kim": "other", "Sam": "mine"}.items():
        store.join(nobodys.rate_key, name, browser)
    assert [rater.label for rater in store.raters_at(nobodys.rate_key, "mine")] == ["Sam (#3)"]
    assert store.raters_at(first.rate_key, "mine") == []
    assert store.studies_of(None) == store.raters_at(nobodys.rate_key, None) == []


def test_a_deleted_study_leaves_no_names_or_comments_in_any_file(own_store, tmp_path):
    """Its rows are mixed with another study's, and move between pages as comments grow."""
    studies = {word: own_store.create(word, draft(30)) for word in ("SECRET", "public")}
    team = [(word, own_store.join(studies[word].rate_key, word)) for word in [*studies] * 3]
    chance = random.Random(0)
    for word, key in chance.choices(team, k=500):
        comment = word * chance.randrange(40)
        own_store.rate(key, chance.randint(1, 30), Rating(Verdict.HELPFUL, (), comment))

    def on_disk():
        command = [sys.executable, "-c", READING_PROCESS, *tmp_path.glob("studies.sqlite*")]
        return subprocess.check_output(command)

    assert b"SECRET" in on_disk()
    own_store.delete(studies["SECRET"].results_key)
    left = on_disk()
    assert (left.count(b"SECRET"), b"public" in left) == (0, True)


def test_thirty_raters_at_once_lose_none_of_three_thousand_ratings(store):
    study = store.create("Study", draft(100))

    def ratings(rater):
        verdicts = [Verdict.HELPFUL, Verdict.NON_HELPFUL, Verdict.NEUTRAL]
        return [Rating(verdicts[(rater + at) % 3], (), f"{rater}:{at}") for at in range(100)]

    with ThreadPoolExecutor(30) as pool:
        list(pool.map(lambda at: rate_all(store, study, str(at), ratings(at)), range(30)))
    votes = store.votes(study.results_key)
    assert len(votes) == 3000
    assert {(int(vote.rater.name), vote.item, vote.rating) for vote in votes} == {
        (rater, *each) for rater in range(30) for each in enumerate(ratings(rater), 1)
    }


def test_no_confirmed_rating_is_lost_when_the_process_is_killed(store, url):
    study = store.create("Study", draft(100))
    store.database.close()
    command = [sys.executable, "-c", RATING_PROCESS, url, study.rate_key]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        confirmed = {process.stdout.readline().strip() for _ in range(300)}
        process.kill()
        confirmed |= set(process.stdout.read().split())
    stored = {vote.rating.comment for vote in store.votes(study.results_key)}
    assert 300 <= len(confirmed) < 3000
    assert confirmed <= stored


def test_a_locked_database_is_one_message_and_the_item_stays(url, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    store = Store(url)
    sitting = RatingSession(store, store.join(store.create("Study", draft()).rate_key, "Sam"), 1)
    other = create_engine(url)
    with other.connect() as connection:
        lock = "BEGIN EXCLUSIVE" if url.startswith("sqlite") else "LOCK cfx_ratings"
        connection.exec_driver_sql(lock)
        sitting.receive(sent := request(1, HELPFUL))
        assert "another program has locked it" in sitting.problem
        assert sitting.answered != sent.id
    other.dispose()
    assert (sitting.number, store.progress_of(sitting.key).rated) == (1, set())
    sitting.receive(sent)
    assert (sitting.number, sitting.answered) == (2, sent.id)
    store.database.close()


def test_a_newer_schema_is_refused(store, url):
    with store.database.writing() as db:
        db.execute(update(migration.version).values(version=migration.VERSION + 1))
    with pytest.raises(StorageError, match=r"newer CFX \(schema version 3"):
        Store(url)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("postgresql://me:hunter2@127.0.0.1:{port}/db", "did not answer"),
        ("postgres://me:hunter2@127.0.0.1:{port}/db", "did not answer"),
        ("postgresql://me:hunter2@127.0.0.1:hunter2/db", "must look like"),
        ("mysql://me:hunter2@127.0.0.1:{port}/db", "must look like"),
        ("hunter2", "must look like"),
        ("sqlite://", "must look like"),
        ("sqlite:///{folder}/hunter2/missing.sqlite", "cannot be opened"),
        ("sqlite:///{folder}/text", "no database"),
    ],
)
def test_a_bad_setting_is_one_message_without_the_password(setting, message, tmp_path):
    (tmp_path / "text").write_text("words " * 100)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(StorageError, match=message) as refusal:
            Store(setting.format(port=deaf.getsockname()[1], folder=tmp_path))
    assert "hunter2" not in str(refusal.value)
    assert refusal.value.__cause__ is None


def test_the_default_is_a_file_in_the_users_data_folder(tmp_path, monkeypatch):
    monkeypatch.delenv(database.SETTING)
    monkeypatch.setattr(
        database, "user_data_path", lambda name, appauthor: tmp_path / "Zoë #1?" / name
    )
    Store(database.configured_url()).database.close()
    assert (tmp_path / "Zoë #1?" / "cfx" / "studies.sqlite").is_file()


def test_the_docs_describe_every_table_and_column():
    page = (Path(__file__).parents[2] / "docs" / "hosting.md").read_text("utf-8")
    for table in [table for each in migration.SCHEMAS for table in each.tables.values()]:
        (line,) = [line for line in page.splitlines() if line.startswith(f"| `{table.name}`")]
        assert [name for name in table.c.keys() if f"`{name}`" not in line] == []  # noqa: SIM118
