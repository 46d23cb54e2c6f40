"""Projects in the database, as files, and under the host's command."""

import io
import json
from threading import Event
from zipfile import ZipFile

import pytest

from cfx_core.cli import main
from cfx_core.errors import InputError
from cfx_core.projects.archive import export_project, import_project
from cfx_core.projects.codecs import as_data
from cfx_core.projects.live import LiveProject, finish_saving
from cfx_core.projects.store import (
    RESULT,
    UPLOAD,
    NoRoomError,
    NoSuchProjectError,
    ProjectFile,
    ProjectStore,
    all_projects,
)
from cfx_core.storage.database import Database, StorageError
from tests.study.conftest import url  # noqa: F401

TABLE = ProjectFile(UPLOAD, "record_table", "Zoë's.csv", b"a,b\n\x00\xff")
SETTINGS = {"record_cost": "l2", "record_note": "\x00 '; --", "record_most": None}


@pytest.fixture
def database(url):  # noqa: F811
    yield (database := Database(url))
    finish_saving()
    database.close()


@pytest.fixture
def store(database):
    return ProjectStore("laptop", database)


def of_size(megabytes, slot="record_table"):
    return ProjectFile(UPLOAD, slot, "large.csv", bytes(int(megabytes * 10**6)))


def test_what_is_stored_comes_back_and_the_last_changed_is_first(store):
    first = store.create("record", " One\n\x00name ", SETTINGS, [TABLE])
    second = store.create("graph", "", {})
    assert [each.name for each in store.projects()] == ["Untitled", "One name"]
    assert store.settings(first) == SETTINGS and store.file(first, *TABLE[:2]) == TABLE
    store.save_settings(first, {"a": 1})
    store.rename(second, "Club")
    assert [each.name for each in store.projects()] == ["One name", "Club"]


def test_another_browser_can_read_and_change_nothing(store, database):
    own = store.create("record", "Mine", SETTINGS, [TABLE])
    before, other = export_project(store, own), ProjectStore("neighbour", database)
    for request in (
        lambda: other.project(own),
        lambda: other.settings(own),
        lambda: other.save_settings(own, {}),
        lambda: other.rename(own, "Theirs"),
        lambda: other.put_file(own, TABLE._replace(content=b"")),
        lambda: other.remove_file(own, *TABLE[:2]),
        lambda: LiveProject.open(other, own),
        lambda: export_project(other, own),
        lambda: store.project("not\x00an id"),
    ):
        with pytest.raises(NoSuchProjectError):
            request()
    other.delete(own)
    assert not (other.projects() or other.labels(own) or other.file(own, *TABLE[:2]))
    assert contents(export_project(store, own)) == contents(before)


def contents(zipped):
    with ZipFile(io.BytesIO(zipped)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_past_a_limit_nothing_is_stored_and_nothing_is_evicted(store, database, monkeypatch):
    monkeypatch.setenv("CFX_MB_PER_BROWSER", "2")
    monkeypatch.setenv("CFX_MB_IN_ALL", "3")
    own = store.create("record", "Mine", {}, [of_size(1.5)])
    store.put_file(own, of_size(1.9))  # in the other's place
    for request in (
        lambda: store.put_file(own, of_size(0.2, "record_batch")),
        lambda: store.create("graph", "More", {}, [of_size(0.2)]),
        lambda: store.save_settings(own, {"pasted": "x" * 200_000}),
    ):
        with pytest.raises(NoRoomError, match="limit of 2 MB"):
            request()
    with pytest.raises(NoRoomError, match="no room"):
        ProjectStore("neighbour", database).create("graph", "Theirs", {}, [of_size(1.5)])
    assert [each.size for each in all_projects(database)] == [1_900_002]


def test_deleting_leaves_nothing_on_disk(own_store, tmp_path):
    store = ProjectStore("laptop")
    kept = store.create("graph", "Kept", {}, [TABLE])
    doomed = store.create("record", "secret", {"typed": "secret"})
    for size in (50_000, 10):
        store.put_file(doomed, TABLE._replace(label="secret.csv", content=b"secret" * size))
    assert any(b"secret" in file.read_bytes() for file in tmp_path.iterdir())
    store.delete(doomed)
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.iterdir())
    assert store.file(kept, *TABLE[:2]) == TABLE


def test_a_file_opens_as_the_same_project_in_another_browser(store, database):
    exported = export_project(store, store.create("record", "Mine", SETTINGS, [TABLE]))
    other = ProjectStore("neighbour", database)
    assert contents(export_project(other, import_project(other, exported))) == contents(exported)
    assert b"laptop" not in b"".join(contents(exported).values())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "newer CFX"),
        ({"page": "../home"}, "damaged"),
        ({"settings": 3}, "damaged"),
        ({"files": [{"kind": "upload", "slot": "gone", "label": "a"}]}, "damaged"),
    ],
)
def test_a_bad_file_is_refused_whole(own_store, change, cause):
    index = {"format": 1, "page": "record", "name": "A", "settings": {}, "files": []}
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("project.json", json.dumps(index | change))
    with pytest.raises(InputError, match=cause):
        import_project(ProjectStore("laptop"), file.getvalue())
    assert all_projects() == []


def test_a_job_goes_on_with_nobody_watching_and_its_result_is_stored(store):
    may_end, ended, codec = Event(), Event(), as_data()
    project = LiveProject(store, "record")
    job = project.start_job("record_run", "inputs", lambda _: may_end.wait(60) and [42], codec).job
    job.future.add_done_callback(lambda _: ended.set())
    project_id = project.id
    del project
    assert LiveProject.open(store, project_id).job("record_run", codec).job is job
    may_end.set()
    ended.wait(60)
    finish_saving()
    assert codec.load(store.file(project_id, RESULT, "record_run").content) == [42]


def test_an_upload_that_met_a_failure_is_saved_with_the_next_change(store, monkeypatch):
    def fail(*_):
        raise StorageError("The disk is full.")

    project = LiveProject(store, "record")
    project.begin("Mine")
    with monkeypatch.context() as patch:
        patch.setattr(store, "put_file", fail)
        project.put_upload(*TABLE[1:])
    assert project.upload(TABLE.slot) == TABLE and project.fault == "The disk is full."
    project.save_again()
    finish_saving()
    assert store.file(project.id, *TABLE[:2]) == TABLE and not project.fault


def test_the_host_lists_exports_and_deletes(own_store, tmp_path, capsys):
    own = ProjectStore("laptop").create("record", "Loans", SETTINGS, [TABLE])
    assert main(["projects"]) == 0
    assert {own, "Loans", "record"} <= set(capsys.readouterr().out.split())
    assert main(["projects", "export", own, str(tmp_path / "out")]) == 0
    assert contents((tmp_path / "out").read_bytes())["uploads/record_table"] == TABLE.content
    assert main(["projects", "delete", own]) == 0 and all_projects() == []
    assert main(["projects", "delete", own]) == 1
