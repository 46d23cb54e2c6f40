"""A study as one file."""

import io
import json
from dataclasses import replace
from zipfile import ZipFile

import pytest

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.study.archive import export_study, import_study
from cfx_core.study.content import Rating, Verdict
from cfx_core.study.results import Results
from tests.study.helpers import HELPFUL, MARKUP, blocked, draft, rate_all


def test_a_study_comes_back_whole_with_new_links(store):
    study = store.create(MARKUP, replace(draft(), records={2: {"links": 9}}, model=b"\0model"))
    sam = rate_all(store, study, "Zoë", [blocked("links"), None, Rating(Verdict.NEUTRAL, (), "é")])
    store.set_aside(study.results_key, rate_all(store, study, "Kim", [HELPFUL]), True)
    rate_all(store, study, "Al", [])
    store.set_closed(study.results_key, True)
    file = export_study(store, study.results_key)
    copy = import_study(store, file, "laptop")

    assert store.studies_of("laptop") == [copy]
    keys = {"rate_key": copy.rate_key, "results_key": copy.results_key}
    assert copy == replace(store.study(study.results_key), **keys)
    before, after = (Results.read(store, each.results_key) for each in (study, copy))
    assert after.items == before.items
    assert after.log.equals(before.log) and len(after.log) == 2
    assert [vote.rater.label for vote in after.set_aside] == ["Kim (#2)"]
    assert [rater.name for rater in after.raters] == ["Zoë", "Kim", "Al"]
    assert store.kept_model(copy.results_key) == ({2: {"links": 9}}, b"\0model")
    text = ZipFile(io.BytesIO(file)).read("study.json").decode()
    assert not [key for key in (study.rate_key, study.results_key, sam) if key in text]


def test_any_other_file_is_refused_and_stores_nothing(own_store, monkeypatch):
    study = own_store.create("Study", draft())
    rate_all(own_store, study, "Sam", [HELPFUL])
    good = export_study(own_store, study.results_key)
    content = json.loads(ZipFile(io.BytesIO(good)).read("study.json"))

    def changed(name="study.json", **changes):
        with ZipFile(file := io.BytesIO(), "w") as zipped:
            zipped.writestr(name, json.dumps(content | changes))
        return file.getvalue()

    damaged = [b"", b"a,b\n1,2", good[:-30], changed("other.json"), changed(raters=[])]
    for file in [*damaged, changed(title=3), changed(about={}), changed(created="then")]:
        with pytest.raises(InputError, match="no study from CFX"):
            import_study(own_store, file, None)
    with pytest.raises(InputError, match="newer CFX"):
        import_study(own_store, changed(format=2), None)
    monkeypatch.setattr(guards.UNZIPPED_STUDY, "most", 100)
    with pytest.raises(InputError, match="at most"):
        import_study(own_store, good, None)
    assert own_store.all_studies() == [study]
