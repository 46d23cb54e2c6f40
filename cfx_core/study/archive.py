"""A whole study as one file: a zip of JSON and the model. It holds none of the links' keys."""

import io
import json
from dataclasses import asdict
from datetime import datetime
from typing import Any

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.export import to_zip
from cfx_core.study.content import (
    LONGEST_NAME,
    About,
    Draft,
    Item,
    Past,
    Rater,
    Rating,
    Study,
    Suggestion,
    Vote,
    one_line,
)
from cfx_core.study.store import Store

ENDING = ".cfxstudy"
FORMAT = 1
_CONTENT, _MODEL = "study.json", "model.cfx"


def export_study(store: Store, results_key: str) -> bytes:
    """Pack a study, with its raters, their ratings and its model.

    Args:
        store: Where the study is.
        results_key: The key of its results link.

    Returns:
        The content of a file that `import_study` opens.
    """
    study, (records, model) = store.study(results_key), store.kept_model(results_key)
    votes = store.votes(results_key, with_set_aside=True)
    content = {
        "format": FORMAT,
        "title": study.title,
        "created": study.created.isoformat(),
        "is_closed": study.is_closed,
        "about": asdict(study.about),
        "items": [asdict(item) for item in store.items(results_key).values()],
        "records": records,
        "raters": [
            {"name": each.name, "joined": each.joined.isoformat(), "set_aside": each.is_set_aside}
            for each in store.raters(results_key)
        ],
        "ratings": [
            {"item": vote.item, "rater": vote.rater.number, "time": vote.time.isoformat()}
            | asdict(vote.rating)
            for vote in votes
        ],
    }
    files: dict[str, bytes | str] = {_CONTENT: json.dumps(content)}
    if model is not None:
        files[_MODEL] = model
    return to_zip(files)


def import_study(store: Store, data: bytes, browser: str | None) -> Study:
    """Store the study in a file from `export_study`, as a new one.

    Args:
        store: Where to put it.
        data: The file's content.
        browser: The hash of the browser that it will belong to.

    Returns:
        The study, with new links. Any other file raises an `InputError`.
    """
    with guards.refuse_if_damaged("This file is no study from CFX, or it is damaged."):
        content, model = _unpack(data)
        draft = _draft(content, model)
        return store.create(content["title"], draft, browser, _past(content, draft))


def _unpack(data: bytes) -> tuple[dict[str, Any], bytes | None]:
    with guards.open_zip(io.BytesIO(data), guards.UNZIPPED_STUDY) as archive:
        content = json.loads(archive.read(_CONTENT))
        if content["format"] > FORMAT:
            raise InputError("This study was saved by a newer CFX. Upgrade CFX to open it.")
        return content, archive.read(_MODEL) if _MODEL in archive.namelist() else None


def _draft(content: dict[str, Any], model: bytes | None) -> Draft:
    items = [
        Item(Suggestion.from_json(each["suggestion"]), int(each["row"]), tuple(each["methods"]))
        for each in content["items"]
    ]
    if not items:
        raise InputError("This study has no suggestions.")
    records = {int(row): record for row, record in dict(content["records"]).items()}
    return Draft(About(**content["about"]), items, records, model)


def _past(content: dict[str, Any], draft: Draft) -> Past:
    time = datetime.fromisoformat
    raters = {
        number: Rater(
            number=number,
            name=one_line(each["name"], "A name", LONGEST_NAME),
            key="",
            joined=time(each["joined"]),
            is_set_aside=each["set_aside"],
        )
        for number, each in enumerate(content["raters"], 1)
    }
    items = dict(enumerate(draft.items, 1))
    votes = []
    for each in content["ratings"]:
        rating = Rating.from_json(each).checked(items[each["item"]].suggestion)
        votes.append(Vote(each["item"], raters[each["rater"]], rating, time(each["time"])))
    return Past(time(content["created"]), content["is_closed"], list(raters.values()), votes)
