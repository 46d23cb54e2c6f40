"""A project as one file, to keep or to open in another browser. See docs/architecture.md."""

import io
import json
from zipfile import ZIP_DEFLATED, ZipFile

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.projects.store import PAGES, RESULT, UPLOAD, ProjectFile, ProjectStore

ENDING = ".cfxproject"
FORMAT = 1  # files of every format open in every later release
_INDEX = "project.json"


def export_project(store: ProjectStore, project_id: str) -> bytes:
    """A zip file of the project's settings, uploads and finished results. It names no browser."""
    project, listed, zipped = store.project(project_id), [], io.BytesIO()
    with ZipFile(zipped, "w", ZIP_DEFLATED) as archive:
        for kind, slot in store.labels(project_id):
            file = store.file(project_id, kind, slot)
            if file and file.content is not None:
                archive.writestr(f"{kind}s/{slot}", file.content)
                listed.append({"kind": kind, "slot": slot, "label": file.label})
        index = {"format": FORMAT, "page": project.page, "name": project.name, "files": listed}
        archive.writestr(
            _INDEX, json.dumps(index | {"settings": store.settings(project_id)}, indent=1)
        )
    return zipped.getvalue()


def import_project(store: ProjectStore, data: bytes) -> str:
    """Store the file from `export_project` as a new project, and return its id."""
    with (
        guards.refuse_if_damaged("This is no CFX project, or it is damaged."),
        guards.open_zip(io.BytesIO(data), guards.UNZIPPED_PROJECT) as archive,
    ):
        index = json.loads(archive.read(_INDEX))
        if index["format"] > FORMAT:
            raise InputError("This project was saved by a newer CFX. Upgrade to open it.")
        page, name, settings = index["page"], str(index["name"]), dict(index["settings"])
        labels = {(each["kind"], each["slot"]): each["label"] for each in index["files"]}
        if page not in PAGES or not all(
            kind in (UPLOAD, RESULT) and (slot + label).isprintable()
            for (kind, slot), label in labels.items()
        ):
            raise ValueError(page)
        files = [
            ProjectFile(kind, slot, label, archive.read(f"{kind}s/{slot}"))
            for (kind, slot), label in labels.items()
        ]
    return store.create(page, name, settings, files)
