"""A project while it is in use: one object for all of its tabs, which outlives any of them.

It holds the running jobs, so a visitor who comes back finds them. Settings and results are saved
in the background, so no page waits for the disk.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from threading import Lock, RLock
from typing import Any
from weakref import WeakValueDictionary

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.jobs import Job, Progress, Work
from cfx_core.projects.codecs import Codec
from cfx_core.projects.store import (
    RESULT,
    UPLOAD,
    NoRoomError,
    NoSuchProjectError,
    ProjectFile,
    ProjectStore,
    tidy_name,
)

# Apart, so that a large model never holds up a setting.
_SETTINGS_WRITER = ThreadPoolExecutor(1, thread_name_prefix="cfx-settings")
_RESULTS_WRITER = ThreadPoolExecutor(1, thread_name_prefix="cfx-results")
_OPENING = Lock()
_in_use: WeakValueDictionary[str, "LiveProject"] = WeakValueDictionary()


class StoredResultError(InputError):
    """A stored result cannot be read. Its work can be done again."""


@dataclass(frozen=True)
class KeptJob:
    """A slot's work: a fingerprint of its inputs, and its job unless that ended with no result."""

    inputs: str
    job: Job | None


class LiveProject:
    """A project that may not be stored yet. Without a `store`, it stays in memory.

    Attributes:
        id: None until it is stored, which is when it first holds work.
    """

    def __init__(self, store: ProjectStore | None, page: str, name: str = "") -> None:
        self.store, self.page, self.name = store, page, name
        self.id: str | None = None
        self.settings: dict[str, Any] = {}
        self.is_in_view, self.is_deleted = True, False
        self._unsaved: dict[str, tuple[str, Callable[[], None]]] = {}  # part -> why, how to retry
        self._retry: Future | None = None
        self._labels: dict[tuple[str, str], tuple[str, bool]] = {}  # as `ProjectStore.labels`
        self._uploads: dict[str, ProjectFile] = {}
        self._jobs: dict[str, KeptJob] = {}
        self._lock = RLock()

    @classmethod
    def open(cls, store: ProjectStore, project_id: str) -> "LiveProject":
        """The stored project with this id, if it is the browser's own."""
        stored = store.project(project_id)
        with _OPENING:
            if (project := _in_use.get(project_id)) is None:
                project = cls(store, stored.page, stored.name)
                project.id, project.is_in_view = project_id, stored.is_in_view
                project.settings = store.settings(project_id)
                project._labels = store.labels(project_id)
                _in_use[project_id] = project
        return project

    @property
    def fault(self) -> str:
        """Why some of it is not saved, or "" if all is."""
        return next((cause for cause, _ in self._unsaved.copy().values()), "")

    @property
    def has_files(self) -> bool:
        return bool(self._labels)

    @property
    def has_results(self) -> bool:
        return any(kind == RESULT and is_whole for (kind, _), (_, is_whole) in self._files())

    def with_same_uploads(self) -> "LiveProject":
        """A new project, not stored yet, that starts from this one's uploads."""
        copy = LiveProject(self.store, self.page)
        for (kind, slot), label in self._files():
            if kind == UPLOAD and (file := self.upload(slot)):
                copy._uploads[slot], copy._labels[kind, slot] = file, label
        return copy

    def begin(self, name: str = "") -> None:
        """Store the project, if it is not stored yet. `name` is used if it has none."""
        self.name = self.name or tidy_name(name)
        self._attempt("project", lambda: self._create(list(self._uploads.values())))

    def save_again(self) -> None:
        """Try once more, in the background, whatever could not be saved."""
        if self._unsaved and (self._retry is None or self._retry.done()):
            self._retry = _RESULTS_WRITER.submit(self._try_again)

    def rename(self, name: str) -> None:
        """Give it another name."""
        self.name = tidy_name(name)
        self._write("name", lambda store, id: store.rename(id, name))

    def delete(self) -> None:
        """Stop its jobs, and delete it for good."""
        with self._lock:
            self.is_deleted = True
            for slot in list(self._jobs):
                self._stop(slot)
            if self.store and self.id:
                self.store.delete(self.id)

    def change_settings(self, changes: Mapping[str, Any]) -> None:
        """Save these values over the others, which another tab may have changed."""
        self.settings, self.is_in_view = {**self.settings, **changes}, True
        _SETTINGS_WRITER.submit(
            self._write, "settings", lambda store, id: store.save_settings(id, self.settings)
        )

    def leave(self) -> None:
        """Note that its page shows something else. Its settings stay as they were."""
        self.is_in_view = False
        _SETTINGS_WRITER.submit(self._write, "view", ProjectStore.leave)

    def upload(self, slot: str) -> ProjectFile | None:
        """The file in this upload box. It is read from the store when first wanted."""
        is_unread = (UPLOAD, slot) in self._labels and slot not in self._uploads
        if is_unread and (file := self._read(UPLOAD, slot)):
            self._uploads[slot] = file
        return self._uploads.get(slot)

    def put_upload(self, slot: str, name: str, content: bytes) -> None:
        """Keep the file `name` in the upload box `slot`. A `NoRoomError` changes nothing."""
        file = ProjectFile(UPLOAD, slot, name, content)

        def save() -> None:
            if self.store and self.id:
                self.store.put_file(self.id, file)
            else:
                self._create(list((self._uploads | {slot: file}).values()), name)

        try:
            save()
            self._unsaved.pop(f"{UPLOAD} {slot}", None)
        except NoRoomError:
            raise
        except InputError as error:  # the visitor can work on, and is told
            self._unsaved[f"{UPLOAD} {slot}"] = str(error), save
        self._uploads[slot], self._labels[UPLOAD, slot] = file, (name, True)

    def remove_upload(self, slot: str) -> None:
        """Delete the file in this upload box."""
        self._uploads.pop(slot, None)
        self._unsaved.pop(f"{UPLOAD} {slot}", None)
        self._remove(UPLOAD, slot)

    def job(self, slot: str, codec: Codec, inputs: str | None = None) -> KeptJob | None:
        """Find a slot's work. A stored result is loaded as a job, since a large one takes seconds.

        Args:
            slot: The work's name within the project.
            codec: Reads its stored result.
            inputs: If given, a fingerprint of what the work must have been started from.

        Returns:
            The work, or None if the slot has none or that is for other inputs.
        """

        def load(progress: Progress) -> Any:
            progress(0.0, "Opening your saved work")
            file = self._read(RESULT, slot)
            content = file.content if file else None
            try:
                with guards.refuse_if_damaged("It is damaged."):
                    return codec.load(content or b"")
            except InputError as error:
                raise StoredResultError(f"The saved result cannot be opened. {error}") from error

        with self._lock:
            label, is_whole = self._labels.get((RESULT, slot), (None, False))
            if label is None or inputs not in (None, label):
                return None
            if slot not in self._jobs:
                self._jobs[slot] = KeptJob(label, Job(load) if is_whole else None)
            return self._jobs[slot]

    def start_job(self, slot: str, inputs: str, work: Work, codec: Codec) -> KeptJob:
        """Start `work` in place of the slot's other work, and save its result when it ends.

        Args:
            slot: The work's name within the project.
            inputs: A fingerprint of what it is started from.
            work: The work.
            codec: Writes its result.

        Returns:
            The running job with its inputs.
        """
        started = ProjectFile(RESULT, slot, inputs, None)  # shows, after a restart, that it ran
        with self._lock:
            job = Job(work)
            self._stop(slot)
            kept = self._jobs[slot] = KeptJob(inputs, job)
            self._labels[RESULT, slot] = inputs, False
            self.begin()
            self._write(f"{RESULT} {slot}", lambda store, id: store.put_file(id, started))

        def save_if_finished(future: Future) -> None:
            if not (job.cancelled or future.exception()):
                _RESULTS_WRITER.submit(self._save_result, started, kept, codec)

        job.future.add_done_callback(save_if_finished)
        return kept

    def forget_job(self, slot: str) -> None:
        """Stop the slot's work, and delete its result."""
        with self._lock:
            self._stop(slot)
            self._remove(RESULT, slot)

    def _save_result(self, started: ProjectFile, kept: KeptJob, codec: Codec) -> None:
        slot, job = started.slot, kept.job
        assert job is not None

        @cache  # for another try
        def content() -> bytes:
            with guards.refuse_if_damaged("CFX cannot store this result."):
                return codec.dump(job.future.result())

        def save(store: ProjectStore, project_id: str) -> None:
            finished = started._replace(content=content())
            with self._lock:
                if self._jobs.get(slot) is kept:
                    store.put_file(project_id, finished)
                    self._labels[RESULT, slot] = kept.inputs, True

        self._write(f"{RESULT} {slot}", save)

    def _files(self) -> list[tuple[tuple[str, str], tuple[str, bool]]]:
        return list(self._labels.items())  # a copy, since jobs end at any time

    def _create(self, files: list[ProjectFile], name: str = "") -> None:
        name = self.name or tidy_name(name)
        with self._lock:
            if self.store and not self.id:
                self.id = self.store.create(self.page, name, self.settings, files)
                _in_use[self.id] = self
        self.name = name

    def _stop(self, slot: str) -> None:
        kept = self._jobs.pop(slot, None)
        if kept and kept.job and not kept.job.future.done():
            kept.job.cancel()

    def _read(self, kind: str, slot: str) -> ProjectFile | None:
        return self.store.file(self.id, kind, slot) if self.store and self.id else None

    def _remove(self, kind: str, slot: str) -> None:
        if self._labels.pop((kind, slot), None):
            self._write(f"{kind} {slot}", lambda store, id: store.remove_file(id, kind, slot))

    def _write(self, part: str, write: Callable[[ProjectStore, str], None]) -> None:
        if self.store and self.id:
            self._attempt(part, partial(write, self.store, self.id))

    def _attempt(self, part: str, save: Callable[[], None]) -> None:
        try:
            save()
            self._unsaved.pop(part, None)
        except NoSuchProjectError:  # the host has deleted it
            self.is_deleted = True
        except InputError as error:
            self._unsaved[part] = str(error), save

    def _try_again(self) -> None:
        for part, (_, save) in self._unsaved.copy().items():
            self._attempt(part, save)


def finish_saving() -> None:
    """Wait until the settings and the finished results so far are in the store."""
    for writer in (_SETTINGS_WRITER, _RESULTS_WRITER):
        writer.submit(lambda: None).result()
